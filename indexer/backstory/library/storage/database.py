"""Open the library's file, and bring its format up to date."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from backstory.errors import WRITE_PATIENCE_SECONDS, BackstoryError, BusyError
from backstory.library.failures import NewerFormatError, ReplacedError
from backstory.library.storage.copies import copy_before_migration, write_copy
from backstory.library.storage.write_ahead_log import NEXT_SEAL, has_foreign_log, state_of
from backstory.system import make_private_folder

FORMAT = 2
"""Format n is reached from n - 1 by the scripts in `schema/n/`. A released format's scripts never change."""


Revision = tuple[int, str]
"""A stamp with its token. It names one state of one library, whichever copies of the file exist."""


class Database:
    """One connection, for one thread at a time."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.write_patience: float = WRITE_PATIENCE_SECONDS
        """How long to wait for another writer, in seconds. Reads never wait for one."""
        self.on_rollback: Callable[[], None] = lambda: None
        """Keys that a failed transaction handed out will be given to other rows."""
        make_private_folder(file.parent)
        if not file.exists():
            file.touch(mode=0o600)
        self._file_state, self._last_seen = state_of(file), (0, "")
        self._connection = sqlite3.connect(
            file, timeout=WRITE_PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.execute = self._connection.execute
        self.executemany = self._connection.executemany
        self.trace = self._connection.set_trace_callback
        try:
            self._prepare()
            self._last_seen = self.revision()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    @property
    def has_written(self) -> bool:
        return self._connection.total_changes > 0

    def is_current(self) -> bool:
        """False once the file has been removed, replaced, or overwritten with another state of it."""
        state = state_of(self.file)
        if state != self._file_state:
            if state[0] != self._file_state[0] or has_foreign_log(self.file):
                return False
            # SQLite trusts what it has cached for as long as the log stays the same.
            self.execute("PRAGMA shrink_memory")
            self.execute("PRAGMA writable_schema = RESET")
            try:
                if self.value("PRAGMA user_version") != FORMAT or not self.descends_from(self._last_seen):
                    return False
            except sqlite3.DatabaseError:
                return False
            self._file_state = state
        self._last_seen = self.revision()
        return True

    def value(self, query: str, *parameters: Any) -> Any:
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Every write goes through here."""
        if self._connection.in_transaction:
            yield
            return
        if not self.is_current():
            raise ReplacedError(f"{self.file} was replaced while it was open. Try again.")
        try:
            with self._transaction_of_a_writer():
                yield
                written = self.revision()
        except BaseException:
            self.on_rollback()
            raise
        self._last_seen = written

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several queries see one state of the library."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN")
        with self._connection:
            yield

    def write_if_idle(self, statement: str, *parameters: Any) -> None:
        """For caches, which a request must neither wait for nor fail over."""
        with self.patience(0), suppress(sqlite3.OperationalError, BackstoryError), self.writing():
            self._execute_patiently(statement, *parameters)

    @contextmanager
    def patience(self, seconds: float) -> Iterator[None]:
        """Wait no longer than this for another writer."""
        before, self.write_patience = self.write_patience, min(seconds, self.write_patience)
        try:
            yield
        finally:
            self.write_patience = before

    def checkpoint(self, patience_seconds: float = 0) -> bool:
        """Move what the log holds into the file. Returns whether no other process kept the log from being emptied."""
        with self.patience(patience_seconds), suppress(BusyError):
            return not self._execute_patiently("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        return False

    def compact(self) -> None:
        self._execute_patiently("VACUUM")

    def copy_to(self, target: Path) -> None:
        write_copy(self._connection, target)

    def next_stamp(self) -> int:
        self.execute("UPDATE meta SET value = value + 1 WHERE name = 'stamp'")
        stamp = self.stamp()
        self.execute("INSERT INTO revisions VALUES (?, lower(hex(randomblob(8))))", (stamp,))
        return stamp

    def stamp(self) -> int:
        return int(self.meta("stamp"))

    def revision(self, stamp: int | None = None) -> Revision:
        """The current one, or that of an earlier stamp."""
        stamp = self.stamp() if stamp is None else stamp
        return stamp, self.value("SELECT token FROM revisions WHERE stamp <= ? ORDER BY stamp DESC LIMIT 1", stamp)

    def descends_from(self, revision: Revision) -> bool:
        return revision[0] <= self.stamp() and self.revision(revision[0]) == revision

    def meta(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def set_meta(self, name: str, value: str | bytes | int) -> None:
        self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))

    @contextmanager
    def _transaction_of_a_writer(self) -> Iterator[None]:
        self._execute_patiently("BEGIN IMMEDIATE")
        changes = self._connection.total_changes
        with self._connection:
            yield
            if self._connection.total_changes != changes:
                self.execute(NEXT_SEAL)

    def _execute_patiently(self, statement: str, *parameters: Any) -> sqlite3.Cursor:
        self.execute(f"PRAGMA busy_timeout = {int(self.write_patience * 1000)}")
        try:
            return self.execute(statement, parameters)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
            raise BusyError(
                "Another Backstory process is in the middle of writing to the library. If it is suspended, "
                "resume or end it."
            ) from None
        finally:
            self.execute(f"PRAGMA busy_timeout = {WRITE_PATIENCE_SECONDS * 1000}")

    def _prepare(self) -> None:
        found = self.value("PRAGMA user_version")
        if found > FORMAT:
            raise NewerFormatError(self.file, found, FORMAT)
        for pragma in (
            "foreign_keys = ON",
            "synchronous = NORMAL",
            "secure_delete = ON",
            "temp_store = MEMORY",
            "wal_autocheckpoint = 8000",
        ):
            self.execute(f"PRAGMA {pragma}")
        self._use_write_ahead_log()
        if found < FORMAT:
            self._migrate()
            self.checkpoint()

    def _use_write_ahead_log(self) -> None:
        # This pragma ignores the busy timeout, and two first starts can meet here.
        deadline = time.monotonic() + WRITE_PATIENCE_SECONDS
        while True:
            try:
                self.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _migrate(self) -> None:
        with self._transaction_of_a_writer():
            found = self.value("PRAGMA user_version")
            if 0 < found < FORMAT:
                copy_before_migration(self.file, found)
            for version in range(found + 1, FORMAT + 1):
                for statement in schema_statements(version):
                    self.execute(statement)
                self.execute(f"PRAGMA user_version = {version}")


def schema_statements(version: int) -> Iterator[str]:
    for script in sorted((Path(__file__).parent / "schema" / str(version)).glob("*.sql")):
        yield from _statements(script.read_text(encoding="utf-8"))


def _statements(script: str) -> Iterator[str]:
    # `executescript` would commit the transaction that makes a migration atomic.
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
