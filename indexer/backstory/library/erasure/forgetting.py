"""Take text out of the library for good: forgotten sessions, and what a new redaction pattern matches.

Each erasure leaves a note that traces remain, in free pages and in the caches, until they are scrubbed.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import Session, Turn
from backstory.library import forks
from backstory.library.erasure import patterns
from backstory.library.library import Library
from backstory.library.storage.copies import remove_automatic_copies
from backstory.library.storage.rows import LISTED, listed
from backstory.library.threads import turns_with_hunks
from backstory.library.writing import saving
from backstory.library.writing.thread_writer import ThreadWriter
from backstory.redaction.cleaning import clean
from backstory.redaction.redactor import Redactor
from backstory.sources.reader import Reading

_LOG_HAS_TRACES, _COPIES_HAVE_TRACES = "log has traces", "copies have traces"
_COPIES = f"session IN {LISTED} AND inherited AND id IN {LISTED}"
_TRACES_SINCE, _LAST_ERASURE = "traces since", "last erasure"

TurnIdentity = tuple[str, float, int]
"""Its id, its time or 0, and its text's checksum."""


class Forgettings(Struct, frozen=True):
    sessions: frozenset[str] = frozenset()
    turns: frozenset[TurnIdentity] = frozenset()


def forget(library: Library, sessions: Iterable[Session], *, keep_shared: bool = False) -> None:
    """The copies that forks hold go too, unless `keep_shared` leaves them to the forks."""
    database = library.database
    with database.writing():
        stamp = database.next_stamp()
        for session in sessions:
            kin = forks.family_of(database, session.key) - {session.key}
            turns = [] if keep_shared else library.turns(session)
            _note_forgotten(library, Forgettings(frozenset([session.id]), frozenset(map(_identity, turns))))
            database.execute("DELETE FROM sessions WHERE key = ?", (session.key,))
            database.execute(f"DELETE FROM turns WHERE {_COPIES}", (listed(kin), listed(turn.id for turn in turns)))
            _reset_family(library, kin, stamp)
        _note_traces(library, stamp)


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
        stamp = database.next_stamp()
        holders = f"SELECT DISTINCT session FROM turns WHERE id IN {LISTED}"
        keys = [key for (key,) in database.execute(holders, (listed({id for id, _, _ in new.turns}),))]
        shorter = [each for each in library.sessions_by_key(keys).values() if _drop_copies(library, each, stamp)]
        return gone + shorter


def sharers(library: Library, sessions: Sequence[Session]) -> list[Session]:
    """The other sessions that hold copies of these sessions' turns."""
    keys: set[int] = set()
    for session in sessions:
        if kin := forks.family_of(library.database, session.key) - {session.key}:
            copied = (listed(kin), listed(turn.id for turn in library.turns(session)))
            keys.update(
                key for (key,) in library.database.execute(f"SELECT session FROM turns WHERE {_COPIES}", copied)
            )
    return list(library.sessions_by_key(keys - {session.key for session in sessions}).values())


def is_forgotten(library: Library, session_id: str) -> bool:
    return bool(library.database.value("SELECT 1 FROM forgotten_sessions WHERE id = ?", session_id))


def without_forgotten(library: Library, reading: Reading) -> Reading:
    # Without times, a fork that does not name its origin can only be told by its text.
    turns = unforgotten(library, reading.turns, lambda turn: bool(reading.forked_from or not turn.time))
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


def apply_new_patterns(library: Library, user_patterns: Sequence[str]) -> None:
    """Redact what is stored again, by new built-in rules and by the patterns that the user has agreed to."""
    if patterns.for_stored_text(library, user_patterns) is None:
        return
    with library.database.writing():
        if (redact := patterns.for_stored_text(library, user_patterns)) is None:
            return
        stamp = library.database.next_stamp()
        changed = [session.key for session in library.every_session() if _redact(library, session, redact, stamp)]
        for key in changed:
            _reset(library, key, stamp)
        if changed:
            # The copy from before an upgrade is there in case that upgrade, with its new rules, did harm.
            _note_traces(library, stamp, in_copies=patterns.has_new_consent(library))
        patterns.note_applied(library, redact)


def traces_since(library: Library) -> int:
    """The stamp of the oldest erasure that has not been scrubbed, or 0."""
    return int(library.database.meta(_TRACES_SINCE) or 0)


