"""Answer queries for one scope."""

from collections.abc import Collection

import numpy as np
from msgspec import Struct

from backstory.config import Config
from backstory.library.library import Library
from backstory.projects import Scope
from backstory.search.embedder import Embedder, model_identity
from backstory.search.filters import eligible
from backstory.search.keywords import KeywordIndex
from backstory.search.passages import Field
from backstory.search.query import Query
from backstory.search.scoring import KeywordScorer, VectorScorer
from backstory.search.spelling import query_words
from backstory.search.texts import Passage, load_passages
from backstory.search.vectors import VectorStore


class Hit(Struct, frozen=True):
    passage: Passage
    """Its turn is never None."""
    relevance: float
    """From 0 to 1, and comparable between queries."""
    terms: frozenset[str] = frozenset()
    signals: dict[str, float] = {}


class Searcher:
    def __init__(self, config: Config, scope: Scope, library: Library) -> None:
        self._library = library
        self.index = KeywordIndex(config.folders.indexes / scope.name, library)
        self.store = VectorStore(config.folders, model_identity(config))
        self._health = (False, 0)
        self.embedder: Embedder | None = None
        """Set it once the model is loaded. Until then searches use keywords alone."""

    def lost_files(self) -> bool:
        """Whether an index that was in use has been removed or damaged since the last call."""
        self.index.snapshot()
        self.store.refresh()
        before, self._health = self._health, (self.index.is_usable, self.store.epoch)
        return before[0] > self._health[0] or before[1] != self._health[1]

    def search(self, query: Query, limit: int, fields: Collection[Field] = tuple(Field)) -> list[Hit]:
        """One hit per session, best first, each with its best passage among `fields`."""
        snapshot = self.index.snapshot()
        mask = eligible(self._library, snapshot, query)
        scorer = KeywordScorer(snapshot, mask)
        words = query_words(query.text, lambda: snapshot.words, scorer.frequency)
        keywords = scorer.score(words)
        scores = keywords.passages / max(keywords.ideal, 1)
        self.store.refresh()
        if self.embedder and len(self.store) and query.text:
            scores = scores * 0.5 + VectorScorer(snapshot, self.store).score(self.embedder.query(query.text))
        if not query.text:
            scores = snapshot.time / 2.0**32
        shown = mask & np.isin(snapshot.field, list(fields)) & (snapshot.field != Field.TITLE) & (scores > 0.1)
        order = np.flatnonzero(shown)[np.argsort(-scores[shown], kind="stable")]
        best = order[np.sort(np.unique(snapshot.session[order], return_index=True)[1])][:limit]
        terms = frozenset(term for word in words for term in word.terms)
        found = load_passages(self._library, snapshot, best.tolist())
        return [Hit(passage, min(float(scores[number]), 1), terms) for number, passage in found.items()]
