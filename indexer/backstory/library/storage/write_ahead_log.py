"""Tell whether a leftover log belongs to the file beside it.

SQLite applies any log that it finds, and so ruins a backup that was copied over the library. Each transaction
therefore stores a random seal together with the one before it. A log that continues a file holds that file's seal.
"""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from backstory.system import sqlite_uri

NEXT_SEAL = (
    "UPDATE meta SET value = 'seal:' || substr(value, -16) || ':' || lower(hex(randomblob(8))) WHERE name = 'seal'"
)
CONTINUE_SEAL = "UPDATE meta SET value = 'seal:' || ? || substr(value, -17) WHERE name = 'seal'"
"""For pages that are about to be written over a file, whose seal is the parameter."""
_SEAL = re.compile(rb"seal:[0-9a-f]{16}:[0-9a-f]{16}")
_UNSEALED = b"seal:0000000000000000"
"""Starts the first seal of a library that had none."""
_LOG_HEADER, _FRAME_HEADER = 32, 24

FileState = tuple[int, int, int]


def log_of(file: Path) -> Path:
    return Path(f"{file}-wal")


def side_files(file: Path) -> tuple[Path, Path]:
    return log_of(file), Path(f"{file}-shm")


def has_log(file: Path) -> bool:
    return state_of(log_of(file))[2] > 0


def state_of(file: Path) -> FileState:
    """Its inode, time and size; zeros if it is missing."""
    try:
        found = os.stat(file)
    except (FileNotFoundError, NotADirectoryError):
        return 0, 0, 0
    return found.st_ino, found.st_mtime_ns, found.st_size


def has_foreign_log(file: Path) -> bool:
    """A file that is being written while we look is in use, and so with its own log."""
    before = state_of(file), state_of(log_of(file))
    if not before[1][2]:
        return False
    try:
        is_foreign = not before[0][2] or not _continues(log_of(file), seal_of(file))
    except (sqlite3.Error, FileNotFoundError):
        return False  # A checkpoint was cut short, and the log will finish it; or else this is damage.
    return is_foreign and before == (state_of(file), state_of(log_of(file)))


def is_whole(file: Path) -> bool:
    """Whether the file alone opens as a library."""
    try:
        seal_of(file)
    except sqlite3.Error:
        return False
    return state_of(file)[2] > 0


def seal_of(file: Path) -> bytes | None:
    """Of the file alone. Format 1 has none."""
    with closing(sqlite3.connect(f"{sqlite_uri(file.absolute())}?immutable=1", uri=True)) as connection:
        has_meta = connection.execute("SELECT 1 FROM sqlite_schema WHERE name = 'meta'").fetchone()
        row = has_meta and connection.execute("SELECT value FROM meta WHERE name = 'seal'").fetchone()
    return row[0][-16:].encode() if row else None


def _continues(log: Path, seal: bytes | None) -> bool:
    has_commits = is_sealed = False
    for page, ends_commit in _frames(log):
        if (seal or _UNSEALED) in page:
            return True
        has_commits |= ends_commit
        is_sealed = is_sealed or (seal is None and bool(_SEAL.search(page)))
    return not (has_commits if seal else is_sealed)


def _frames(log: Path) -> Iterator[tuple[bytes, bool]]:
    """A log is reused from its start, and its salt tells the current frames from those left behind."""
    with log.open("rb") as stream:
        header = stream.read(_LOG_HEADER)
        size, salt = _FRAME_HEADER + min(int.from_bytes(header[8:12]), 1 << 16), header[16:24]
        while len(frame := stream.read(size)) == size and frame[8:16] == salt:
            yield frame, any(frame[4:8])
