"""Read sessions and turns."""

import posixpath
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import RETIRED, Kind, Session, Turn
from backstory.errors import BackstoryError
from backstory.library.changes import Changes
from backstory.library.forks import family_of
from backstory.library.places import Places
from backstory.library.storage.database import Database
from backstory.library.storage.inventory import Inventory, listed_revision, take_inventory
from backstory.library.storage.rows import (
    EARLIER_WORDING,
    LISTED,
    SESSION_COLUMNS,
    TURN_COLUMNS,
    listed,
    session_from,
    turn_from,
)
from backstory.projects.scope import Scope
from backstory.text.plain import one_line

Item = TypeVar("Item")


class UnknownSessionError(BackstoryError):
    pass


class StoredTurn(Struct, frozen=True):
    key: int
    session_key: int
    turn: Turn
    inherited: bool
    """True also of a retired turn: the session does not show it."""


class Library:
    def __init__(self, file: Path) -> None:
        self.database = Database(file)
        """For the modules of this package alone."""
        self.reading, self.writing, self.patience = self.database.reading, self.database.writing, self.database.patience
        self.changes = Changes(self.database)
        self.identity: str = self.database.meta("identity")
        self.places = Places(self.database, self.changes)

    def close(self) -> None:
        self.database.close()

    def inventory(self) -> Inventory:
        return take_inventory(self.database)

    def has_written(self) -> bool:
        return self.database.has_written

    def never_wait(self) -> None:
        """From now on a write fails at once, with `BusyError`, while another process is writing."""
        self.database.write_patience = 0

    def before_each_query(self, pause: Callable[[], None]) -> None:
        self.database.trace(lambda _: pause())

    def copy_to(self, target: Path) -> None:
        self.database.copy_to(target)

    def is_current(self) -> bool:
        """False once the file has been removed or replaced."""
        listed = listed_revision(self.database.file)
        return self.database.is_current() and (listed is None or self.database.descends_from(listed))

    def sessions(self, scope: Scope, limit: int | None = None, offset: int = 0) -> list[Session]:
        """Newest first."""
        condition, parameters = self.places.membership(scope)
        rows = self.database.execute(
            f"SELECT {SESSION_COLUMNS} FROM sessions WHERE turn_count > 0 AND {condition}"
            " ORDER BY updated DESC, id LIMIT ? OFFSET ?",
            (*parameters, -1 if limit is None else limit, offset),
        )
        return [session_from(row) for row in rows]

    def every_session(self) -> list[Session]:
        """Of all projects, excluded ones too."""
        return [session_from(row) for row in self.database.execute(f"SELECT {SESSION_COLUMNS} FROM sessions")]

    def unchanged_since(self, stamp: int) -> dict[int, str]:
        """The keys and ids of the sessions that have lost no text since then."""
        return dict(self.database.execute("SELECT key, id FROM sessions WHERE reset_stamp < ?", (stamp,)))

    def hidden_sessions(self, scope: Scope) -> list[int]:
        """The keys of those that worked in an excluded folder."""
        query = (
            f"SELECT key FROM sessions WHERE id IN (SELECT session FROM visits WHERE worked_in AND place IN {LISTED})"
        )
        excluded = self.places.excluded(scope)
        return [key for (key,) in self.database.execute(query, (listed(excluded),))] if excluded else []

    def session_counts(self, scope: Scope) -> dict[str, int]:
        """By agent."""
        condition, parameters = self.places.membership(scope)
        query = f"SELECT agent, count(*) FROM sessions WHERE turn_count > 0 AND {condition} GROUP BY agent"
        return dict(self.database.execute(query, parameters))

    def sessions_by_key(self, keys: Iterable[int]) -> dict[int, Session]:
        rows = self.database.execute(f"SELECT {SESSION_COLUMNS} FROM sessions WHERE key IN {LISTED}", (listed(keys),))
        return {session.key: session for session in map(session_from, rows)}

    def session(self, id: str) -> Session | None:
        row = self.database.execute(f"SELECT {SESSION_COLUMNS} FROM sessions WHERE id = ?", (id,)).fetchone()
        return session_from(row) if row else None

    def session_by_prefix(self, prefix: str, scope: Scope) -> Session:
        """A whole id is a request for that session, wherever it belongs; a prefix looks only within the scope."""
        if (session := self.session(one_line(prefix))) and not self.is_excluded(session, scope):
            return session
        condition, parameters = self.places.membership(scope, guests=True)
        rows = self.database.execute(
            f"SELECT {SESSION_COLUMNS} FROM sessions WHERE instr(id, ?) = 1 AND turn_count > 0 AND {condition}"
            " ORDER BY updated DESC",
            (one_line(prefix) or " ", *parameters),
        )
        found = [session_from(row) for row in rows]
        if len(found) == 1:
            return found[0]
        if not found:
            raise UnknownSessionError(f"No session of this workspace has an id that starts with {prefix!r}.")
        raise UnknownSessionError(f"{prefix!r} could be any of: {', '.join(session.id for session in found[:5])}")

    def is_excluded(self, session: Session, scope: Scope) -> bool:
        return any(worked_in and scope.excludes(place) for place, _, worked_in in self.places.of_session(session.id))

    def project_name(self, session: Session, scope: Scope) -> str:
        if len(scope.projects) == 1:
            return posixpath.basename(scope.projects[0].root)
        place = scope.after_moves(self.places.locate(session.directory))
        return posixpath.basename(place.repository or place.path) if session.directory else ""

    def checkout_of(self, session: Session) -> str:
        """The one that it began in, or else its directory."""
        visited = (place for place, _, _ in self.places.of_session(session.id) if place.path == session.directory)
        return next((place.checkout for place in visited), "") or session.directory

    def turns(self, session: Session) -> list[Turn]:
        """The session's own turns in reading order: each subagent's thread stands whole where it began."""
        rows = self.database.execute(
            f"SELECT {TURN_COLUMNS} FROM turns WHERE session = ? AND NOT inherited ORDER BY subagent, position",
            (session.key,),
        )
        return _in_reading_order([(turn, turn.subagent, turn.time) for turn in map(turn_from, rows)], session)

    def turn_ids(self, session: Session) -> list[str]:
        """Of `turns`, at a fraction of the cost."""
        return self._column_in_reading_order("id", session)

    def number_of(self, session: Session, turn_id: str) -> int | None:
        """Its place among `turn_ids`, from the indexes alone."""
        key = self.database.value("SELECT key FROM turns WHERE session = ? AND id = ?", session.key, turn_id)
        keys = self._column_in_reading_order("key", session)
        return keys.index(key) if key in keys else None

    def active_days(self, session: Session) -> list[float]:
        """The time of its last turn on each local day, latest first."""
        query = """SELECT max(time) AS last FROM turns WHERE session = ? AND NOT inherited AND time
            GROUP BY date(time, 'unixepoch', 'localtime') ORDER BY last DESC"""
        return [time for (time,) in self.database.execute(query, (session.key,))] or [session.updated]

    def find_turn(self, session_id: str, turn_id: str) -> tuple[Session, Turn] | None:
        """Resolve a citation. A turn that a fork inherited is found in the session that owns it.

        One that a better reader gave another id is found under that id.
        """
        query = f"SELECT inherited, {TURN_COLUMNS} FROM turns WHERE session = ? AND id = ?"
        session = self.session(session_id)
        row = self.database.execute(query, (session.key, turn_id)).fetchone() if session else None
        if session is None or row is None:
            return None
        if (turn := turn_from(row[1:])).is_retired:
            return self.find_turn(session_id, twin) if (twin := self._twin_of(session, turn)) else (session, turn)
        if row[0]:
            owners = f"SELECT session FROM turns WHERE session IN {LISTED} AND id = ? AND NOT inherited"
            owner = self.database.value(owners, listed(family_of(self.database, session.key)), turn_id)
            session = self.sessions_by_key([owner]).get(owner, session)
        return session, turn

    def wordings_of(self, session: Session, turn: Turn) -> list[Turn]:
        """The turn, and then as it read before corrections took words out of it."""
        query = f"SELECT {TURN_COLUMNS} FROM turns WHERE session = ?1 AND id > ?2 AND id < ?2 || '~'"
        rows = self.database.execute(query, (session.key, f"{turn.id}{EARLIER_WORDING}"))
        return [turn, *(replace(turn_from(row), id=turn.id) for row in rows)]

    def place_of(self, session: Session, turn: Turn) -> str | None:
        """The id of the turn at which a transcript shows it: its own or, if it is left out, the nearest in time."""
        if not (turn.is_retired or turn.imported):
            return turn.id
        query = "SELECT id FROM turns WHERE session = ? AND NOT inherited AND time ORDER BY id != ?, abs(time - ?), key"
        return self.database.value(f"{query} LIMIT 1", session.key, turn.id, turn.time) if turn.time else None

    def outline(self, session: Session) -> list[tuple[str, Kind, str]]:
        """The id, kind and subagent of each turn, inherited ones included, with the main thread first."""
        query = "SELECT id, kind, subagent FROM turns WHERE session = ? ORDER BY subagent, position"
        return [(id, Kind(kind), subagent) for id, kind, subagent in self.database.execute(query, (session.key,))]

    def turns_by_key(self, keys: Collection[int]) -> list[StoredTurn]:
        return self._stored_turns(f"key IN {LISTED}", listed(keys))

    def turns_changed(self, session_key: int, since: int) -> list[StoredTurn]:
        changed = "key IN (SELECT key FROM turns WHERE session = ? AND stamp > ?)"
        return self._stored_turns(changed, session_key, since)

    def family(self, session: Session) -> dict[int, Session]:
        """By key, the session with its forks, its original, and theirs."""
        return self.sessions_by_key(family_of(self.database, session.key))

    def _twin_of(self, session: Session, retired: Turn) -> str | None:
        twin: str | None = self.database.value(
            "SELECT id FROM turns WHERE session = ? AND subagent != ? AND (role, kind, text) = (?, ?, ?)"
            " ORDER BY abs(time - ?), key LIMIT 1",
            *(session.key, RETIRED, retired.role.value, retired.kind.value, retired.text, retired.time),
        )
        return twin

    def _stored_turns(self, condition: str, *parameters: object) -> list[StoredTurn]:
        query = f"SELECT key, session, inherited, {TURN_COLUMNS} FROM turns WHERE {condition} ORDER BY key"
        rows = self.database.execute(query, parameters)
        return [StoredTurn(row[0], row[1], turn_from(row[3:]), bool(row[2])) for row in rows]

    def _column_in_reading_order(self, column: str, session: Session) -> list[Any]:
        query = f"""SELECT {column}, subagent, time FROM turns WHERE session = ? AND NOT inherited
            ORDER BY subagent, position"""
        return _in_reading_order(self.database.execute(query, (session.key,)).fetchall(), session)


def _in_reading_order(turns: list[tuple[Item, str, float | None]], session: Session) -> list[Item]:
    """Each comes with its subagent and its time."""
    threads: dict[str, list[tuple[Item, float | None]]] = {}
    for turn, subagent, time in turns:
        threads.setdefault(subagent, []).append((turn, time))
    main = threads.pop("", [])
    waiting = sorted(threads.values(), key=lambda thread: thread[0][1] or session.updated, reverse=True)
    ordered = []
    for turn, time in main:
        while waiting and (waiting[-1][0][1] or session.updated) < (time or 0):
            ordered += waiting.pop()
        ordered.append((turn, time))
    return [turn for thread in (ordered, *reversed(waiting)) for turn, _ in thread]
