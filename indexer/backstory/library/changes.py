"""The one way to follow the library. Whatever is made from it is declared as a `Derived`.

Every change takes the next stamp, and is filed under the inputs that it touches. A `Follower` then tells which
sessions something must be made again for, and `Cached` does the same for what is made of the library as a whole.
"""

from collections.abc import Callable, Iterable
from enum import Flag, auto
from typing import Generic, TypeVar

from msgspec import Struct

from backstory.library.storage.database import Database
from backstory.library.storage.database import Revision as Revision
from backstory.library.storage.rows import LISTED, listed

Value = TypeVar("Value")


class Input(Flag):
    TURNS = auto()
    """With the session's title and other facts."""
    PLACES = auto()
    """Which sessions there are, and where each has worked."""
    MARKS = auto()
    LINKS = auto()


_COLUMNS = {Input.TURNS: "sessions.stamp", Input.MARKS: "marks_stamp", Input.LINKS: "links_stamp"}


class Derived(Struct, frozen=True):
    name: str
    version: int
    """Raise it when the same inputs give another result, and all is made again."""
    inputs: Input
    model: str = ""
    """The identity of the model that it is made with, if it depends on one."""

    @property
    def recipe(self) -> str:
        return f"{self.version} {self.model}".strip()


class Changes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def stamp(self) -> int:
        """Of the last change of any kind."""
        return self._database.stamp()

    def revision(self) -> Revision:
        return self._database.revision()

    def descends_from(self, revision: Revision) -> bool:
        """If not, what was made at that revision was made from another library, or another copy of this one."""
        return self._database.descends_from(revision)

    def latest(self, inputs: Input) -> int:
        """The stamp of the last change to any of these, in any session."""
        query = f"SELECT max(value) FROM meta WHERE name IN {LISTED}"
        return int(self._database.value(query, listed(map(_meta_name, inputs))) or 0)

    def stamp_of(self, session_key: int, inputs: Input) -> int:
        return int(self._database.value(f"SELECT {stamp_column(inputs)} FROM sessions WHERE key = ?", session_key) or 0)

    def sessions_since(self, stamp: int, inputs: Input) -> list[int]:
        """The keys of the sessions in which any of these has changed after the stamp."""
        rows = self._database.execute(f"SELECT key FROM sessions WHERE {stamp_column(inputs)} > ?", (stamp,))
        return [key for (key,) in rows]

    def tag(self, derived: Derived, session_key: int) -> str:
        """For what is kept outside the library. It is current for as long as its tag stays the same."""
        stamp, token = self._database.revision(self.stamp_of(session_key, derived.inputs))
        return f"{token} {derived.recipe} {stamp}"

    def record(self, inputs: Input, session_keys: Iterable[int] = ()) -> int:
        """Returns the change's stamp. Call it within the transaction that makes the change."""
        stamp = self._database.next_stamp()
        for each in inputs:
            self._database.set_meta(_meta_name(each), stamp)
        if keys := list(session_keys):
            stamps = ", ".join(f"{_COLUMNS[each].removeprefix('sessions.')} = ?1" for each in inputs & ~Input.PLACES)
            self._database.execute(f"UPDATE sessions SET {stamps} WHERE key IN {LISTED}", (stamp, listed(keys)))
        return stamp


class Cached(Generic[Value]):
    """A value in memory, which is made again when one of its inputs has changed in any session."""

    def __init__(self, changes: Changes, derived: Derived) -> None:
        self._changes, self._inputs = changes, derived.inputs
        self._made: tuple[int, Value] | None = None

    def get(self, make: Callable[[], Value]) -> Value:
        stamp = self._changes.latest(self._inputs)
        if self._made is None or self._made[0] != stamp:
            self._made = stamp, make()
        return self._made[1]


def stamp_column(inputs: Input) -> str:
    """An SQL expression on `sessions`, for the last change to any of a session's inputs."""
    return f"max(0, {', '.join(column for each, column in _COLUMNS.items() if each in inputs)})"


def _meta_name(input: Input) -> str:
    return f"stamp of {input.name}"
