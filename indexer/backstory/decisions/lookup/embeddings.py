"""The decisions' vectors, which share the passages' store."""

from collections.abc import Callable
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from backstory.decisions.lookup.register import Register, RegisterEntry
from backstory.domain.decisions import Decision
from backstory.models.embedder import Embedder
from backstory.models.vectors import Vectors
from backstory.search.index.passages import plain_words, text_hash
from backstory.search.index.vector_store import VectorStore

Wanted = tuple[list[str], NDArray[np.uint64]]
"""Texts that should have a vector, with their hashes."""


class Meanings:
    """The vector of one text per decision. `text_of` gives that text, or nothing to leave the decision out."""

    def __init__(self, register: Register, store: VectorStore, text_of: Callable[[Decision], str]) -> None:
        self._register, self._store, self._text_of = register, store, text_of
        self._version = -1
        self._known: dict[RegisterEntry, tuple[str, int]] = {}
        self._entries: list[RegisterEntry] = []
        self._hashes: NDArray[np.uint64] = np.zeros(0, np.uint64)

    def wanted(self) -> Wanted:
        self._follow_register()
        return [self._known[entry][0] for entry in self._entries], self._hashes

    def nearest(
        self, vector: Vectors, count: int, is_wanted: Callable[[RegisterEntry], object] | None = None
    ) -> list[RegisterEntry]:
        self._follow_register()
        self._store.refresh()
        rows = self._store.find(self._hashes)
        embedded = np.flatnonzero(rows >= 0)
        (cosines,) = self._store.similarities(rows[embedded], vector[None])
        return list(islice(filter(is_wanted, (self._entries[each] for each in embedded[np.argsort(-cosines)])), count))

    def cosines(self, vector: Vectors, entries: list[RegisterEntry]) -> dict[RegisterEntry, float]:
        """For those that have a vector."""
        rows = self._rows(entries)
        (cosines,) = self._store.similarities(rows[rows >= 0], vector[None])
        return dict(zip((entries[number] for number in np.flatnonzero(rows >= 0)), cosines.tolist(), strict=True))

    def vector(self, entry: RegisterEntry) -> Vectors | None:
        rows = self._rows([entry])
        return self._store.vectors(rows)[0] if rows[0] >= 0 else None

    def _rows(self, entries: list[RegisterEntry]) -> NDArray[np.intp]:
        self._follow_register()
        self._store.refresh()
        return self._store.find(np.array([self._known[entry][1] for entry in entries], np.uint64))

    def _follow_register(self) -> None:
        if self._version != self._register.version:
            self._version = self._register.version
            self._known = {entry: self._known.get(entry) or self._hashed(entry) for entry in self._register}
            self._entries = [entry for entry, (text, _) in self._known.items() if text]
            self._hashes = np.array([hash for text, hash in self._known.values() if text], np.uint64)

    def _hashed(self, entry: RegisterEntry) -> tuple[str, int]:
        text = self._text_of(entry.finding.decision)
        return text, text_hash(text) if text else 0


def embedded(model: Embedder, text: str) -> Vectors:
    return model.query(plain_words(text))
