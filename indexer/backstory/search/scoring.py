"""Score every passage and session against a query: BM25 from postings, cosines from vectors."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backstory.search.filters import Mask
from backstory.search.keywords import Snapshot
from backstory.search.passages import Field
from backstory.search.postings import Postings
from backstory.search.spelling import Word
from backstory.search.vectors import Vectors, VectorStore

Scores = NDArray[np.float32]

_K1, _B = 1.2, 0.5
_SESSION_K1, _SESSION_B = 2.0, 0.75
_FIELD_WEIGHTS = np.ones(len(Field), np.float32)
_FIELD_WEIGHTS[[Field.SUBAGENT, Field.EDIT, Field.READ, Field.COMMAND]] = 0.8, 0.6, 0.4, 0.4


class KeywordScores(Struct, frozen=True):
    passages: Scores
    sessions: Scores
    """Indexed by session key, with the whole session as one document."""
    ideal: float
    """What a passage of average length would score if it held each word once."""


class KeywordScorer:
    """BM25 over the eligible passages alone, so that a search of the past knows nothing of what came later."""

    def __init__(self, snapshot: Snapshot, eligible: Mask) -> None:
        self._snapshot, self._eligible = snapshot, eligible
        self._postings: dict[str, Postings] = {}
        self._count = max(int(eligible.sum()), 1)
        lengths = snapshot.length * eligible
        self._weights = _FIELD_WEIGHTS[snapshot.field] * np.where(snapshot.rewound, np.float32(0.7), np.float32(1))
        self._norms = _K1 * (1 - _B + _B * lengths / max(float(lengths.sum()) / self._count, 1))
        totals = np.bincount(snapshot.session, lengths, snapshot.session_slots)
        self._session_count = max(int(np.count_nonzero(totals)), 1)
        average = max(totals.sum() / self._session_count, 1)
        self._session_norms = _SESSION_K1 * (1 - _SESSION_B + _SESSION_B * totals / average)

    def frequency(self, term: str) -> int:
        return len(self._live_postings(term)[0])

    def score(self, words: list[Word]) -> KeywordScores:
        slots = self._snapshot.session_slots
        passages, sessions, ideal = np.zeros(len(self._snapshot), np.float32), np.zeros(slots, np.float32), 0.0
        for word in words:
            holders, counts = self._merged_postings(word)
            rarity = _rarity(len(holders), self._count)
            ideal += rarity
            passages[holders] += rarity * _saturated(counts, self._norms[holders], _K1) * self._weights[holders]
            totals = np.bincount(self._snapshot.session[holders], counts * self._weights[holders], slots)
            session_rarity = _rarity(int(np.count_nonzero(totals)), self._session_count)
            sessions += session_rarity * _saturated(totals, self._session_norms, _SESSION_K1)
        return KeywordScores(passages, sessions, ideal)

    def _merged_postings(self, word: Word) -> tuple[NDArray[np.intp], Scores]:
        counts = np.zeros(len(self._snapshot), np.float32)
        for term, weight in word.terms.items():
            holders, frequencies = self._live_postings(term)
            counts[holders] += frequencies * np.float32(weight)
        merged = np.flatnonzero(counts > 0)
        return merged, counts[merged]

    def _live_postings(self, term: str) -> Postings:
        if term not in self._postings:
            if len(self._postings) > 2000:
                self._postings.clear()
            holders, counts = self._snapshot.postings(term)
            live = self._eligible[holders]
            self._postings[term] = holders[live], counts[live]
        return self._postings[term]


class VectorScorer:
    """Joins a snapshot's passages to their vectors."""

    def __init__(self, snapshot: Snapshot, store: VectorStore) -> None:
        self.state = (snapshot, store.epoch, len(store))
        self._snapshot, self._store = snapshot, store
        rows = store.find(snapshot.text_hash)
        embedded = np.flatnonzero((rows >= 0) & snapshot.alive)
        self.passages = embedded[np.argsort(rows[embedded], kind="stable")]
        self._rows = rows[self.passages]

    def score(self, query: Vectors) -> Scores:
        """By passage; 0 for those without a vector."""
        scores = np.zeros(len(self._snapshot), np.float32)
        scores[self.passages] = self._store.similarities(self._rows, query)
        return scores


def _rarity(holders: int, documents: int) -> float:
    return float(np.log(1 + (documents - holders + 0.5) / (holders + 0.5)))


def _saturated(counts: NDArray[np.number], norms: NDArray[np.floating], k1: float) -> Scores:
    return (counts * (k1 + 1) / (counts + norms)).astype(np.float32)
