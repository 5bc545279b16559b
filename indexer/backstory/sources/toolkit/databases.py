"""Query an agent's SQLite file, which may be in use and gigabytes large. It is never copied or written."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from backstory.system import sqlite_uri

DatabaseError = sqlite3.DatabaseError
Connection = sqlite3.Connection

VALUE_SIZE = "octet_length(value)" if sqlite3.sqlite_version_info >= (3, 43) else "length(CAST(value AS BLOB))"
"""SQL for the size of the column `value`. The first form does not load it."""


@contextmanager
def read_only(path: str | Path) -> Iterator[Connection]:
    """Text comes as bytes, since it need not be valid UTF-8."""
    # Even a reader creates the write-ahead log and its index beside a database that nobody has open.
    mode = "immutable=1" if _is_closed_with_log(path) else "mode=ro"
    with closing(sqlite3.connect(f"{sqlite_uri(path)}?{mode}", timeout=2, uri=True)) as connection:
        connection.text_factory = bytes
        yield connection


def columns(connection: Connection, table: str) -> set[str]:
    """Empty if there is no such table."""
    return {
        name.decode(errors="replace")
        for (name,) in connection.execute(f"SELECT name FROM pragma_table_info('{table}')")
    }


def state_of(path: str | Path) -> str:
    """Changes when a file does, or the write-ahead log that holds its newest rows. Reading changes neither."""
    states = []
    for file in (path, f"{path}-wal"):
        try:
            state = os.stat(file)
        except OSError:
            continue
        states.append(f"{state.st_size}:{state.st_mtime_ns}")
    return " ".join(states)


def _is_closed_with_log(path: str | Path) -> bool:
    if os.path.exists(f"{path}-wal"):
        return False
    with open(path, "rb") as file:
        return file.read(20)[18:] == b"\2\2"
