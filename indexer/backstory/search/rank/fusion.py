"""Fuse the scores into one per session. `docs/search.md` says how the weights were found."""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backstory.search.index.passages import Field
from backstory.search.index.snapshots import Snapshot
from backstory.search.query.filters import Mask
from backstory.search.rank.bm25 import KeywordScores, Scores
from backstory.search.rank.cosines import MeaningScores

WEIGHTS = {
    "passage keywords": 4.0,
    "session keywords": 3.5,
    "passage meaning": 5.5,
    "request meaning": 4.0,
    "session meaning": 5.0,
}
"""Each signal is on a scale that does not depend on the query, so their sum can be compared between queries."""
TOPICS_WEIGHT = 8.0
"""For what a language model made of a session. Any higher, it outvotes an exact name in the query."""

LIKELY = 0.5
"""A hit of this relevance is more likely right than wrong."""
WEAK = 0.15
"""A hit below this is shown as a weak match."""
_EVEN_ODDS = {(True, True): 11.0, (True, False): 6.5, (False, True): 7.5}
"""The sum at which relevance is `LIKELY`, by whether keywords and vectors took part."""
_SUM_PER_LOG_ODDS = 2.0
_TERMS_OF_A_FULL_PASSAGE = 25

_MATURE_HISTORY = 1600
_NEARNESS_WEIGHT, _UNKNOWN_WORDS_WEIGHT, _LEAST_EVIDENCE = 20, 10, 7
_CLEAR_MARGIN = 4
_LEAST_COVERAGE = 0.3
_SHARE_OF_BEST = 0.55


class Ranking(Struct, frozen=True):
    signals: dict[str, Scores]
    """Each is weighted, and indexed by session key."""
    total: Scores
    even_odds: float
    keywords: KeywordScores | None
    meaning: MeaningScores | None
    passages: Scores
    """Chooses among one session's passages."""

    def relevance(self, session: int) -> float:
        return 1 / (1 + math.exp((self.even_odds - self.total[session]) / _SUM_PER_LOG_ODDS))


def fuse(snapshot: Snapshot, eligible: Mask, keywords: KeywordScores | None, meaning: MeaningScores | None) -> Ranking:
    raw: dict[str, Scores] = {}
    passages = np.zeros(len(snapshot), np.float32)
    if keywords:
        raw["passage keywords"] = best_by_session(snapshot, keywords.passages)
        raw["session keywords"] = keywords.sessions
        passages += keywords.passages / 2
    if meaning:
        raw["passage meaning"] = best_by_session(snapshot, meaning.distinctive, eligible)
        raw["request meaning"] = best_by_session(
            snapshot, meaning.passages, eligible & (snapshot.field <= Field.PROMPT)
        )
        raw["session meaning"] = meaning.sessions
        passages += meaning.passages
    signals = {name: values * np.float32(WEIGHTS[name]) for name, values in raw.items()}
    return Ranking(
        signals,
        np.sum(list(signals.values()), axis=0),
        _EVEN_ODDS[bool(keywords), bool(meaning)],
        keywords,
        meaning,
        passages,
    )


def topic_signal(snapshot: Snapshot, eligible: Mask, ranking: Ranking) -> dict[str, Scores]:
    """It orders hits, and leaves their relevance alone. A session without topics has its requests stand in."""
    is_topic = eligible & (snapshot.field == Field.TOPIC)
    if ranking.meaning is None or not is_topic.any():
        return {}
    topics = best_by_session(snapshot, ranking.meaning.passages, is_topic)
    requests = ranking.signals["request meaning"] / WEIGHTS["request meaning"]
    return {"topics": np.where(topics > 0, topics, requests) * np.float32(TOPICS_WEIGHT)}


def worth_listing(ranking: Ranking, among: Mask) -> Mask:
    """By session key. Something is always nearest, so a query about nothing in the history needs a floor."""
    total, keywords, meaning = ranking.total, ranking.keywords, ranking.meaning
    coverage = keywords.coverage if keywords else np.zeros_like(total)
    best = float(total.max(initial=0, where=among))
    if meaning:
        # In a young history most words occur nowhere yet, so that says less.
        unknown = (keywords.unknown if keywords else 0) * min(0.5 + meaning.compared / _MATURE_HISTORY, 1)
        nearness = float(meaning.passages.max() + meaning.sessions.max())
        is_answered = best + _NEARNESS_WEIGHT * nearness - _UNKNOWN_WORDS_WEIGHT * unknown >= _LEAST_EVIDENCE
        stands_alone = total >= ranking.even_odds - _CLEAR_MARGIN
    else:
        is_answered = bool(coverage.max(initial=0, where=among) >= _LEAST_COVERAGE)
        stands_alone = coverage >= 0.5
    is_close = is_answered & (stands_alone | (total >= _SHARE_OF_BEST * best))
    return np.asarray(among & (is_close | (coverage == 1)))


def best_by_session(snapshot: Snapshot, scores: Scores, among: Mask | None = None) -> Scores:
    """Never below 0."""
    best, runs = np.zeros(snapshot.session_slots, np.float32), snapshot.runs
    np.maximum.at(best, snapshot.session[runs], np.maximum.reduceat(scores if among is None else scores * among, runs))
    return best


def best_passages(snapshot: Snapshot, scores: Scores, among: Mask, sessions: NDArray[np.intp]) -> list[int]:
    """One for each session. Of two that match alike, the one that says more wins, and then the earlier one."""
    passages = np.flatnonzero(among & snapshot.of_sessions(sessions))
    substance = np.minimum(snapshot.length[passages] / _TERMS_OF_A_FULL_PASSAGE, 1) ** 0.15
    ordered = passages[np.lexsort((snapshot.time[passages], -scores[passages] * substance))]
    owners, firsts = np.unique(snapshot.session[ordered], return_index=True)
    return [int(passage) for passage in ordered[firsts[np.searchsorted(owners, sessions)]]]
