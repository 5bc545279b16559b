"""The fields of a record that matter. Bulky ones stay raw until needed, and scalars are `Any`, since types drift."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

_NULL = Raw(b"null")
BOOKKEEPING = frozenset(
    """agent-color agent-name agent-setting api-request api-request-blob api-request-route api-request-shape atis-latch
    attribution-snapshot bridge-session call-started content-replacement data-flow-incomplete data-flow-records
    declined-call derived-from file-history-delta file-history-snapshot fork-context-ref isolation-latch last-prompt
    memory-mode mode permission-mode pr-link relocated system tag tools-used worktree-state""".split()
)
"""Types of record that hold no conversation, or only a copy of it."""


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
    origin: Any = None
    entrypoint: Any = None
    forked_from: Any = None
    message: Message | str | None = None
    data: Progress | str | list[Any] | None = None
    tool_use_result: Raw = _NULL
    permission_decision: Any = None
    tool_denial_kind: Any = None
    user_feedback: Any = None
    holds_persons_words: Any = None
    attachment: Raw = _NULL
    operation: Any = None
    reason: Any = None
    content: Raw = _NULL
    custom_title: Any = None
    ai_title: Any = None
    summary: Any = None
    leaf_uuid: Any = None


decode = msgspec.json.Decoder(Record).decode
