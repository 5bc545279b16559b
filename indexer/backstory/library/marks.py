"""What the user has said about decisions."""

import time
from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import astuple, replace

from backstory.domain import Session
from backstory.domain.decisions import Decision, DecisionId, Mark
from backstory.library.changes import Input
from backstory.library.library import Library
from backstory.library.links import note_earlier_ends
from backstory.library.storage.rows import LISTED, listed

_SESSION_KEY = "(SELECT key FROM sessions WHERE id = ?)"
_SUCCESSOR = "successor_session, successor_turn, successor_hash"
_NO_SUCCESSOR = DecisionId("", "", "")


class SavedMark(Struct, frozen=True):
    id: DecisionId
    mark: Mark
    start: int
    length: int
    time: float = 0
    successor: DecisionId | None = None
    """Of a superseded decision, if the user named one."""


def marks_of(library: Library, session: Session) -> list[SavedMark]:
    """Those that were taken back too, as `Mark.NONE`."""
    query = f"SELECT turn, quote_hash, mark, start, length, time, {_SUCCESSOR} FROM decision_marks WHERE session = ?"
    marks = [
        SavedMark(DecisionId(session.id, turn, hash), Mark(mark), start, length, at, DecisionId(*to) if to[0] else None)
        for turn, hash, mark, start, length, at, *to in library.database.execute(query, (session.key,)).fetchall()
    ]
    latest = {_current(library, each.id): each for each in sorted(marks, key=lambda each: each.time)}
    return [replace(latest[id], id=id) for id in sorted(latest, key=astuple)]


def successors_in(library: Library, session: Session) -> list[DecisionId]:
    """Those of the session's decisions that a mark names as a successor."""
    query = f"SELECT DISTINCT {_SUCCESSOR} FROM decision_marks WHERE successor_session = ?"
    return [_current(library, DecisionId(*row)) for row in library.database.execute(query, (session.id,)).fetchall()]


def save_mark(library: Library, decision: Decision, mark: Mark, successor: DecisionId | None = None) -> None:
    with library.database.writing():
        # An imported mark may come from a clock that is ahead.
        query = f"SELECT max(time) FROM decision_marks WHERE session = {_SESSION_KEY}"
        now = max(time.time(), (library.database.value(query, decision.session) or 0) + 0.001)
        merge_mark(library, SavedMark(decision.id, mark, decision.start, len(decision.quote), now, successor))


def merge_mark(library: Library, saved: SavedMark) -> bool:
    """The later mark on a decision wins. Returns whether that was this one. Call it within a write transaction."""
    database, successor = library.database, saved.successor or _NO_SUCCESSOR
    is_forgotten = database.value("SELECT 1 FROM forgotten_sessions WHERE id = ?", successor.session)
    if is_forgotten or saved.mark is not Mark.SUPERSEDED:
        successor = _NO_SUCCESSOR
    key = database.value(f"SELECT {_SESSION_KEY}", saved.id.session)
    named_before = _sessions_of_successors(library, key)
    said = f"time, mark, {_SUCCESSOR}, start, length"
    incoming = ", ".join(f"excluded.{column}" for column in said.split(", "))
    has_won = database.execute(
        f"""INSERT INTO decision_marks (session, turn, quote_hash, {said})
        VALUES ({_SESSION_KEY}, ?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET ({said}) = ({incoming}) WHERE ({incoming}) > ({said})""",
        (*astuple(saved.id), saved.time, saved.mark.value, *astuple(successor), saved.start, saved.length),
    ).rowcount
    if has_won:
        library.changes.record(Input.MARKS, {key} | named_before | _sessions_of_successors(library, key))
        # A dismissed decision reverses nothing.
        note_earlier_ends(library, key)
    return bool(has_won)


def forget_successors(library: Library, session_ids: Collection[str]) -> None:
    """Call it before the sessions go. What their decisions superseded stays superseded, with no successor."""
    ids = listed(session_ids)
    update = f"UPDATE decision_marks SET ({_SUCCESSOR}) = ('', '', '') WHERE successor_session IN {LISTED}"
    changed = {key for (key,) in library.database.execute(f"{update} RETURNING session", (ids,))}
    for (key,) in library.database.execute(f"SELECT key FROM sessions WHERE id IN {LISTED}", (ids,)).fetchall():
        changed |= _sessions_of_successors(library, key)
    if changed:
        library.changes.record(Input.MARKS, changed)


def _sessions_of_successors(library: Library, key: int) -> set[int]:
    """The keys of those that the session's marks name. To be named bears on how a decision is listed."""
    query = "SELECT key FROM decision_marks JOIN sessions ON id = successor_session WHERE session = ?"
    return {named for (named,) in library.database.execute(query, (key,))}


def _current(library: Library, id: DecisionId) -> DecisionId:
    """A better reader may have given the turn another id."""
    found = library.find_turn(id.session, id.turn)
    return replace(id, turn=found[1].id) if found else id
