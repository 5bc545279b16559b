"""Keep what is derived from each session in the library, for every process to share. It may be emptied at any time."""

from collections.abc import Callable, Collection
from typing import Any, Generic, TypeVar

import msgspec

from backstory.domain import Session
from backstory.library.changes import Derived, stamp_column
from backstory.library.library import Library
from backstory.library.storage.rows import LISTED, SESSION_COLUMNS, listed, session_from
from backstory.projects.scope import Scope

Value = TypeVar("Value")


class Shelf(Generic[Value]):
    def __init__(self, derived: Derived, shape: type[Value]) -> None:
        self.derived, self._decode = derived, msgspec.json.Decoder(shape).decode
        self._stamp = stamp_column(derived.inputs)
        self._put = (
            "INSERT OR REPLACE INTO derived SELECT key, ?1, ?2, ?5, ?3 FROM sessions"
            f" WHERE key = ?4 AND {self._stamp} = ?5"
        )

    def get(self, library: Library, session: Session, make: Callable[[], Value]) -> Value:
        """What `make` returns is kept, unless that would mean a wait."""
        stamp = library.changes.stamp_of(session.key, self.derived.inputs)
        kept = self.last(library, [session.key]).get(session.key)
        if kept and kept[0] == stamp:
            return kept[1]
        value = make()
        library.database.write_if_idle(self._put, *self._row(session, stamp, value))
        return value

    def put(self, library: Library, session: Session, stamp: int, value: Value) -> None:
        """`stamp` is that of the session's inputs before they were read. If it is another by now, nothing is kept."""
        with library.writing():
            library.database.execute(self._put, self._row(session, stamp, value))

    def last(self, library: Library, keys: Collection[int]) -> dict[int, tuple[int, Value]]:
        """By session key, what was kept last, with the stamp that it was made at. It may be outdated."""
        rows = self._kept(library, "session, stamp, body", keys)
        return {key: (stamp, self._decode(body)) for key, stamp, body in rows}

    def stamps(self, library: Library, keys: Collection[int]) -> dict[int, int]:
        return dict(self._kept(library, "session, stamp", keys))

    def outdated(self, library: Library, scope: Scope) -> list[tuple[Session, int]]:
        """Newest first, each with the stamp to `put` it at."""
        condition, parameters = library.places.membership(scope)
        rows = library.database.execute(
            f"""SELECT {self._stamp}, {SESSION_COLUMNS} FROM sessions WHERE NOT EXISTS (
                SELECT 1 FROM derived WHERE name = ? AND session = key AND version = ? AND derived.stamp = {self._stamp}
            ) AND {condition} ORDER BY updated DESC""",
            (self.derived.name, self.derived.recipe, *parameters),
        )
        return [(session_from(row[1:]), row[0]) for row in rows]

    def _kept(self, library: Library, columns: str, keys: Collection[int]) -> list[Any]:
        query = f"SELECT {columns} FROM derived WHERE name = ? AND version = ? AND session IN {LISTED}"
        return library.database.execute(query, (self.derived.name, self.derived.recipe, listed(keys))).fetchall()

    def _row(self, session: Session, stamp: int, value: Value) -> tuple[object, ...]:
        return self.derived.name, self.derived.recipe, msgspec.json.encode(value), session.key, stamp
