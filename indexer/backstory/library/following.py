"""Tell which of a scope's sessions have changed since a follower last caught up."""

from msgspec import Struct

from backstory.library.changes import Derived, Input, stamp_column
from backstory.library.library import Library
from backstory.projects.scope import Scope

_NEVER = -1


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
        self._seen = _NEVER
        self._states: dict[int, SessionState] = {}

    def news(self) -> News:
        """The same again, and more, until it is accepted."""
        changes = self._library.changes
        with self._library.reading():
            stamp = changes.latest(self._inputs | Input.PLACES)
            if stamp == self._seen:
                return News({}, set(), stamp, is_first=False)
            may_have_moved = changes.latest(Input.PLACES) > self._seen
            states = self._listed(since=_NEVER if may_have_moved else self._seen)
        changed = {key: state for key, state in states.items() if self._states.get(key) != state}
        gone = self._states.keys() - states.keys() if may_have_moved else set()
        return News(changed, gone, stamp, is_first=self._seen == _NEVER)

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
