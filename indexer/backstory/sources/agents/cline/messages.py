"""Both of Cline's formats are lists of messages in the shape of Anthropic's API."""

from collections import Counter
from typing import Any

from msgspec import Struct

from backstory.sources.skips import NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit.values import as_object, as_objects, as_text, as_time, field

_KEPT = ("text", "tool_use", "tool_result")
_LEFT_OUT = ("thinking", "redacted_thinking", "reasoning", "image", "document", "file", "media")


class Message(Struct, frozen=True):
    position: int
    id: str
    is_from_model: bool
    blocks: list[dict[str, Any]]
    time: float | None
    metadata: dict[str, Any]

    @property
    def texts(self) -> list[str]:
        return [block["text"] for block in self.of_type("text")]

    def of_type(self, type: str) -> list[dict[str, Any]]:
        return [block for block in self.blocks if block["type"] == type]


def messages_in(records: list[Any], skipped: Counter[str]) -> list[Message]:
    messages = []
    for position, record in enumerate(map(as_object, records)):
        role, content = record.get("role"), record.get("content")
        if role not in ("user", "assistant"):
            skipped[unknown("role", role, record)] += 1
        elif not isinstance(content, str | list):
            skipped[NOT_UNDERSTOOD] += 1
        else:
            given = [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)
            blocks = [block for block in given if _is_kept(block, skipped)]
            id, time = as_text(record.get("id")), as_time(record.get("ts"))
            messages.append(
                Message(position, id, role == "assistant", blocks, time, as_object(field(record, "metadata")))
            )
    return messages


def _is_kept(block: dict[str, Any], skipped: Counter[str]) -> bool:
    type = block.get("type")
    if type == "text" and not isinstance(block.get("text"), str):
        skipped[NOT_UNDERSTOOD] += 1
        return False
    if type not in (*_KEPT, *_LEFT_OUT):
        skipped[unknown("block", type, block)] += 1
    return type in _KEPT
