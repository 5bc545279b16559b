"""Forget sessions and projects, so that no later reading or import brings them back.

Each erasure leaves a note that traces remain, in free pages and in the caches, until they are scrubbed.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import Session, Turn
from backstory.library import clock, clues, forks
from backstory.library.changes import Input
from backstory.library.erasure.traces import note_traces, reset_session
from backstory.library.library import Library
from backstory.library.links import note_earlier_ends
from backstory.library.marks import forget_successors
from backstory.library.storage.rows import LISTED, listed
from backstory.library.writing.distilling import revise_parts
from backstory.sources.reader import Reading

_COPIES = f"session IN {LISTED} AND inherited AND id IN {LISTED}"

TurnIdentity = tuple[str, float, int]
"""Its id, its time or 0, and its text's checksum."""


class Forgettings(Struct, frozen=True):
    sessions: frozenset[str] = frozenset()
    turns: frozenset[TurnIdentity] = frozenset()


def forget(library: Library, sessions: Iterable[Session], *, keep_shared: bool = False) -> None:
    """The copies that forks hold go too, unless `keep_shared` leaves them to the forks."""
    database = library.database
    with database.writing():
        stamp = library.changes.record(Input.TURNS | Input.PLACES)
        for session in sessions:
            note_earlier_ends(library, session.key)
            kin = forks.family_of(database, session.key) - {session.key}
            turns = [] if keep_shared else _own_turns(library, session) + forks.imported_copies(database, session)
            _note_forgotten(library, Forgettings(frozenset([session.id]), frozenset(map(_identity, turns))))
            database.execute("DELETE FROM sessions WHERE key = ?", (session.key,))
            database.execute(f"DELETE FROM turns WHERE {_COPIES}", (listed(kin), listed(turn.id for turn in turns)))
            _reset_family(library, kin, stamp)
        note_traces(library, stamp)


def forgettings(library: Library) -> Forgettings:
    return Forgettings(
        frozenset(id for (id,) in library.database.execute("SELECT id FROM forgotten_sessions")),
        frozenset(library.database.execute("SELECT id, time, checksum FROM forgotten_turns")),
    )


def merge_forgettings(library: Library, theirs: Forgettings) -> list[Session]:
    """Forget what another library has. Returns the sessions that were here, and are gone or shorter for it."""
    database = library.database
    with database.writing():
        ours = forgettings(library)
        new = Forgettings(theirs.sessions - ours.sessions, theirs.turns - ours.turns)
        if not (new.sessions or new.turns):
            return []
        _note_forgotten(library, new)
        if gone := list(filter(None, map(library.session, sorted(new.sessions)))):
            forget(library, gone, keep_shared=True)
        stamp = library.changes.record(Input.TURNS | Input.PLACES)
        holders = f"SELECT DISTINCT session FROM turns WHERE id IN {LISTED}"
        keys = [key for (key,) in database.execute(holders, (listed({id for id, _, _ in new.turns}),))]
        shorter = [each for each in library.sessions_by_key(keys).values() if _drop_copies(library, each, stamp)]
        return gone + shorter


def sharers(library: Library, sessions: Sequence[Session]) -> list[Session]:
    """The other sessions that hold copies of these sessions' turns."""
    keys: set[int] = set()
    for session in sessions:
        if kin := forks.family_of(library.database, session.key) - {session.key}:
            turns = (*library.turns(session), *forks.imported_copies(library.database, session))
            copied = (listed(kin), listed(turn.id for turn in turns))
            keys.update(
                key for (key,) in library.database.execute(f"SELECT session FROM turns WHERE {_COPIES}", copied)
            )
    return list(library.sessions_by_key(keys - {session.key for session in sessions}).values())


def is_forgotten(library: Library, session_id: str) -> bool:
    return bool(library.database.value("SELECT 1 FROM forgotten_sessions WHERE id = ?", session_id))


def without_forgotten(library: Library, reading: Reading) -> Reading:
    def text_tells(turn: Turn) -> bool:
        """Without true times, a fork that does not name its origin can only be told by its text."""
        return bool(reading.forked_from) or not turn.time or clock.is_future(turn.time)

    turns = unforgotten(library, reading.turns, text_tells)
    if reading.forked_from and is_forgotten(library, reading.forked_from):
        # An import that is first met now has ids that were never noted as forgotten.
        session = library.session(reading.session)
        spared = {id for id, _, _ in library.outline(session)} if session else set()
        turns = tuple(turn for turn in turns if not turn.imported or turn.id in spared)
    return replace(reading, turns=turns)


def unforgotten(library: Library, turns: Sequence[Turn], text_tells: Callable[[Turn], bool]) -> tuple[Turn, ...]:
    """A copy has its original's time. A fork may have given its copies new times, so there the text tells too."""
    if not library.database.value("SELECT 1 FROM forgotten_turns"):
        return tuple(turns)
    query = f"SELECT id, time, checksum FROM forgotten_turns WHERE id IN {LISTED}"
    forgotten = library.database.execute(query, (listed(turn.id for turn in turns),)).fetchall()
    by_time, by_text = {(id, time) for id, time, _ in forgotten}, {(id, checksum) for id, _, checksum in forgotten}

    def is_copy(turn: Turn) -> bool:
        id, time, checksum = _identity(turn)
        return bool(time and (id, time) in by_time) or (text_tells(turn) and (id, checksum) in by_text)

    return tuple(turn for turn in turns if not is_copy(turn))


def _own_turns(library: Library, session: Session) -> list[Turn]:
    stored = library.turns_changed(session.key, since=0)
    return [each.turn for each in stored if not each.inherited or each.turn.is_retired]


def _note_forgotten(library: Library, forgotten: Forgettings) -> None:
    database = library.database
    database.executemany("INSERT OR IGNORE INTO forgotten_sessions VALUES (?)", zip(forgotten.sessions))
    database.executemany("INSERT OR IGNORE INTO forgotten_turns VALUES (?, ?, ?)", forgotten.turns)
    database.executemany("DELETE FROM visits WHERE session = ?", zip(forgotten.sessions))
    database.executemany("DELETE FROM reminders WHERE recipient = ?", zip(forgotten.sessions))
    clues.forget(library, forgotten.sessions)
    forget_successors(library, forgotten.sessions)


def _drop_copies(library: Library, session: Session, stamp: int) -> bool:
    turns = [stored.turn for stored in library.turns_changed(session.key, since=0)]
    kept = unforgotten(library, turns, lambda _: bool(session.forked_from))
    if len(kept) == len(turns):
        return False
    family = forks.family_of(library.database, session.key)
    others = f"DELETE FROM turns WHERE session = ? AND id NOT IN {LISTED}"
    library.database.execute(others, (session.key, listed(turn.id for turn in kept)))
    _reset_family(library, family, stamp)
    note_traces(library, stamp)
    return True


def _reset_family(library: Library, family: set[int], stamp: int) -> None:
    forks.assign_owners(library.database, family, stamp)
    for key in family:
        reset_session(library, key, stamp)
        revise_parts(library, key)


def _identity(turn: Turn) -> TurnIdentity:
    return turn.id, turn.time or 0, zlib.crc32(turn.text.encode())
