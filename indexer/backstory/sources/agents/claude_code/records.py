"""The fields of a record that matter. Bulky ones stay raw until needed, and scalars are `Any`, since types drift."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

_NULL = Raw(b"null")


class Block(Struct, gc=False):
    type: Any = None
    text: Any = None
    id: Any = None
    name: Any = None
    input: Any = None
    tool_use_id: Any = None
    is_error: Any = None
    content: Raw = _NULL


class Message(Struct, gc=False):
    id: Any = None
    content: list[Block | str | None] | Block | str | None = None

    def blocks(self) -> list[Block]:
        parts = self.content if isinstance(self.content, list) else [self.content]
        return [Block("text", part) if isinstance(part, str) else part for part in parts if part]


class Progress(Struct, gc=False, rename="camel"):
    type: Any = None
    agent_id: Any = None
    message: Raw = _NULL


class Record(Struct, gc=False, rename="camel"):
    type: Any = None
    subtype: Any = None
    uuid: Any = None
    parent_uuid: Any = None
    session_id: Any = None
    agent_id: Any = None
    timestamp: Any = None
    cwd: Any = None
    git_branch: Any = None
    is_sidechain: Any = None
    is_meta: Any = None
    is_compact_summary: Any = None
    is_api_error_message: Any = None
    prompt_source: Any = None
    entrypoint: Any = None
    forked_from: Any = None
    message: Message | str | None = None
    data: Progress | str | list[Any] | None = None
    tool_use_result: Raw = _NULL
    attachment: Raw = _NULL
    custom_title: Any = None
    ai_title: Any = None
    summary: Any = None
    leaf_uuid: Any = None


decode = msgspec.json.Decoder(Record).decode
