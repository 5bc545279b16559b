"""Tell which of a scope's sessions have changed since a follower last caught up."""

from msgspec import Struct

from backstory.library.changes import Derived, Input, stamp_column
from backstory.library.library import Library
from backstory.projects.scope import Scope


class SessionState(Struct, frozen=True, array_like=True):
    stamp: int
    """Of the last change to the inputs that are followed."""
    reset_stamp: int
    """Of the last change that outdated all of its passages at once."""


class News(Struct, frozen=True):
    changed: dict[int, SessionState]
    """By session key, newest first. The first news holds every session."""
    gone: set[int]
    stamp: int
    is_first: bool

    def __bool__(self) -> bool:
        return bool(self.changed or self.gone)


class Follower:
    """Catching up costs in proportion to what changed, unless sessions may have joined or left the scope."""

    def __init__(self, library: Library, scope: Scope, derived: Derived) -> None:
        self._library, self._scope, self._inputs = library, scope, derived.inputs
        self.start_over()

    def start_over(self) -> None:
        self._seen: int | None = None
        self._states: dict[int, SessionState] = {}

    def news(self) -> News:
        """The same again, and more, until it is accepted."""
        changes = self._library.changes
        with self._library.reading():
            stamp = changes.latest(self._inputs | Input.PLACES)
            if stamp == self._seen:
                return News({}, set(), stamp, is_first=False)
            if self._seen is not None and changes.latest(Input.PLACES) <= self._seen:
                return News(self._listed(since=self._seen), set(), stamp, is_first=False)
            states = self._listed(since=-1)
        changed = {key: state for key, state in states.items() if self._states.get(key) != state}
        return News(changed, self._states.keys() - states.keys(), stamp, is_first=self._seen is None)

    def accept(self, news: News) -> None:
        self._seen = news.stamp
        self._states |= news.changed
        for key in news.gone:
            self._states.pop(key, None)

    def _listed(self, since: int) -> dict[int, SessionState]:
        condition, parameters = self._library.places.membership(self._scope)
        stamp = stamp_column(self._inputs)
        rows = self._library.database.execute(
            f"SELECT key, {stamp}, reset_stamp FROM sessions WHERE {stamp} > ? AND {condition} ORDER BY updated DESC",
            (since, *parameters),
        )
        return {key: SessionState(*state) for key, *state in rows}
