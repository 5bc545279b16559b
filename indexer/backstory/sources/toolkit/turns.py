"""Build turns the same way for every agent."""

import hashlib
import re
from collections.abc import Iterable

from backstory.domain import Choice, Kind, Role, ToolCall, Turn
from backstory.text.plain import printable

HISTORY_TAG = "backstory-history"
"""Wraps what Backstory itself hands to an agent, so that it is never saved as new history."""


def turn_id(*parts: str | float) -> str:
    """From the agent's record id or else from content, never from position: citations depend on it.

    A fork's copy of a turn must get the id of the original.
    """
    return hashlib.blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=6).hexdigest()


def message(
    id: str, role: Role, text: str, time: float | None, subagent: str = "", kind: Kind = Kind.MESSAGE
) -> Turn | None:
    """None if no text is left."""
    text = printable(without_elements(text, [HISTORY_TAG]) if role is Role.USER else text).strip()
    return Turn(id, role, kind, text, time, subagent) if text else None


def tool_call(id: str, call: ToolCall, subject: str, time: float | None, subagent: str = "") -> Turn:
    """`subject` is what the call was about, such as a path or a command. The library cuts it to one line."""
    return Turn(id, Role.ASSISTANT, Kind.TOOL, subject, time, subagent, call=call)


def answers(id: str, choices: Iterable[Choice], time: float | None, subagent: str = "") -> Turn | None:
    answered = tuple(choice for choice in choices if choice.answer)
    paragraphs = (f"{c.question}\n→ {c.answer}" + (f": {c.reason}" if c.reason else "") for c in answered)
    text = printable("\n\n".join(paragraphs))
    return Turn(id, Role.USER, Kind.ANSWER, text, time, subagent, choices=answered) if answered else None


def compaction(id: str, time: float | None, subagent: str = "") -> Turn:
    return Turn(id, Role.ASSISTANT, Kind.COMPACTION, "", time, subagent)


def without_elements(text: str, tags: Iterable[str]) -> str:
    """Remove each `<tag>…</tag>`. One that never closes is injected only if it starts the text."""
    if "<" not in text:
        return text
    for tag in tags:
        if f"<{tag}" not in text:
            continue
        opening, closing = re.compile(rf"(?<!`)<{re.escape(tag)}(?:\s[^<>]*)?>"), f"</{tag}>"
        kept, position = [], 0
        while found := opening.search(text, position):
            end = text.find(closing, found.end())
            if end < 0:
                position = position if text[: found.start()].strip() else len(text)
                break
            kept.append(text[position : found.start()])
            position = end + len(closing)
        text = "".join(kept) + text[position:]
    return text


def element(text: str, tag: str) -> str | None:
    """The content of the first `<tag>…</tag>`."""
    _, opened, rest = text.partition(f"<{tag}>")
    return rest.partition(f"</{tag}>")[0].strip() if opened else None
