"""What the library keeps about decisions: the user's marks, and a cache of the links between decisions."""

import time
from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from backstory.library.library import Library
from backstory.model import Decision, DecisionId, Mark, Session

_SESSION_KEY = "(SELECT key FROM sessions WHERE id = ?)"


class SavedMark(Struct, frozen=True):
    id: DecisionId
    mark: Mark
    start: int
    length: int
    time: float = 0


class Relation(StrEnum):
    RESTATES = "restates"
    """The later statement stands for both."""
    ECHOES = "echoes"
    """The earlier one does, since it is the better statement."""
    REVERSES = "reverses"


class Link(Struct, frozen=True):
    earlier: DecisionId
    later: DecisionId
    relation: Relation


def marks_of(library: Library, session: Session) -> list[SavedMark]:
    """Those that were taken back too, as `Mark.NONE`."""
    query = "SELECT turn, quote_hash, mark, start, length, time FROM decision_marks WHERE session = ?"
    return [
        SavedMark(DecisionId(session.id, turn, quote_hash), Mark(mark), *rest)
        for turn, quote_hash, mark, *rest in library.database.execute(query, (session.key,))
    ]


def marked_sessions(library: Library) -> set[int]:
    return {key for (key,) in library.database.execute("SELECT DISTINCT session FROM decision_marks")}


def save_mark(library: Library, decision: Decision, mark: Mark) -> None:
    with library.database.writing():
        # An imported mark may come from a clock that is ahead.
        query = f"SELECT max(time) FROM decision_marks WHERE session = {_SESSION_KEY}"
        now = max(time.time(), (library.database.value(query, decision.session) or 0) + 0.001)
        merge_mark(library, SavedMark(decision.id, mark, decision.start, len(decision.quote), now))


def merge_mark(library: Library, saved: SavedMark) -> bool:
    """The later mark on a decision wins. Returns whether that was this one. Call it within a write transaction."""
    has_won = library.database.execute(
        f"""INSERT INTO decision_marks VALUES ({_SESSION_KEY}, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET (mark, start, length, time) = (excluded.mark, excluded.start, excluded.length, excluded.time)
        WHERE (excluded.time, excluded.mark) > (time, mark)""",
        (saved.id.session, saved.id.turn, saved.id.quote_hash, saved.mark.value, saved.start, saved.length, saved.time),
    ).rowcount
    if has_won:
        _count_change(library)
        library.database.next_stamp()
    return bool(has_won)


def links_from(library: Library, session: Session | None = None) -> list[Link]:
    """Those whose earlier decision is in the session, or else all. A dismissed decision reverses nothing."""
    rows = library.database.execute(
        f"""SELECT earlier.id, earlier_turn, earlier_hash, later.id, later_turn, later_hash, relation
        FROM decision_links
        JOIN sessions AS earlier ON earlier.key = earlier_session
        JOIN sessions AS later ON later.key = later_session
        LEFT JOIN decision_marks ON (session, turn, quote_hash) = (later_session, later_turn, later_hash)
        WHERE (relation, coalesce(mark, '')) != ('{Relation.REVERSES}', '{Mark.DISMISSED}')
            {"AND earlier_session = ?" if session else ""}
        ORDER BY later.updated""",
        (session.key,) if session else (),
    )
    return [Link(DecisionId(*row[:3]), DecisionId(*row[3:6]), Relation(row[6])) for row in rows]


def replace_links(library: Library, session: Session, links: Iterable[Link]) -> None:
    """Replaces all that have an end in the session."""
    database = library.database
    with database.writing():
        query = "DELETE FROM decision_links WHERE earlier_session = :key OR later_session = :key"
        removed = database.execute(query, {"key": session.key}).rowcount
        added = database.executemany(
            "INSERT OR REPLACE INTO decision_links SELECT earlier.key, ?, ?, later.key, ?, ?, ?"
            " FROM sessions AS earlier, sessions AS later WHERE earlier.id = ? AND later.id = ?",
            [
                (old.turn, old.quote_hash, new.turn, new.quote_hash, link.relation.value, old.session, new.session)
                for link in links
                for old, new in [(link.earlier, link.later)]
            ],
        ).rowcount
        if removed > 0 or added > 0:
            _count_change(library)


def revision(library: Library) -> int:
    """Grows when a mark or a link changes."""
    return int(library.database.value("SELECT value FROM meta WHERE name = 'decisions'") or 0)


def _count_change(library: Library) -> None:
    library.database.execute("INSERT INTO meta VALUES ('decisions', 1) ON CONFLICT DO UPDATE SET value = value + 1")
