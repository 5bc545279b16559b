"""Embed the texts that have no vector yet."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from backstory.library.library import Library
from backstory.models.embedder import Embedder
from backstory.search.index.passages import embedding_text, text_hash
from backstory.search.index.snapshots import Snapshot
from backstory.search.index.texts import load_passages
from backstory.search.index.vector_store import VectorStore

_SLICE = 48


class Missing(Struct, frozen=True):
    hashes: NDArray[np.uint64]
    texts: Callable[[NDArray[np.intp]], Iterable[str]]
    """Fetches the texts at some positions of `hashes`."""


def missing_passages(library: Library, snapshot: Snapshot, store: VectorStore) -> Missing:
    """Newest first."""
    embedded = np.flatnonzero(snapshot.alive & (snapshot.text_hash != 0))
    missing = embedded[store.find(snapshot.text_hash[embedded]) < 0]
    distinct = missing[np.unique(snapshot.text_hash[missing], return_index=True)[1]]
    passages = distinct[np.argsort(-snapshot.time[distinct].astype(np.int64), kind="stable")]

    def texts(positions: NDArray[np.intp]) -> Iterator[str]:
        return (found.text for found in load_passages(library, snapshot, passages[positions].tolist()).values())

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
