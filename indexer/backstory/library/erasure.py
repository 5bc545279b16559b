"""Take text out of the library for good: forgotten sessions, and what a new redaction pattern matches.

Each erasure leaves a note that traces remain, in free pages and in the caches, until they are scrubbed.
"""

import hashlib
import zlib
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from backstory.library import forks, saving
from backstory.library.cleaning import clean
from backstory.library.library import Library
from backstory.library.rows import LISTED, detail_of, listed
from backstory.library.touches import save_touches
from backstory.library.whole import whole_turns
from backstory.model import Session, Turn
from backstory.redaction import rules
from backstory.redaction.redactor import Redactor
from backstory.sources.reader import Reading

_LOG_HAS_TRACES = "log has traces"
_COPIES = f"session IN {LISTED} AND inherited AND id IN {LISTED}"
_TRACES_SINCE, _LAST_ERASURE, _PATTERNS_APPLIED = "traces since", "last erasure", "patterns applied"


def forget(library: Library, sessions: Iterable[Session], *, keep_shared: bool = False) -> None:
    """The copies that forks hold go too, unless `keep_shared` leaves them to the forks."""
    database = library.database
    with database.writing():
        stamp = database.next_stamp()
        for session in sessions:
            kin = forks.family_of(database, session.key) - {session.key}
            turns = [] if keep_shared else library.turns(session)
            database.execute("INSERT OR IGNORE INTO forgotten_sessions VALUES (?)", (session.id,))
            database.executemany("INSERT OR IGNORE INTO forgotten_turns VALUES (?, ?, ?)", map(_identity, turns))
            database.execute("DELETE FROM sessions WHERE key = ?", (session.key,))
            database.execute("DELETE FROM visits WHERE session = ?", (session.id,))
            database.execute("DELETE FROM reminders WHERE recipient = ?", (session.id,))
            database.execute(f"DELETE FROM turns WHERE {_COPIES}", (listed(kin), listed(turn.id for turn in turns)))
            forks.assign_owners(database, kin, stamp)
            for key in kin:
                _reset(library, key, stamp)
        _note_traces(library, stamp)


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
    if not library.database.value("SELECT 1 FROM forgotten_turns"):
        return reading
    query = f"SELECT id, time, checksum FROM forgotten_turns WHERE id IN {LISTED}"
    forgotten = library.database.execute(query, (listed(turn.id for turn in reading.turns),)).fetchall()
    by_time, by_text = {(id, time) for id, time, _ in forgotten}, {(id, checksum) for id, _, checksum in forgotten}

    def is_copy(turn: Turn) -> bool:
        id, time, checksum = _identity(turn)
        # A fork that names its origin may have given its copies new times.
        return bool(
            (time and (id, time) in by_time) or ((reading.forked_from or not time) and (id, checksum) in by_text)
        )

    return replace(reading, turns=tuple(turn for turn in reading.turns if not is_copy(turn)))


def apply_new_patterns(library: Library, redact: Redactor) -> None:
    """Redact what is stored again, if there is a pattern that it has not met."""
    database, wanted = library.database, _fingerprints(library, redact)
    if wanted <= _applied(library):
        return
    with database.writing():
        stamp = database.next_stamp()
        changed = [session.key for session in library.every_session() if _redact(library, session, redact, stamp)]
        for key in changed:
            _reset(library, key, stamp)
        if changed:
            _note_traces(library, stamp)
        database.set_meta(_PATTERNS_APPLIED, " ".join(wanted))


def note_patterns_used(library: Library, redact: Redactor) -> None:
    """Call it when saving, since this process may know fewer patterns than the last one did."""
    applied = _applied(library)
    if (common := applied & _fingerprints(library, redact)) != applied:
        library.database.set_meta(_PATTERNS_APPLIED, " ".join(common))


def traces_since(library: Library) -> int:
    """The stamp of the oldest erasure that has not been scrubbed, or 0."""
    return int(library.database.meta(_TRACES_SINCE) or 0)


def scrub_file(library: Library, as_of: int) -> None:
    """Rewrite the library without its free space. `as_of` is its stamp when the scrubbing of the caches began."""
    database = library.database
    used = (
        "SELECT place FROM visits UNION SELECT place FROM touches UNION SELECT coalesce(origin_place, 0) FROM touches"
    )
    database.execute(f"DELETE FROM places WHERE key NOT IN ({used})")
    database.execute("VACUUM")
    with database.writing():
        database.set_meta(_LOG_HAS_TRACES, 1)
        if database.meta(_LAST_ERASURE) <= as_of:
            database.set_meta(_TRACES_SINCE, 0)


def empty_log(library: Library, patience_seconds: float) -> None:
    """Old pages stay in the file and its log for as long as another process reads them, so this may have to recur."""
    if library.database.meta(_LOG_HAS_TRACES):
        with library.database.patience(patience_seconds):
            is_held_up = library.database.value("PRAGMA wal_checkpoint(TRUNCATE)")
        if not is_held_up:
            library.database.write_if_idle("UPDATE meta SET value = 0 WHERE name = ?", _LOG_HAS_TRACES)


def has_traces(library: Library) -> bool:
    return bool(traces_since(library) or library.database.meta(_LOG_HAS_TRACES))


def _redact(library: Library, session: Session, redact: Redactor, stamp: int) -> bool:
    database, changed = library.database, False
    for key, turn in whole_turns(library, session).items():
        if (cleaned := clean(turn, redact)) != turn:
            content = (cleaned.text, detail_of(cleaned), saving.digest(cleaned), stamp)
            database.execute(
                "UPDATE turns SET (text, detail, digest, stamp) = (?, ?, ?, ?) WHERE key = ?", (*content, key)
            )
            database.execute("DELETE FROM touches WHERE turn = ?", (key,))
            save_touches(library, key, cleaned)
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


def _reset(library: Library, key: int, stamp: int) -> None:
    library.database.execute("DELETE FROM derived WHERE session = ?", (key,))
    library.database.execute("UPDATE sessions SET reset_stamp = ? WHERE key = ?", (stamp, key))
    saving.summarise(library.database, key, stamp)


def _note_traces(library: Library, stamp: int) -> None:
    library.database.set_meta(_TRACES_SINCE, traces_since(library) or stamp)
    library.database.set_meta(_LAST_ERASURE, stamp)


def _identity(turn: Turn) -> tuple[str, float, int]:
    return turn.id, turn.time or 0, zlib.crc32(turn.text.encode())


def _applied(library: Library) -> set[str]:
    return set(str(library.database.meta(_PATTERNS_APPLIED) or "").split())


def _fingerprints(library: Library, redact: Redactor) -> set[str]:
    """A pattern may spell out the very secret, so it is not stored."""
    patterns = (f"\0built-in {rules.VERSION}", *redact.user_patterns)
    return {hashlib.sha256(f"{library.identity}{pattern}".encode()).hexdigest()[:16] for pattern in patterns}
