"""Vectors of the history's own words, to find what it calls the thing that a query names otherwise."""

import numpy as np

from backstory.models.vectors import Vectors
from backstory.search.analysis import stem
from backstory.search.index.snapshots import Snapshot
from backstory.search.index.vector_store import VectorStore

_MOST_RELATED = 8
_LEAST_SIMILARITY = 0.45
_WEIGHT = 0.8


class Vocabulary:
    def __init__(self) -> None:
        self._source: Snapshot | None = None
        self.words: list[str] = []
        self.hashes = np.zeros(0, np.uint64)
        self._rows = np.zeros(0, np.intp)
        self._found_at: tuple[int, int] | None = None

    def update(self, snapshot: Snapshot) -> None:
        if snapshot is not self._source:
            parts = [contents for _, contents in snapshot.parts]
            hashes = np.frombuffer(b"".join(contents.word_hashes for contents in parts), "<u8")
            words = [word for contents in parts for word in contents.embedded_words]
            self.hashes, firsts = np.unique(hashes, return_index=True)
            self._source, self.words, self._found_at = snapshot, [words[first] for first in firsts.tolist()], None

    def related(self, store: VectorStore, word: Vectors) -> dict[str, float]:
        """Index terms, each weighted by its closeness."""
        if self._found_at != (store.epoch, len(store)):
            self._found_at, self._rows = (store.epoch, len(store)), store.find(self.hashes)
        embedded = np.flatnonzero(self._rows >= 0)
        (closeness,) = store.similarities(self._rows[embedded], word[None])
        close = np.flatnonzero(closeness >= _LEAST_SIMILARITY)
        terms: dict[str, float] = {}
        for number in close[np.argsort(-closeness[close])][: 2 * _MOST_RELATED]:
            terms.setdefault(stem(self.words[embedded[number]]), _WEIGHT * float(closeness[number]))
        return dict(list(terms.items())[:_MOST_RELATED])
