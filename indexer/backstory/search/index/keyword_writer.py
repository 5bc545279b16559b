"""Bring a scope's keyword index in line with the library. The caller holds the index's lock."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from backstory.library.following import Follower, News, SessionState
from backstory.library.library import Library
from backstory.projects.scope import Scope
from backstory.search.index.segments import KEYWORD_INDEX, SegmentBuilder
from backstory.search.index.snapshots import KeywordIndex, Snapshot

_FULL_SEGMENT = 40_000
_SETTLED_SEGMENT = 8_000
"""A segment of this many passages is never merged again, which bounds the cost of any one commit."""
_MERGE_RATIO = 4


class KeywordWriter:
    def __init__(self, library: Library, scope: Scope, index: KeywordIndex) -> None:
        self._library, self._index = library, index
        self._follower = Follower(library, scope, KEYWORD_INDEX)

    def start_over(self) -> None:
        self._index.store.commit([])
        self._follower.start_over()

    def pending(self) -> int:
        """How many sessions must be indexed or taken out. An index that must be made anew counts as one more."""
        news, indexed = self._news()
        if self._must_start_over(news, indexed):
            return len(news.changed) + 1
        if not (count := sum(indexed.get(key) != state for key, state in news.changed.items())):
            self._follower.accept(news)
        return count

    def update(self) -> Iterator[tuple[int, int]]:
        """Commits in steps, newest sessions first. Yields how many sessions are done, of how many."""
        news, indexed = self._news()
        if self._must_start_over(news, indexed):
            self.start_over()
            news, indexed = self._follower.news(), {}
        outdated = [(key, state) for key, state in news.changed.items() if indexed.get(key) != state]
        batch = _Batch(self._library)
        for done, (key, state) in enumerate(outdated, 1):
            batch.add_session(key, state, indexed.get(key))
            if len(batch.builder) >= _FULL_SEGMENT or done == len(outdated):
                self._commit(batch)
                batch = _Batch(self._library)
            yield done, len(outdated)
        self._follower.accept(news)

    def _news(self) -> tuple[News, dict[int, SessionState]]:
        """Another process may have indexed some of it, or emptied the index."""
        indexed = self._index.snapshot().session_states()
        if not indexed:
            self._follower.start_over()
        return self._follower.news(), indexed

    def _must_start_over(self, news: News, indexed: dict[int, SessionState]) -> bool:
        outsiders = indexed.keys() - news.changed.keys() if news.is_first else indexed.keys() & news.gone
        return bool(outsiders) or not self._index.is_usable

    def _commit(self, batch: "_Batch") -> None:
        snapshot = self._index.snapshot()
        outdated = np.isin(snapshot.turn, batch.replaced_turns) | snapshot.of_sessions(batch.replaced_sessions)
        kept = len(snapshot.parts)
        size = len(batch.builder)
        while kept and (last := snapshot.starts[kept] - snapshot.starts[kept - 1]) < _SETTLED_SEGMENT:
            if last > _MERGE_RATIO * max(size, 8):
                break
            kept, size = kept - 1, size + last
        batch.absorb(snapshot, kept, snapshot.alive & ~outdated)
        segments = [segment for segment, _ in snapshot.parts[:kept]]
        for segment, first, last in zip(segments, snapshot.starts, snapshot.starts[1:], strict=False):
            segment.delete(np.flatnonzero(outdated[first:last]).tolist())
        store = self._index.store
        store.commit([*segments, batch.builder.write(store, self._library.changes.revision())])


class _Batch:
    def __init__(self, library: Library) -> None:
        self._library = library
        self.builder = SegmentBuilder()
        self.replaced_turns: list[int] = []
        self.replaced_sessions: list[int] = []

    def add_session(self, key: int, state: SessionState, indexed: SessionState | None) -> None:
        session = self._library.sessions_by_key([key]).get(key)
        if session is None:
            return
        since = indexed.stamp if indexed and indexed.reset_stamp == state.reset_stamp and session.turn_count else 0
        turns = self._library.turns_changed(key, since)
        if since:
            self.replaced_turns += [turn.key for turn in turns]
        else:
            self.replaced_sessions += [key] if indexed else []
            if session.turn_count:
                self.builder.add_title(session)
        for turn in turns:
            self.builder.add_turn(session, turn)
        self.builder.sessions[key] = state

    def absorb(self, snapshot: Snapshot, first_part: int, alive: NDArray[np.bool_]) -> None:
        """Take in the live passages of the last segments, which the new one replaces."""
        for _, contents in reversed(snapshot.parts[first_part:]):
            self.builder.sessions = contents.sessions | self.builder.sessions
        first = snapshot.starts[first_part]
        keys = np.unique(snapshot.turn[first:][alive[first:]]).tolist()
        sessions = self._library.sessions_by_key(np.unique(snapshot.session[first:]).tolist())
        for key in keys:
            if -key in sessions:
                self.builder.add_title(sessions[-key])
        for turn in self._library.turns_by_key(keys):
            self.builder.add_turn(sessions[turn.session_key], turn)
