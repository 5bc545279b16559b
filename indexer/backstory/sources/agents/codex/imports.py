"""Codex can copy another agent's session into a thread, as plain messages, and notes where it came from."""

import re
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from os.path import exists, getmtime
from pathlib import Path, PureWindowsPath
from typing import Any

from msgspec.structs import replace

from backstory.sources.agents.codex import IMPORTS_FILE, archive
from backstory.sources.agents.codex.archive import Header
from backstory.sources.reader import Checkpoint, Reading
from backstory.sources.toolkit import databases
from backstory.sources.toolkit.jsonl import read_object
from backstory.sources.toolkit.values import as_object, as_objects, first_text, joined_text

_COPIED_TURN = "external-import-turn-"
_END_MARKER = "<EXTERNAL SESSION IMPORTED>"
_SECONDS_UNTIL_NOTED = 120
_TOOL_NOTE = re.compile(
    r"^\[(external_agent_tool_(?:call|result))\b.*?(?:^\[/\1\]|\Z)|^\[external unsupported block: \w+\]",
    re.MULTILINE | re.DOTALL,
)
_LEADING_ELEMENTS = re.compile(r"\A(?:\s*<(\w+[-_][\w-]+)(?:\s[^<>]*)?>.*?</\1>)+", re.DOTALL)
_MESSAGES = {"user_message", "agent_message", "UserMessage", "AgentMessage"}


class Import:
    """The copied turns are left to the original while that exists. If it was gone from the first, they stand in."""

    def __init__(self, header: Header, checkpoint: Checkpoint | None) -> None:
        self._header = header
        self._was_saved_before = bool(checkpoint and checkpoint.memory)
        self._has_copies = self._keeps_copies = False
        self.is_within_copy = False
        threads = (header.thread, first_text(header.meta, "forked_from_id"))
        self._original = next(
            filter(None, map(_originals(archive.home_of(header.path)).get, filter(None, threads))), ""
        )

    def applied_to(self, records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        started = None
        for record in records:
            payload = as_object(record.get("payload"))
            if payload.get("type") in ("task_started", "turn_started"):
                self.is_within_copy = first_text(payload, "turn_id").startswith(_COPIED_TURN)
                started = payload.get("started_at")
                if self.is_within_copy and not self._has_copies:
                    self._has_copies, self._keeps_copies = True, self._stands_in()
            if not self.is_within_copy:
                yield record
            elif self._keeps_copies and record.get("type") == "event_msg":
                yield record | {"timestamp": started or record.get("timestamp"), "payload": _spoken(payload)}

    def noted_in(self, reading: Reading) -> Reading:
        """Any checkpoint with a memory tells the next reading that this one was saved."""
        if not self._has_copies:
            return reading
        has_memory = reading.checkpoint and reading.checkpoint.memory
        return replace(
            reading,
            checkpoint=reading.checkpoint if has_memory else Checkpoint(0, 0, memory="saved"),
            forked_from=reading.forked_from or PureWindowsPath(self._original).stem or None,
        )

    def _stands_in(self) -> bool:
        if not self._original and time.time() - _SECONDS_UNTIL_NOTED < getmtime(self._header.path) <= time.time():
            raise FileNotFoundError("Codex notes an import only after it has written the thread.")
        return not (self._was_saved_before or exists(self._original))


def _originals(home: Path) -> dict[str, str]:
    """Their paths, by thread."""
    return _read_originals(home / IMPORTS_FILE, databases.state_of(home / IMPORTS_FILE))


@lru_cache(maxsize=4)
def _read_originals(path: Path, _state: str) -> dict[str, str]:
    try:
        records = as_objects(read_object(path).get("records"))
    except OSError:
        return {}
    return {first_text(record, "imported_thread_id"): first_text(record, "source_path") for record in records}


def _spoken(event: dict[str, Any]) -> dict[str, Any]:
    """Without the tools' calls and output, and what the other agent put before a prompt."""
    message = as_object(event.get("item")) or event
    if (kind := first_text(message, "type")) not in _MESSAGES:
        return event
    text = _TOOL_NOTE.sub("", joined_text(message.get("message") or message.get("content")))
    if kind.lower().startswith("user"):
        text = _LEADING_ELEMENTS.sub("", text)
    return {"type": kind, "message": text.replace(_END_MARKER, "")}
