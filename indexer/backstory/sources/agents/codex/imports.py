"""Codex can copy another agent's session into a thread, as plain messages, and notes where it came from."""

import re
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache
from os.path import getmtime
from pathlib import Path, PureWindowsPath
from typing import Any

from backstory.sources.agents.codex import IMPORTS_FILE, archive
from backstory.sources.agents.codex.archive import Header
from backstory.sources.toolkit import databases
from backstory.sources.toolkit.conversation import Conversation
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
    """The copied turns are marked, and the library shows them only while it lacks their original."""

    def __init__(self, header: Header, conversation: Conversation) -> None:
        self._header, self._conversation = header, conversation
        originals = _originals(archive.home_of(header.path))
        threads = filter(None, (header.thread, first_text(header.meta, "forked_from_id")))
        self.original = PureWindowsPath(next(filter(None, map(originals.get, threads)), "")).stem
        """The id of the other agent's session, if this thread began as a copy of one."""

    def applied_to(self, records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        conversation, started = self._conversation, None
        for record in records:
            payload = as_object(record.get("payload"))
            if payload.get("type") in ("task_started", "turn_started"):
                conversation.imported = first_text(payload, "turn_id").startswith(_COPIED_TURN)
                started = payload.get("started_at")
                if conversation.imported and self._is_yet_to_be_noted():
                    raise FileNotFoundError("Codex notes an import only after it has written the thread.")
            if not conversation.imported:
                yield record
            elif record.get("type") == "event_msg":
                yield record | {"timestamp": started or record.get("timestamp"), "payload": _spoken(payload)}

    def _is_yet_to_be_noted(self) -> bool:
        return not self.original and 0 <= time.time() - getmtime(self._header.path) < _SECONDS_UNTIL_NOTED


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
