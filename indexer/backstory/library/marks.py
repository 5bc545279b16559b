"""What the user has said about decisions."""

import time

from msgspec import Struct

from backstory.domain import Decision, DecisionId, Mark, Session
from backstory.library.changes import Input
from backstory.library.library import Library
from backstory.library.links import note_earlier_ends

_SESSION_KEY = "(SELECT key FROM sessions WHERE id = ?)"


class SavedMark(Struct, frozen=True):
    id: DecisionId
    mark: Mark
    start: int
    length: int
    time: float = 0


def marks_of(library: Library, session: Session) -> list[SavedMark]:
    """Those that were taken back too, as `Mark.NONE`."""
    query = "SELECT turn, quote_hash, mark, start, length, time FROM decision_marks WHERE session = ?"
    return [
        SavedMark(DecisionId(session.id, turn, quote_hash), Mark(mark), *rest)
        for turn, quote_hash, mark, *rest in library.database.execute(query, (session.key,))
    ]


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
        key = library.database.value(f"SELECT {_SESSION_KEY}", saved.id.session)
        library.changes.record(Input.MARKS, [key])
        # A dismissed decision reverses nothing.
        note_earlier_ends(library, key)
    return bool(has_won)
