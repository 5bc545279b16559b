"""An embedding model that is on this machine's disk, through FastEmbed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from backstory.config.settings import DEFAULT_MODEL
from backstory.errors import ModelUnavailableError
from backstory.models.fastembed_setup import register
from backstory.models.query_model import QueryModel
from backstory.models.registry import EmbeddingModel
from backstory.models.vectors import Vectors, normalised
from backstory.processes.lanes import in_parallel

if TYPE_CHECKING:
    from fastembed import TextEmbedding

_LONGEST_TEXT = 2000
_REMEMBERED_QUERIES = 2048


class Embedder:
    def __init__(self, model: EmbeddingModel, cache: Path) -> None:
        self._model, self._cache = model, cache
        with self._loading():
            self._quick = QueryModel(cache) if model.name == DEFAULT_MODEL else None
        self._token_count = (self._quick or self._fastembed).token_count
        self.query = lru_cache(_REMEMBERED_QUERIES)(self._query)
        """Pickers repeat the words typed so far, and a note is checked again with most of its sentences unchanged."""

    def knows(self, word: str) -> bool:
        """Whether the word is in the model's vocabulary, which thus serves as a dictionary."""
        return self._token_count(word) <= self._token_count("a")

    def passage(self, text: str) -> Vectors:
        return normalised(_only(self._fastembed.embed([self._model.passage_prefix + text[:_LONGEST_TEXT]])))

    def passages(self, texts: Sequence[str]) -> Vectors:
        self.load_for_passages()
        return np.stack(in_parallel(self.passage, texts))

    def load_for_passages(self) -> Self:
        """FastEmbed needs more of the model's files than a query does, so this can fail too."""
        _ = self._fastembed
        return self

    def _query(self, text: str) -> Vectors:
        text = self._model.query_prefix + text[:_LONGEST_TEXT]
        return normalised(self._quick.embed(text) if self._quick else _only(self._fastembed.query_embed(text)))

    @cached_property
    def _fastembed(self) -> "TextEmbedding":
        with self._loading():
            register(self._model)
            from fastembed import TextEmbedding

            folder = self._model.folder
            # One thread and one text at a time is fastest on a CPU, and a text's vector then depends on it alone.
            return TextEmbedding(
                self._model.name,
                cache_dir=str(self._cache),
                threads=1,
                local_files_only=True,
                specific_model_path=str(folder) if folder else None,
            )

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # The hub client, the tokenizer and ONNX Runtime each raise errors of their own.
            reason = "it has not been downloaded" if isinstance(error, FileNotFoundError) else first_line(error)
            raise ModelUnavailableError(f"The model {self._model.name} cannot be loaded: {reason}.") from error


def first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")


def _only(vectors: Iterable[Any]) -> Vectors:
    return np.asarray(next(iter(vectors)), np.float32)
