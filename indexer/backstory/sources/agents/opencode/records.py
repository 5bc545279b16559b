"""A session and its messages, whichever of OpenCode's stores held them."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from backstory.sources.toolkit.values import as_time, field


class Session(Struct, frozen=True, kw_only=True):
    id: str
    root: str
    """The session that it is shown in: this one, unless it is a subagent's and its parent is still there."""
    is_subagents: bool = False
    directory: str = ""
    title: str = ""
    forked_from: str = ""
    revert: dict[str, Any] = {}
    """Where the undone messages begin. The next prompt deletes them."""
    permissions: list[dict[str, Any]] = []
    is_damaged: bool = False


class Message(Struct, frozen=True):
    id: str
    kind: str
    """Its role in version 1, and its type in version 2."""
    fields: dict[str, Any]
    """Empty if it is damaged, as a damaged part is."""
    parts: list[tuple[str, dict[str, Any]]] | None = None
    """With their ids. In version 2 a message holds its content itself."""

    @property
    def time(self) -> float | None:
        return as_time(field(self.fields, "time", "created"))


def root_of(session: str, parent_of: Callable[[str], str | None]) -> str:
    """`parent_of` gives None for a session that is gone."""
    line = [session]
    while (parent := parent_of(line[-1])) and parent not in line and parent_of(parent) is not None:
        line.append(parent)
    return line[-1]
