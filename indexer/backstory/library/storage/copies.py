"""Copies of a library: backups, and the one that is kept from before each change of format."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from backstory.library.storage.write_ahead_log import NEXT_SEAL, side_files
from backstory.system import SCRATCH_PREFIX, remove, scratch_folder

_KEPT_SECONDS = 30 * 86400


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


def copy_before_migration(file: Path, format: int) -> None:
    """The caller holds the write lock."""
    with closing(sqlite3.connect(file)) as source:
        write_copy(source, file.with_name(f"{file.stem}.format-{format}{file.suffix}"))


def remove_automatic_copies(file: Path, *, only_expired: bool = False) -> None:
    """And what a process that was killed while copying left behind."""
    for copy in (*file.parent.glob(f"{file.stem}.format-*"), *file.parent.glob(f"{SCRATCH_PREFIX}*")):
        if not only_expired or time.time() - copy.stat().st_mtime > _KEPT_SECONDS:
            remove(copy)
