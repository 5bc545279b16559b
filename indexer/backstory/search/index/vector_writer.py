"""Embed the texts that have no vector yet."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backstory.library.library import Library
from backstory.models.embedder import Embedder
from backstory.search.index.passages import embedding_text, text_hash, text_hashes
from backstory.search.index.segments import Contents
from backstory.search.index.snapshots import Snapshot
from backstory.search.index.texts import load_passages
from backstory.search.index.vector_store import VectorStore

_SLICE = 48


class Missing(Struct, frozen=True):
    hashes: NDArray[np.uint64]
    texts: Callable[[NDArray[np.intp]], Iterable[str]]
    """Fetches the texts at some positions of `hashes`."""


class Backlog:
    """What a keyword index holds that has no vector. A segment that was once complete is not looked at again."""

    def __init__(self, library: Library, store: VectorStore) -> None:
        self._library, self._store = library, store
        self._complete: set[str] = set()
        self._epoch = store.epoch

    def missing(self, snapshot: Snapshot) -> list[Missing]:
        """Passages, newest first, and then words."""
        store = self._store
        store.refresh()
        self._complete &= {segment.name for segment, _ in snapshot.parts} if store.epoch == self._epoch else set()
        self._epoch = store.epoch
        numbers, words = [np.zeros(0, np.intp)], set[str]()
        for first, (segment, contents) in zip(snapshot.starts, snapshot.parts, strict=False):
            if segment.name not in self._complete:
                hashes = contents.table["text_hash"]
                lacking = snapshot.alive[first : first + len(hashes)] & (hashes != 0) & (store.find(hashes) < 0)
                lacking_words = self._lacking_words(contents)
                numbers.append(first + np.flatnonzero(lacking))
                words.update(lacking_words)
                if not (lacking.any() or lacking_words):
                    self._complete.add(segment.name)
        ordered = sorted(words)
        return [self._passages(snapshot, np.concatenate(numbers)), missing_texts(ordered, text_hashes(ordered), store)]

    def _lacking_words(self, contents: Contents) -> list[str]:
        is_lacking = self._store.find(np.frombuffer(contents.word_hashes, "<u8")) < 0
        return list(compress(contents.embedded_words, is_lacking)) if is_lacking.any() else []

    def _passages(self, snapshot: Snapshot, missing: NDArray[np.intp]) -> Missing:
        distinct = missing[np.unique(snapshot.text_hash[missing], return_index=True)[1]]
        passages = distinct[np.argsort(-snapshot.time[distinct].astype(np.int64), kind="stable")]

        def texts(positions: NDArray[np.intp]) -> Iterator[str]:
            found = load_passages(self._library, snapshot, passages[positions].tolist())
            return (passage.text for passage in found.values())

        return Missing(snapshot.text_hash[passages], texts)


def missing_texts(texts: Sequence[str], hashes: NDArray[np.uint64], store: VectorStore) -> Missing:
    """`hashes` holds the `text_hash` of each text."""
    missing = np.flatnonzero(store.find(hashes) < 0)
    return Missing(hashes[missing], lambda positions: (texts[number] for number in missing[positions]))


def count(wanted: Iterable[Missing]) -> int:
    return sum(len(missing.hashes) for missing in wanted)


def embed(store: VectorStore, embedder: Embedder, wanted: Iterable[Missing]) -> Iterator[int]:
    """Stores vectors in small slices, and yields how many texts each slice held."""
    for missing in wanted:
        for first in range(0, len(missing.hashes), _SLICE):
            hashes = missing.hashes[first : first + _SLICE]
            store.refresh()
            still_missing = first + np.flatnonzero(store.find(hashes) < 0)
            # Hashing the text as it is now keeps a vector true to its key, even if the index is a commit behind.
            texts = {text_hash(text): embedding_text(text) for text in missing.texts(still_missing)}
            if texts:
                store.add(list(texts), embedder.passages(list(texts.values())))
            yield len(hashes)
