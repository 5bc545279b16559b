"""Open the library's file, and bring its format up to date."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from backstory.errors import BackstoryError
from backstory.system import make_private_folder

FORMAT = 1
"""Format n is reached from n - 1 by the scripts in `schema/n/`. A released format's scripts never change."""

_PATIENCE_SECONDS = 30


class Database:
    """One connection, for one thread at a time."""

    def __init__(self, file: Path) -> None:
        self.file = file
        make_private_folder(file.parent)
        if not file.exists():
            file.touch(mode=0o600)
        self._connection = sqlite3.connect(
            file, timeout=_PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.file_id = file_id(file)
        self.execute = self._connection.execute
        self.executemany = self._connection.executemany
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def value(self, query: str, *parameters: Any) -> Any:
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several queries see one state of the library."""
        with self._transaction("BEGIN"):
            yield

    def write_if_idle(self, statement: str, *parameters: Any) -> None:
        """For caches, which a request must neither wait for nor fail over."""
        with self.patience(0), suppress(sqlite3.OperationalError):
            self.execute(statement, parameters)

    @contextmanager
    def patience(self, seconds: float) -> Iterator[None]:
        """How long to wait for other processes."""
        self.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
        try:
            yield
        finally:
            self.execute(f"PRAGMA busy_timeout = {_PATIENCE_SECONDS * 1000}")

    def next_stamp(self) -> int:
        self.execute("UPDATE meta SET value = value + 1 WHERE name = 'stamp'")
        return self.stamp()

    def stamp(self) -> int:
        return int(self.meta("stamp"))

    def meta(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def set_meta(self, name: str, value: str | int) -> None:
        self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.execute(begin)
        with self._connection:
            yield

    def _prepare(self) -> None:
        found = self.value("PRAGMA user_version")
        if found > FORMAT:
            raise BackstoryError(
                f"{self.file} was written by a newer Backstory (format {found}; this one reads up to {FORMAT}). "
                "It was left untouched. Upgrade Backstory to use it."
            )
        for pragma in (
            "foreign_keys = ON",
            "synchronous = NORMAL",
            "secure_delete = ON",
            "temp_store = MEMORY",
            "wal_autocheckpoint = 8000",
        ):
            self.execute(f"PRAGMA {pragma}")
        if found < FORMAT:
            self._use_write_ahead_log()
            self._migrate()

    def _use_write_ahead_log(self) -> None:
        # This pragma ignores the busy timeout, and two first starts can meet here.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                self.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _migrate(self) -> None:
        with self.writing():
            for version in range(self.value("PRAGMA user_version") + 1, FORMAT + 1):
                for script in sorted((Path(__file__).parent / "schema" / str(version)).glob("*.sql")):
                    for statement in _statements(script.read_text(encoding="utf-8")):
                        self.execute(statement)
                self.execute(f"PRAGMA user_version = {version}")


def file_id(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except OSError:
        return None


def _statements(script: str) -> Iterator[str]:
    # `executescript` would commit the transaction that makes a migration atomic.
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
