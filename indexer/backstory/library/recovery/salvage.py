"""A damaged library is set aside, never discarded, and a new one is made of every row that can still be read."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from backstory.config.folders import Folders
from backstory.library.failures import LibraryError, is_damage
from backstory.library.library import Library
from backstory.library.places import Visit
from backstory.library.recovery.first_page import connect_to_damaged, mend_first_page, mend_header
from backstory.library.storage.write_ahead_log import CONTINUE_SEAL, seal_of, side_files
from backstory.library.writing import distilling, saving
from backstory.processes.locks import locked
from backstory.system import remove, scratch_folder

_NOT_COPIED = ("meta", "revisions", "ledger", "derived", "sqlite_sequence")
"""Without its ledger, every source that still exists is read again, which restores what it holds."""
_BATCH = 256
_LONGEST_GAP_IN_BATCHES = 1000
_PATIENCE_SECONDS = 600


def check(library: Library) -> None:
    """Read every page, and raise what `is_damage` recognises if one is amiss."""
    if (verdict := library.database.value("PRAGMA quick_check(1)")) != "ok":
        error = sqlite3.DatabaseError(verdict)
        error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
        raise error


def set_aside_libraries(folders: Folders) -> list[Path]:
    return sorted(folders.data.glob("library.damaged-*.sqlite"))


def salvage(folders: Folders) -> Path | None:
    """Returns where the damaged file now is, or None if the library is sound, as when another process came first."""
    file = folders.library
    with locked(folders, "recovery", _PATIENCE_SECONDS):
        if _is_sound(file):
            return None
        aside = file.with_name(f"library.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**6:06}.sqlite")
        with scratch_folder(folders.data) as scratch:
            rebuilt, copy = Path(scratch, "rebuilt"), Path(scratch, "copy")
            _copy(file, copy)
            _rebuild(copy, rebuilt)
            _copy(file, aside)
            _put_in_place(rebuilt, file)
    return aside


def _put_in_place(rebuilt: Path, file: Path) -> None:
    try:
        for side_file in side_files(file):
            remove(side_file)
        rebuilt.replace(file)
    except PermissionError:
        # Windows replaces no file that a process has open, so SQLite writes the new pages into it.
        mend_header(file, rebuilt)
        with closing(sqlite3.connect(rebuilt)) as source, closing(connect_to_damaged(file)) as target:
            with source, suppress(sqlite3.Error):
                source.execute(CONTINUE_SEAL, ((seal_of(file) or b"0" * 16).decode(),))
            source.backup(target)
            target.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _is_sound(file: Path) -> bool:
    try:
        with closing(Library(file)) as library:
            check(library)
            for _ in library.database.execute(
                "SELECT text, id, subagent FROM turns UNION ALL SELECT title, id, branch FROM sessions"
            ):
                pass
    except LibraryError as error:
        if is_damage(error):
            return False
        raise
    return True


def _copy(file: Path, target: Path) -> None:
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            shutil.copy2(f"{file}{suffix}", f"{target}{suffix}")


def _rebuild(damaged: Path, target: Path) -> None:
    Library(target).close()
    mend_first_page(damaged, target)
    with closing(Library(target)) as library, closing(connect_to_damaged(damaged)) as source:
        database = library.database
        database.execute("PRAGMA foreign_keys = OFF")
        with database.writing():
            for table, definition in database.execute(
                "SELECT name, sql FROM sqlite_schema WHERE type = 'table'"
            ).fetchall():
                if table not in _NOT_COPIED:
                    _insert(library, table, _readable_rows(source, table, "WITHOUT ROWID" not in definition))
            _restore_lost_sessions(library, source)
            _make_consistent(library)


def _insert(library: Library, table: str, rows: Iterator[Any]) -> None:
    """A row of an older format lacks the last columns."""
    columns = [name for (name,) in library.database.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    for row in rows:
        with suppress(sqlite3.Error):
            named, values = ", ".join(columns[: len(row)]), ", ".join("?" * len(row))
            library.database.execute(f"INSERT INTO {table} ({named}) VALUES ({values})", row)


def _readable_rows(source: sqlite3.Connection, table: str, has_rowid: bool) -> Iterator[Any]:
    if not has_rowid:
        with suppress(sqlite3.Error):
            yield from source.execute(f"SELECT * FROM {table}")
        return
    done = gap = 0
    while gap < _LONGEST_GAP_IN_BATCHES:
        try:
            query = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_BATCH}"
            rows = source.execute(query, (done,)).fetchall()
            if not rows or rows[-1][0] <= done:
                return
            done = rows[-1][0]
        except sqlite3.Error:
            rows = []
            for rowid in range(done + 1, done + _BATCH + 1):
                with suppress(sqlite3.Error):
                    rows += source.execute(f"SELECT rowid, * FROM {table} WHERE rowid = ?", (rowid,)).fetchall()
            done += _BATCH
        gap = 0 if rows else gap + 1
        yield from (row[1:] for row in rows)


def _restore_lost_sessions(library: Library, source: sqlite3.Connection) -> None:
    """One page holds many sessions' rows, and their turns must not go with it. The indexes may still know their ids."""
    ids: dict[int, str] = {}
    agents: dict[str, str] = {}
    with suppress(sqlite3.Error):
        ids.update(source.execute("SELECT key, id FROM sessions ORDER BY id"))
    with suppress(sqlite3.Error):
        agents.update(source.execute("SELECT session, agent FROM ledger"))
    lost = "SELECT DISTINCT session FROM turns WHERE session NOT IN (SELECT key FROM sessions)"
    for (key,) in library.database.execute(lost).fetchall():
        id = ids.get(key, f"salvaged-{key}")
        insert = "INSERT OR IGNORE INTO sessions (key, id, agent) VALUES (?, ?, ?)"
        library.database.execute(insert, (key, id, agents.get(id, "unknown")))


def _make_consistent(library: Library) -> None:
    database = library.database
    database.execute(
        "DELETE FROM turns WHERE role NOT IN ('user', 'assistant') OR typeof(text) != 'text'"
        " OR NOT json_valid(CAST(coalesce(detail, '{}') AS TEXT))"
    )
    database.execute("DELETE FROM touches WHERE NOT json_valid(CAST(hunks AS TEXT))")
    database.execute("DELETE FROM distilled_parts WHERE NOT json_valid(CAST(body AS TEXT))")
    while orphans := {(table, link) for table, _, _, link in database.execute("PRAGMA foreign_key_check")}:
        for table, link in orphans:
            keys = [row for row in database.execute(f"PRAGMA foreign_key_list({table})") if row[0] == link]
            ours, parent = ", ".join(key[3] for key in keys), keys[0][2]
            theirs = ", ".join(
                name
                for (name,) in database.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", (parent,))
            )
            database.execute(f"DELETE FROM {table} WHERE ({ours}) NOT IN (SELECT {theirs} FROM {parent})")
    stamp = (
        int(database.value("SELECT max(stamp) FROM (SELECT stamp FROM turns UNION SELECT stamp FROM sessions)") or 0)
        + 1
    )
    database.set_meta("stamp", stamp)
    database.execute("UPDATE sessions SET marks_stamp = 0, links_stamp = 0, distilled = NULL")
    for key, id, directory, branch in database.execute("SELECT key, id, directory, branch FROM sessions").fetchall():
        if directory and not any(worked_in for _, _, worked_in in library.places.of_session(id)):
            library.places.record(id, [Visit(directory, branch)])
        saving.summarise(database, key, stamp)
    for (key,) in database.execute("SELECT DISTINCT session FROM distilled_parts").fetchall():
        distilling.describe_session(library, key)
