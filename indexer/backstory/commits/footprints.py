"""A sample of the lines that each of a session's edits left behind, by which its work is looked for in a checkout."""

import heapq

from msgspec import Struct

from backstory.commits.writings import Writing, bare, unwrapped
from backstory.domain import MAY_HAVE_HAPPENED, Action, Session
from backstory.library.changes import Derived, Input
from backstory.library.fingerprints import fingerprints, line_keys
from backstory.library.library import Library
from backstory.library.shelf import Shelf
from backstory.library.threads import turns_to_read

_SHORTEST, _LONGEST = 14, 140
"""Shorter lines are everywhere."""
_SAMPLE = 24
_REPLACING = (Action.CREATE, Action.OVERWRITE, Action.DELETE)


class Footprint(Struct, frozen=True, array_like=True):
    path: str
    """Canonical and absolute."""
    time: float
    sample: frozenset[int]
    lines: int
    """How many the sample stands for."""


_FOOTPRINTS = Shelf(Derived("footprints", 2, Input.TURNS), list[Footprint])


def footprints_of(library: Library, session: Session) -> list[Footprint]:
    """What the session itself took out again leaves none."""
    return _FOOTPRINTS.get(library, session, lambda: _footprints(library, session))


def hashes_in(text: str) -> set[int]:
    return fingerprints(map(bare, line_keys(text)))


def hashes_unwrapped(text: str) -> set[int]:
    """Also of the lines that a formatter has broken up, which costs several times as much."""
    return fingerprints(joined for joined, _ in unwrapped(line_keys(text)))


def _footprints(library: Library, session: Session) -> list[Footprint]:
    found = []
    removed: dict[str, set[bytes]] = {}
    replaced: set[str] = set()
    for turn in sorted(turns_to_read(library, session), key=lambda turn: turn.time or 0)[::-1]:
        has_happened = turn.call and turn.call.outcome in MAY_HAVE_HAPPENED
        for touch in reversed(turn.call.touches) if turn.call and has_happened else ():
            writing, gone = Writing.of_hunks(touch.hunks), removed.setdefault(touch.path, set())
            left = fingerprints(
                key for key in map(bare, writing.whole_lines(added=True) - gone) if _SHORTEST <= len(key) <= _LONGEST
            )
            if left and touch.path not in replaced:
                sample = frozenset(heapq.nsmallest(_SAMPLE, left))
                found.append(Footprint(touch.path, turn.time or session.started, sample, len(left)))
            gone |= writing.whole_lines(added=False)
            replaced |= {touch.path} if touch.action in _REPLACING else set()
    return found[::-1]
