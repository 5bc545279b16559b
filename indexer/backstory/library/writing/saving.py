"""Merge a reading into the library. Call these functions within a write transaction."""

import time

from backstory.domain import Renaming, Session, Title, Turn
from backstory.library import clock, forks, naming
from backstory.library.changes import Input
from backstory.library.library import Library
from backstory.library.storage.database import Database
from backstory.library.writing.distilling import revise_parts
from backstory.library.writing.thread_writer import ThreadWriter
from backstory.sources.reader import Reading
from backstory.system import canonical_path
from backstory.text.plain import one_line
from backstory.text.titles import LONGEST_GIVEN_TITLE, TITLES_VERSION


def save(library: Library, agent: str, reading: Reading, modified: float, *, is_correction: bool = False) -> None:
    """`reading` is clean already. `modified` stands in for the time where no turn has one.

    Saved turns that a reading of the whole source no longer holds stay, but are retired if it `is_correction`.
    """
    database = library.database
    key, stamp = session_key(database, reading.session, agent), library.changes.record(Input.TURNS)
    threads: dict[str, dict[str, Turn]] = {thread: {} for thread in reading.threads}
    for turn in reading.turns:
        threads.setdefault(turn.subagent, {})[turn.id] = turn
    _rewind(database, key, reading, stamp)
    for subagent, turns in threads.items():
        ThreadWriter(library, key, subagent, stamp).write(list(turns.values()), reading, is_correction)
    _save_facts(database, key, reading)
    for changed in {key} | forks.settle_ownership(database, key, stamp):
        summarise(database, changed, stamp, modified)
    if reading.from_start:
        revise_parts(library, key)


def redate(library: Library, session_id: str, modified: float) -> None:
    """For one of the `misdated_sessions`."""
    if session := library.session(session_id):
        summarise(library.database, session.key, library.changes.record(Input.TURNS), modified)


def session_key(database: Database, id: str, agent: str) -> int:
    """The session is added if it is new."""
    found = database.value("SELECT key FROM sessions WHERE id = ?", id)
    return found or database.execute("INSERT INTO sessions (id, agent) VALUES (?, ?)", (id, agent)).lastrowid or 0


def rename(library: Library, session: Session, text: str) -> None:
    """`text` is clean already. If it is empty, the session has its earlier title again."""
    naming.save_renaming(library.database, session.key, Renaming(time.time(), one_line(text, LONGEST_GIVEN_TITLE)))
    summarise(library.database, session.key, library.changes.record(Input.TURNS))


def retitle(library: Library) -> None:
    """Sessions that are not read again would keep the titles of earlier rules."""
    database = library.database
    if database.meta("titles") == TITLES_VERSION:
        return
    for session in library.every_session():
        if naming.title_of(database, session.key) != session.title:
            with database.writing():
                summarise(database, session.key, library.changes.record(Input.TURNS))
    database.write_if_idle("INSERT OR REPLACE INTO meta VALUES ('titles', ?)", TITLES_VERSION)


def summarise(database: Database, key: int, stamp: int, modified: float = 0) -> None:
    """Bring a session's row in line with its turns."""
    is_redated = clock.settle_times(database, key, stamp)
    started, updated = database.execute("SELECT started, updated FROM sessions WHERE key = ?", (key,)).fetchone()
    if clock.is_future(updated):
        started, updated, is_redated = 0, 0, True
    if clock.is_future(modified) or (is_redated and not modified):
        modified = updated or time.time()
    count, first, last = database.execute(
        "SELECT count(*), min(time), max(time) FROM turns WHERE session = ? AND NOT inherited", (key,)
    ).fetchone()
    title = naming.title_of(database, key)
    database.execute(
        """UPDATE sessions SET
            turn_count = :count,
            started = :started,
            updated = :updated,
            time_guessed = :time_guessed,
            reset_stamp = CASE WHEN title = :title AND NOT :is_redated THEN reset_stamp ELSE :stamp END,
            title = :title,
            stamp = :stamp
        WHERE key = :key""",
        {
            "count": count,
            "started": first or started or modified,
            "updated": last or max(updated, modified),
            "time_guessed": first is None,
            "is_redated": is_redated,
            "title": title,
            "stamp": stamp,
            "key": key,
        },
    )


def _rewind(database: Database, key: int, reading: Reading, stamp: int) -> None:
    for first in reading.rewound_since:
        database.execute(
            "UPDATE turns SET rewound = 1, stamp = :stamp WHERE session = :key AND subagent = '' AND NOT rewound"
            " AND position >= (SELECT position FROM turns WHERE session = :key AND id = :first)",
            {"stamp": stamp, "key": key, "first": first},
        )


def _save_facts(database: Database, key: int, reading: Reading) -> None:
    title = naming.given_title(database, key)
    if reading.title and reading.title.replaces(title):
        title = Title(one_line(reading.title.text, LONGEST_GIVEN_TITLE), reading.title.by_user)
    is_main_thread = any(not turn.subagent for turn in reading.turns)
    database.execute(
        """UPDATE sessions SET
            given_title = :title,
            titled_by_user = :by_user,
            branch = coalesce(nullif(:branch, ''), branch),
            directory = CASE WHEN :directory != '' AND (directory = '' OR :first) THEN :directory ELSE directory END,
            automated = automated OR :automated,
            forked_from = coalesce(:forked_from, forked_from)
        WHERE key = :key""",
        {
            "title": title and title.text,
            "by_user": bool(title and title.by_user),
            "branch": one_line(reading.branch, 200),
            "directory": canonical_path(reading.visits[0][0]) if reading.visits else "",
            "first": reading.from_start and is_main_thread,
            "automated": reading.automated,
            "forked_from": reading.forked_from,
            "key": key,
        },
    )
