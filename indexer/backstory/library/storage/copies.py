"""Copies of a library: backups, and the one that is kept from before each change of format."""

import os
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from backstory.library.storage.write_ahead_log import NEXT_SEAL, has_foreign_log, has_log, side_files
from backstory.system import remove, sqlite_uri

_KEPT_SECONDS = 30 * 86400
_SCRATCH_PREFIX = "copying-"


def write_copy(source: sqlite3.Connection, target: Path) -> None:
    """One file that holds one state of the library, whoever writes meanwhile. It appears whole or not at all."""
    with scratch_folder(target.parent) as scratch:
        partial = Path(scratch, "copy")
        partial.touch(mode=0o600)
        source.execute("VACUUM INTO ?", (str(partial),))
        with closing(sqlite3.connect(partial, isolation_level=None)) as copy:
            copy.execute("PRAGMA journal_mode = WAL")
            # Its pages are laid out anew, so no log of the original may pass for its own.
            copy.execute(NEXT_SEAL)
        with partial.open("r+b") as stream:
            os.fsync(stream.fileno())
        for leftover in side_files(target):
            remove(leftover)
        partial.replace(target)


def copy_file(file: Path, target: Path) -> None:
    """As `write_copy`, of a library that is not ours to change."""
    with closing(_open_foreign(file)) as source:
        write_copy(source, target)


class Holdings(Struct, frozen=True):
    turns: dict[str, int]
    """How many, by session id."""
    marks: int
    revision: tuple[int, str] | None
    """Format 1 has none."""


def holdings_of(file: Path) -> Holdings | None:
    """Of a library of any format. None if the file is no readable library."""
    try:
        with closing(_open_foreign(file)) as source:
            has_revisions = source.execute("PRAGMA user_version").fetchone()[0] > 1
            return Holdings(
                dict(source.execute("SELECT id, turn_count FROM sessions")),
                source.execute("SELECT count(*) FROM decision_marks").fetchone()[0],
                source.execute("SELECT * FROM revisions ORDER BY stamp DESC").fetchone() if has_revisions else None,
            )
    except sqlite3.Error:
        return None


def scratch_folder(parent: Path) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=parent)


def copy_before_migration(file: Path, format: int) -> None:
    """The caller holds the write lock."""
    with closing(sqlite3.connect(file)) as source:
        write_copy(source, file.with_name(f"{file.stem}.format-{format}{file.suffix}"))


def remove_automatic_copies(file: Path, *, only_expired: bool = False) -> None:
    """And what a process that was killed while copying left behind."""
    for copy in (*file.parent.glob(f"{file.stem}.format-*"), *file.parent.glob(f"{_SCRATCH_PREFIX}*")):
        if not only_expired or time.time() - copy.stat().st_mtime > _KEPT_SECONDS:
            remove(copy)


def _open_foreign(file: Path) -> sqlite3.Connection:
    has_own_log = has_log(file) and not has_foreign_log(file)
    return sqlite3.connect(f"{sqlite_uri(file.absolute())}?{'mode=ro' if has_own_log else 'immutable=1'}", uri=True)
