"""Embed the passages of a scope that have no vector yet."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from backstory.library.library import Library
from backstory.search import passages
from backstory.search.embedder import Embedder
from backstory.search.keywords import Snapshot
from backstory.search.texts import load_passages
from backstory.search.vectors import VectorStore

_SLICE = 48


def unembedded(snapshot: Snapshot, store: VectorStore) -> NDArray[np.intp]:
    """One passage for each text without a vector, newest first."""
    store.refresh()
    hashes = snapshot.text_hash
    missing = np.flatnonzero(snapshot.alive & (hashes != 0) & (store.find(hashes) < 0))
    distinct = missing[np.unique(hashes[missing], return_index=True)[1]]
    return distinct[np.argsort(-snapshot.time[distinct].astype(np.int64), kind="stable")]


def embed(
    library: Library, snapshot: Snapshot, store: VectorStore, embedder: Embedder, missing: NDArray[np.intp]
) -> Iterator[int]:
    """Stores vectors in small slices, and yields how many passages each slice held."""
    for first in range(0, len(missing), _SLICE):
        batch = missing[first : first + _SLICE]
        store.refresh()
        still_missing = batch[store.find(snapshot.text_hash[batch]) < 0]
        # Hashing the text as it is now keeps a vector true to its key, even if the index is a commit behind.
        texts = {
            passages.text_hash(found.session.title, found.text): passages.embedding_text(
                found.session.title, found.text
            )
            for found in load_passages(library, snapshot, still_missing.tolist()).values()
        }
        if texts:
            store.add(list(texts), embedder.passages(list(texts.values())))
        yield len(batch)
