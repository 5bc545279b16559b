"""The prose of a search's leading sessions that comes closest to the query, as whole thoughts.

A hit shows one passage, which is often the request and not its answer.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from backstory.domain.decisions import Decision
from backstory.library.library import Library
from backstory.models.vectors import Vectors
from backstory.search.index.passages import PROSE
from backstory.search.index.texts import Passage, load_passages
from backstory.search.query.spelling import Word
from backstory.search.quoting import matched_terms
from backstory.search.rank.bm25 import KeywordScorer
from backstory.search.searcher import Hit, Searcher
from backstory.text.thoughts import thoughts

_PASSAGES_READ = 40


class Quotable(Struct, frozen=True):
    passage: Passage
    heading: str
    coverage: float
    """The share of the query that it holds, with rare words counting for more."""
    coverage_with_heading: float
    cosine: float
    """That of the indexed passage that it is in, or 0 without vectors."""
    relevance: float
    """Of its session."""


class Neighbourhood:
    """`hits` are of one search, and there is at least one. `vector` is that of its query."""

    def __init__(self, library: Library, searcher: Searcher, hits: Sequence[Hit], vector: Vectors | None) -> None:
        snapshot = searcher.index.snapshot()
        scorer, words = KeywordScorer(snapshot, snapshot.alive), list(hits[0].words)
        self._terms, count = hits[0].terms, int(snapshot.alive.sum())
        self._weights = [(word, math.log1p(count / (1 + sum(map(scorer.frequency, word.terms))))) for word in words]
        self._relevance = {hit.passage.session.key: hit.relevance for hit in hits}

        is_prose = snapshot.alive & ~snapshot.rewound & np.isin(snapshot.field, PROSE)
        numbers = np.flatnonzero(is_prose & snapshot.of_sessions(list(self._relevance)))
        cosines = np.zeros(len(numbers), np.float32)
        if vector is not None:
            rows = searcher.store.find(snapshot.text_hash[numbers])
            (cosines[rows >= 0],) = searcher.store.similarities(rows[rows >= 0], vector[None])
        relevances = np.array([self._relevance[key] for key in snapshot.session[numbers].tolist()])
        best = np.argsort(-(scorer.score(words).passages[numbers] + cosines + relevances / 2), kind="stable")
        cosine_of = {int(numbers[place]): float(cosines[place]) for place in best[:_PASSAGES_READ]}
        self._by_turn: dict[tuple[str, str], list[tuple[Passage, float]]] = {}
        for number, passage in load_passages(library, snapshot, list(cosine_of)).items():
            assert passage.turn
            self._by_turn.setdefault((passage.session.id, passage.turn.id), []).append((passage, cosine_of[number]))

    def thoughts(self) -> Iterator[Quotable]:
        for (session, turn_id), ((passage, _), *_) in self._by_turn.items():
            assert passage.turn
            text = passage.turn.text
            for each in thoughts(text):
                if found := self._at(session, turn_id, each.start, each.end, text[each.start : each.end], each.heading):
                    yield found

    def of_decision(self, decision: Decision) -> Quotable | None:
        end = decision.start + len(decision.quote)
        heading = decision.distilled.text if decision.distilled else decision.context
        return self._at(decision.session, decision.turn, decision.start, end, decision.statement, heading)

    def _at(self, session: str, turn: str, start: int, end: int, text: str, heading: str) -> Quotable | None:
        """A stretch of a turn, to be judged by `text`. None unless it is in the neighbourhood."""
        near = self._by_turn.get((session, turn), [])
        shared = [min(end, passage.end) - max(start, passage.start) for passage, _ in near]
        if max(shared, default=0) <= 0:
            return None
        passage, cosine = near[shared.index(max(shared))]
        held = matched_terms(text, self._terms)
        return Quotable(
            replace(passage, start=start, end=end, text=text),
            heading,
            self._coverage(held),
            self._coverage(held | matched_terms(heading, self._terms)),
            cosine,
            self._relevance[passage.session.key],
        )

    def _coverage(self, held: frozenset[str]) -> float:
        covered = sum(weight for word, weight in self._weights if _is_among(word, held))
        return covered / (sum(weight for _, weight in self._weights) or 1)


def _is_among(word: Word, terms: frozenset[str]) -> bool:
    return not (terms.isdisjoint(word.terms) and terms.isdisjoint(word.related))
