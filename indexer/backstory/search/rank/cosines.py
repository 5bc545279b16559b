"""Cosines for every passage and every session, from the vectors."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backstory.models.vectors import Vectors
from backstory.search.index.snapshots import Snapshot
from backstory.search.index.vector_store import VectorStore
from backstory.search.query.filters import Mask
from backstory.search.rank.bm25 import Scores

_CHUNK = 512
_PASSAGES_FOR_A_TRUE_MEAN = 100
_ROUNDING = 0.01
"""A sum that is shorter than this is what rounding left of passages that are gone."""


class MeaningScores(Struct, frozen=True):
    """0 for what has no vector."""

    passages: Scores
    distinctive: Scores
    """By passage, with what all the project's passages have in common taken out of both sides."""
    sessions: Scores
    """Indexed by session key: the cosine to the sum of the session's passages."""
    compared: int
    """How many distinct texts were compared."""


class _Part(Struct):
    """One segment's share in the sums."""

    sessions: NDArray[np.int32]
    rows: NDArray[np.intp]
    counted: Mask


class MeaningScorer:
    """Follows the index and the store, at a cost in proportion to what changed in them."""

    def __init__(self, store: VectorStore) -> None:
        self._store = store
        self._state: tuple[object, ...] = ()
        self._sums: Vectors
        self._reset()

    @property
    def has_vectors(self) -> bool:
        return len(self._rows) > 0

    def update(self, snapshot: Snapshot, among: Mask) -> None:
        state = (snapshot, id(among), self._store.epoch, len(self._store))
        if state == self._state:
            return
        self._state = state
        if self._shape != (self._store.epoch, self._store.dimensions):
            self._reset()
        if (new_sessions := snapshot.session_slots - len(self._sums)) > 0:
            self._sums = np.pad(self._sums, ((0, new_sessions), (0, 0)))
        names = [segment.name for segment, _ in snapshot.parts]
        for gone in [self._parts.pop(name) for name in self._parts.keys() - set(names)]:
            self._add(gone, gone.counted, -1)
        for (segment, contents), first in zip(snapshot.parts, snapshot.starts, strict=False):
            self._update_part(segment.name, contents.table, among[first : first + len(contents.table)])
        parts = [self._parts[name] for name in names]
        rows = np.concatenate([np.zeros(0, np.intp), *(np.where(part.counted, part.rows, -1) for part in parts)])
        # Repeated texts share a row, which is then scored once. The last slot is that of passages without one.
        is_used = np.zeros(len(self._store) + 1, np.bool_)
        is_used[rows] = is_used[-1] = True
        self._rows, self._slot_of_passage = np.flatnonzero(is_used[:-1]), (np.cumsum(is_used) - 1)[rows]
        count = np.count_nonzero(rows >= 0)
        self._mean = (self._sums.sum(axis=0, dtype=float) / (count + _PASSAGES_FOR_A_TRUE_MEAN)).astype(np.float32)
        sums = self._sums[: snapshot.session_slots]
        self._lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums))
        self._lengths[self._lengths < _ROUNDING] = np.inf
        self._towards_mean: Scores | None = None

    def score(self, query: Vectors) -> MeaningScores:
        if self._towards_mean is None:
            cosines, self._towards_mean = self._store.similarities(self._rows, np.stack([query, self._mean]))
        else:
            (cosines,) = self._store.similarities(self._rows, query[None])
        # The cosine of (passage - mean) and (query - mean), multiplied out.
        mean_squared, query_towards_mean = self._mean @ self._mean, query @ self._mean
        product = cosines - self._towards_mean - query_towards_mean + mean_squared
        lengths = (1 - 2 * self._towards_mean + mean_squared) * (1 - 2 * query_towards_mean + mean_squared)
        distinctive = product / np.sqrt(lengths.clip(min=1e-6))
        sessions = self._sums[: len(self._lengths)] @ query / self._lengths
        return MeaningScores(self._by_passage(cosines), self._by_passage(distinctive), sessions, len(cosines))

    def _by_passage(self, by_row: Scores) -> Scores:
        scores: Scores = np.append(by_row, np.float32(0))[self._slot_of_passage]
        return scores

    def _update_part(self, name: str, passages: NDArray[np.void], among: Mask) -> None:
        if name not in self._parts:
            self._parts[name] = _Part(passages["session"], np.full(len(among), -1), np.zeros(len(among), np.bool_))
        part, hashes = self._parts[name], passages["text_hash"]
        lacking = np.flatnonzero((part.rows < 0) & (hashes != 0))
        part.rows[lacking] = self._store.find(hashes[lacking])
        counted = among & (part.rows >= 0)
        self._add(part, counted & ~part.counted, 1)
        self._add(part, part.counted & ~counted, -1)
        part.counted = counted

    def _add(self, part: _Part, chosen: Mask, sign: int) -> None:
        passages = np.flatnonzero(chosen)
        for first in range(0, len(passages), _CHUNK):
            chunk = passages[first : first + _CHUNK]
            sessions, membership = np.unique(part.sessions[chunk], return_inverse=True)
            selector = membership == np.arange(len(sessions))[:, None]
            self._sums[sessions] += sign * self._store.sums(part.rows[chunk], selector)

    def _reset(self) -> None:
        self._shape = (self._store.epoch, self._store.dimensions)
        self._parts: dict[str, _Part] = {}
        self._sums = np.zeros((0, self._store.dimensions), np.float32)
        self._rows = np.zeros(0, np.intp)
