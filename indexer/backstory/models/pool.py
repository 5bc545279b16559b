"""The models that one configuration names. Whatever needs a model is handed the pool, and takes what is loaded."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from backstory.config.settings import Config
from backstory.errors import ModelUnavailableError
from backstory.models.registry import EmbeddingModel, embedding_model
from backstory.progress import Report

if TYPE_CHECKING:
    from concurrent.futures import Future

    from backstory.models.embedder import Embedder
    from backstory.processes.lanes import Lane


class Models:
    """Thread-safe. Nothing is loaded, or even imported, until it is asked for."""

    def __init__(self, config: Config, embedder: "Embedder | None" = None) -> None:
        """Give an `embedder` that is loaded already to share it."""
        self.embedding: EmbeddingModel | None = embedding_model(config.settings.model)
        self._cache, self._embedder = config.folders.models, embedder
        self._loading = threading.Lock()

    @property
    def embedding_identity(self) -> str:
        return self.embedding.identity if self.embedding else "off"

    @property
    def embedder(self) -> "Embedder | None":
        """None until it is loaded, and searches use keywords alone for that long."""
        return self._embedder

    @cached_property
    def lane(self) -> "Lane":
        """For model work that must not hold up the caller's thread. Native code lets go of the interpreter."""
        from backstory.processes.lanes import Lane

        return Lane("models")

    def load(self) -> "Embedder":
        """From this machine's disk."""
        from backstory.models.embedder import Embedder

        if self.embedding is None:
            raise ModelUnavailableError("The embedding model is turned off.")
        with self._loading:
            self._embedder = self._embedder or Embedder(self.embedding, self._cache)
            return self._embedder

    def load_soon(self) -> "Future[Embedder]":
        return self.lane.submit(self.load)

    def obtain(self, report: Report) -> "Embedder":
        """Ready for passages too, and downloaded if need be."""
        from backstory.models.download import download

        try:
            return self.load().load_for_passages()
        except ModelUnavailableError:
            if self.embedding is None or self.embedding.folder:
                raise
        self._embedder = download(self.embedding, self._cache, report)
        return self._embedder
