"""Read the file of a library that is not ours to change: a backup, or another machine's."""

import sqlite3
from contextlib import closing
from pathlib import Path

from msgspec import Struct

from backstory.library.storage.copies import write_copy
from backstory.library.storage.write_ahead_log import has_foreign_log, has_log
from backstory.system import sqlite_uri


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


def _open_foreign(file: Path) -> sqlite3.Connection:
    has_own_log = has_log(file) and not has_foreign_log(file)
    return sqlite3.connect(f"{sqlite_uri(file.absolute())}?{'mode=ro' if has_own_log else 'immutable=1'}", uri=True)
