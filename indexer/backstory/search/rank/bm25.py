"""BM25 for every passage and every session, from the postings."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backstory.search.index.passages import PROSE, Field
from backstory.search.index.postings import Postings
from backstory.search.index.snapshots import Snapshot
from backstory.search.query.filters import Mask
from backstory.search.query.spelling import Word

Scores = NDArray[np.float32]

_K1, _B = 1.2, 0.5
_SESSION_K1, _SESSION_B = 2.0, 0.75
_FIELD_WEIGHTS = np.ones(len(Field), np.float32)
_FIELD_WEIGHTS[[Field.SUBAGENT, Field.EDIT, Field.READ, Field.COMMAND]] = 0.8, 0.6, 0.4, 0.4
_FIELD_WEIGHTS[[Field.RUN, Field.ERROR]] = 0.4
_IS_PROSE = np.isin(np.arange(len(Field)), PROSE)


class KeywordScores(Struct, frozen=True):
    """Scaled so that 1 is what a text of average length scores by holding each of the query's words once."""

    passages: Scores
    sessions: Scores
    """Indexed by session key, with the whole session as one document."""
    coverage: Scores
    """By session key, the share of the query's words that it holds."""
    unknown: float
    """The share of the query's words that occur nowhere."""


class KeywordScorer:
    """BM25 over the eligible passages alone, so that a search of the past knows nothing of what came later."""

    def __init__(self, snapshot: Snapshot, eligible: Mask) -> None:
        self._snapshot, self.eligible = snapshot, eligible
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

    def is_spoken(self, term: str) -> bool:
        """Whether it is in a title, or in the prose of several sessions, or of the only one."""
        holders = self._live_postings(term)[0]
        fields = self._snapshot.field[holders]
        sessions = self._snapshot.session[holders[_IS_PROSE[fields]]]
        is_common = len(sessions) > 0 and (self._session_count == 1 or (sessions != sessions[0]).any())
        return bool(is_common or (fields == Field.TITLE).any())

    def rarity(self, term: str) -> float:
        holders = np.count_nonzero(np.bincount(self._snapshot.session[self._live_postings(term)[0]]))
        return min(_rarity(int(holders), self._session_count) / _rarity(1, self._session_count), 1)

    def score(self, words: list[Word]) -> KeywordScores:
        passages = np.zeros(len(self._snapshot), np.float32)
        sessions = np.zeros(self._snapshot.session_slots, np.float32)
        coverage, ideal = np.zeros_like(sessions), np.zeros(2)
        for word in words:
            matches = [self._match(word.terms), *(self._match({term: 1}, like) for term, like in word.related.items())]
            ideal += matches[0].rarities
            coverage += matches[0].sessions > 0
            if len(matches) == 1:
                passages[matches[0].holders] += matches[0].passages
            else:
                best = np.zeros_like(passages)
                for match in matches:
                    best[match.holders] = np.maximum(best[match.holders], match.passages)
                passages += best
            sessions += np.max([match.sessions for match in matches], axis=0)
        passage_ideal, session_ideal = ideal.clip(min=1e-9).tolist()
        count = max(len(words), 1)
        unknown = sum(not word.terms for word in words) / count
        return KeywordScores(passages / passage_ideal, sessions / session_ideal, coverage / np.float32(count), unknown)

    def _match(self, terms: dict[str, float], boost: float = 1) -> "_Match":
        """The terms count as one."""
        holders, counts = self._merged_postings(terms)
        weights = self._weights[holders]
        totals = np.bincount(self._snapshot.session[holders], counts * weights, self._snapshot.session_slots)
        rarities = _rarity(len(holders), self._count), _rarity(int(np.count_nonzero(totals)), self._session_count)
        passages = boost * rarities[0] * _saturated(counts, self._norms[holders], _K1) * weights
        sessions = boost * rarities[1] * _saturated(totals, self._session_norms, _SESSION_K1)
        return _Match(holders, passages, sessions, rarities)

    def _merged_postings(self, terms: dict[str, float]) -> tuple[NDArray[np.integer], Scores]:
        lists = [(*self._live_postings(term), np.float32(weight)) for term, weight in terms.items()]
        if len(lists) == 1:
            return lists[0][0], lists[0][1] * lists[0][2]
        counts = np.zeros(len(self._snapshot), np.float32)
        for holders, frequencies, weight in lists:
            counts[holders] += frequencies * weight
        merged = np.flatnonzero(counts > 0)
        return merged, counts[merged]

    def _live_postings(self, term: str) -> Postings:
        holders, counts = self._snapshot.postings(term)
        live = self.eligible.take(holders)
        return (holders, counts) if live.all() else (holders[live], counts[live])


class _Match(Struct, frozen=True):
    holders: NDArray[np.integer]
    passages: Scores
    sessions: Scores
    rarities: tuple[float, float]


def _rarity(holders: int, documents: int) -> float:
    """A word that occurs nowhere counts as one that occurs once: in a young history it would outweigh all others."""
    holders = max(holders, 1)
    return float(np.log(1 + (documents - holders + 0.5) / (holders + 0.5)))


def _saturated(counts: NDArray[np.number], norms: NDArray[np.floating], k1: float) -> Scores:
    return (counts * (k1 + 1) / (counts + norms)).astype(np.float32)