def scrub_file(library: Library, as_of: int) -> None:
    """Rewrite the library without its free space. `as_of` is its stamp when the scrubbing of the caches began."""
    database = library.database
    used = (
        "SELECT place FROM visits UNION SELECT place FROM touches UNION SELECT coalesce(origin_place, 0) FROM touches"
    )
    with database.writing():
        database.execute(f"DELETE FROM places WHERE key NOT IN ({used})")
    database.compact()
    with database.writing():
        database.set_meta(_LOG_HAS_TRACES, 1)
        if database.meta(_LAST_ERASURE) <= as_of:
            database.set_meta(_TRACES_SINCE, 0)


def empty_log(library: Library, patience_seconds: float) -> None:
    """Old pages stay in the file and its log for as long as another process reads them, so this may have to recur."""
    if library.database.meta(_LOG_HAS_TRACES) and library.database.checkpoint(patience_seconds):
        library.database.write_if_idle("UPDATE meta SET value = 0 WHERE name = ?", _LOG_HAS_TRACES)


def scrub_copies(library: Library) -> None:
    has_traces = bool(library.database.meta(_COPIES_HAVE_TRACES))
    remove_automatic_copies(library.database.file, only_expired=not has_traces)
    if has_traces:
        library.database.write_if_idle("UPDATE meta SET value = 0 WHERE name = ?", _COPIES_HAVE_TRACES)


def has_traces(library: Library) -> bool:
    return bool(traces_since(library) or library.database.meta(_LOG_HAS_TRACES))


def _redact(library: Library, session: Session, redact: Redactor, stamp: int) -> bool:
    database, changed = library.database, False
    for key, turn in turns_with_hunks(library, session).items():
        if (cleaned := clean(turn, redact)) != turn:
            ThreadWriter(library, session.key, turn.subagent, stamp).rewrite(key, cleaned)
            changed = True
    facts: Sequence[str | None] = database.execute(
        "SELECT given_title, branch FROM sessions WHERE key = ?", (session.key,)
    ).fetchone()
    if (redacted := tuple(text and redact(text) for text in facts)) != facts:
        database.execute("UPDATE sessions SET given_title = ?, branch = ? WHERE key = ?", (*redacted, session.key))
        changed = True
    for _, branch, _ in library.places.of_session(session.id):
        if redact(branch) != branch:
            update = "UPDATE OR REPLACE visits SET branch = ? WHERE session = ? AND branch = ?"
            database.execute(update, (redact(branch), session.id, branch))
            changed = True
    return changed


def _note_forgotten(library: Library, forgotten: Forgettings) -> None:
    database = library.database
    database.executemany("INSERT OR IGNORE INTO forgotten_sessions VALUES (?)", zip(forgotten.sessions))
    database.executemany("INSERT OR IGNORE INTO forgotten_turns VALUES (?, ?, ?)", forgotten.turns)
    database.executemany("DELETE FROM visits WHERE session = ?", zip(forgotten.sessions))
    database.executemany("DELETE FROM reminders WHERE recipient = ?", zip(forgotten.sessions))


def _drop_copies(library: Library, session: Session, stamp: int) -> bool:
    turns = [stored.turn for stored in library.turns_changed(session.key, since=0)]
    kept = unforgotten(library, turns, lambda _: bool(session.forked_from))
    if len(kept) == len(turns):
        return False
    family = forks.family_of(library.database, session.key)
    others = f"DELETE FROM turns WHERE session = ? AND id NOT IN {LISTED}"
    library.database.execute(others, (session.key, listed(turn.id for turn in kept)))
    _reset_family(library, family, stamp)
    _note_traces(library, stamp)
    return True


def _reset_family(library: Library, family: set[int], stamp: int) -> None:
    forks.assign_owners(library.database, family, stamp)
    for key in family:
        _reset(library, key, stamp)


def _reset(library: Library, key: int, stamp: int) -> None:
    library.database.execute("DELETE FROM derived WHERE session = ?", (key,))
    library.database.execute("UPDATE sessions SET reset_stamp = ? WHERE key = ?", (stamp, key))
    saving.summarise(library.database, key, stamp)


def _note_traces(library: Library, stamp: int, *, in_copies: bool = True) -> None:
    patterns.discard_surveys(library)
    if in_copies:
        library.database.set_meta(_COPIES_HAVE_TRACES, 1)
    library.database.set_meta(_TRACES_SINCE, traces_since(library) or stamp)
    library.database.set_meta(_LAST_ERASURE, stamp)


def _identity(turn: Turn) -> TurnIdentity:
    return turn.id, turn.time or 0, zlib.crc32(turn.text.encode())
