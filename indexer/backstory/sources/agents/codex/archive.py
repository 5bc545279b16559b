"""Find and open rollout files, and look up the titles that are kept beside them."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import Struct

from backstory.domain import Title
from backstory.sources.agents.codex import FOLDERS, NAMES_FILE
from backstory.sources.reader import Checkpoint
from backstory.sources.skips import DAMAGED, TOO_LARGE
from backstory.sources.toolkit import databases
from backstory.sources.toolkit.jsonl import Records, decode_object
from backstory.sources.toolkit.values import as_object, as_text, as_time, field, first_text
from backstory.system import open_foreign

_MAX_EXPANSION = 200
"""Transcripts shrink some ten times. A file that grows far more is cut off."""

_ALWAYS_EXPANDED_BYTES = 16 << 20
_INTERNAL_JOBS = ("guardian", "guardian_review", "compact", "memory_consolidation")
_FILE_NAME = re.compile(r"rollout-(?:\d{4}-\d\d-\d\d(?:T\d\d-\d\d-\d\d)?-)?([^_]+?)(?:_(.+))?\.jsonl(?:\.zst)?")

Rollout = Records[dict[str, Any]]


class Header(Struct, frozen=True):
    """A file's first `session_meta`. A later one is part of a copy of the parent."""

    path: str
    meta: dict[str, Any]
    time: float

    @property
    def thread(self) -> str:
        return as_text(self.meta.get("id")) or _ids(self.path)[0]

    @property
    def rollout(self) -> str:
        return _ids(self.path)[1] or self.thread

    @property
    def parent(self) -> str:
        """The thread that this one is a subagent of."""
        spawn = field(self.meta, "source", "subagent", "thread_spawn")
        return first_text(spawn, "parent_thread_id") or first_text(self.meta, "parent_thread_id")

    @property
    def is_internal(self) -> bool:
        """Whether Codex talks to itself in it: to review a request for approval, to compact, or to keep memories."""
        source = as_object(self.meta.get("source"))
        job = first_text(source, "subagent") or first_text(source.get("subagent"), "other")
        return "internal" in source or job in _INTERNAL_JOBS or self.meta.get("thread_source") in _INTERNAL_JOBS


def rollouts(home: Path) -> dict[str, list[str]]:
    """By thread. A plain file wins over its compressed twin."""
    found: dict[str, list[str]] = {}
    for top in FOLDERS:
        for folder, _, names in os.walk(home / top):
            for name in sorted(names):
                if (match := _FILE_NAME.fullmatch(name)) and not (name.endswith(".zst") and name[:-4] in names):
                    found.setdefault(match[1], []).append(os.path.join(folder, name))
    return found


def headers(paths: list[str] | tuple[str, ...]) -> list[Header]:
    """Oldest first."""
    return sorted(
        map(_header, paths), key=lambda header: (header.rollout != header.thread, header.time, header.rollout)
    )


def relatives(path: str, thread: str) -> list[str]:
    """The files of another thread in the same archive."""
    home, name = home_of(path), re.sub(r"[^\w-]", "", thread)[:100]
    patterns = (f"sessions/*/*/*/rollout-*{name}*", f"archived_sessions/**/rollout-*{name}*")
    return (
        [str(file) for pattern in patterns for file in home.glob(pattern) if _ids(file.name)[0] == thread]
        if name
        else []
    )


@contextmanager
def opened(path: str, checkpoint: Checkpoint | None = None) -> Iterator[Rollout]:
    """A compressed file is always read from its start."""
    with open_foreign(path) as file:
        if not is_compressed(path):
            yield Records(file, decode_object, checkpoint)
            return
        expanded = _Expanded(file, max(_ALWAYS_EXPANDED_BYTES, _MAX_EXPANSION * os.path.getsize(path)))
        records = Records(io.BufferedReader(expanded), decode_object)
        yield records
        if expanded.problem:
            records.skip(expanded.problem)


def is_compressed(path: str) -> bool:
    return path.endswith(".zst")


def home_of(path: str) -> Path:
    return next((folder.parent for folder in Path(path).parents if folder.name in FOLDERS), Path(path).parent)


def title(header: Header) -> Title | None:
    home = home_of(header.path)
    name = thread_names(home).get(header.thread) or _title_in_database(home, header.thread)
    return Title(name) if name else None


def thread_names(home: Path) -> dict[str, str]:
    return _thread_names(home / NAMES_FILE, databases.state_of(home / NAMES_FILE))


@lru_cache(maxsize=4)
def _thread_names(path: Path, _state: str) -> dict[str, str]:
    try:
        with open_foreign(path) as file:
            return {first_text(row, "id"): first_text(row, "thread_name") for row in Records(file, decode_object)}
    except OSError:
        return {}


def _title_in_database(home: Path, thread: str) -> str:
    for path in sorted(home.glob("state_*.sqlite"), key=lambda path: (len(path.name), path.name), reverse=True):
        with suppress(databases.DatabaseError, OSError), databases.read_only(path) as connection:
            # Until a thread is named, its title is its whole first prompt.
            is_name = (
                "title != first_user_message"
                if "first_user_message" in databases.columns(connection, "threads")
                else "1"
            )
            query = f"SELECT CAST(title AS TEXT) FROM threads WHERE id = ? AND length(title) < 120 AND {is_name}"
            for (name,) in connection.execute(query, (thread,)):
                return str(name.decode(errors="replace"))
    return ""


def _header(path: str) -> Header:
    with opened(path) as records:
        for record in islice(records, 5):
            is_bare_header = "type" not in record and "id" in record
            if is_bare_header or record.get("type") == "session_meta":
                meta = record if is_bare_header else as_object(record.get("payload"))
                return Header(path, meta, as_time(record.get("timestamp")) or 0)
    return Header(path, {}, 0)


def _ids(path: str) -> tuple[str, str]:
    match = _FILE_NAME.fullmatch(os.path.basename(path))
    return (match[1], match[2] or "") if match else ("", "")


class _Expanded(io.RawIOBase):
    """Ends early, with a `problem`, where the data is damaged or grows beyond the limit."""

    def __init__(self, file: BinaryIO, limit: int) -> None:
        import zstandard

        self._stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        self._error, self._allowance = zstandard.ZstdError, limit
        self.problem = ""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._allowance <= 0:
            self.problem = TOO_LARGE
        try:
            count = 0 if self.problem else self._stream.readinto(buffer)
        except self._error:
            self.problem, count = DAMAGED, 0
        self._allowance -= count
        return count
