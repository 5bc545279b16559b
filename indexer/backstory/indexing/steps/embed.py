"""Give passages, words and decisions their vectors, and link the decisions by meaning."""

import time
from collections.abc import Callable, Iterator

import numpy as np

from backstory.config.settings import Settings
from backstory.decisions.upkeep import linked_by_meaning
from backstory.history import History
from backstory.indexing.steps.step import Step, Task
from backstory.library.library import Library
from backstory.progress import Progress, Report, Stage
from backstory.projects.scope import Scope
from backstory.search.analysis import tokens
from backstory.search.index import vector_writer
from backstory.search.index.passages import EMBEDDED, passages_of, searchable_text, text_hash, topics_text
from backstory.search.index.vector_store import erase_vectors
from backstory.search.index.vector_writer import Backlog, Missing

_TEXTS_FOR_AN_ESTIMATE = 200


class Embed(Step):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self._index, self._store = history.searcher.index, history.searcher.store
        self._backlog = Backlog(self._library, self._store)
        self._linked = linked_by_meaning(history.models.embedding_identity)
        self._texts_pending = self._most_pending = 0

    def pending(self, task: Task) -> int:
        """A session whose decisions have yet to be compared by meaning counts as one text."""
        if self._history.models.embedding is None:
            return 0
        self._texts_pending = vector_writer.count(self._missing_in_index())
        return self._texts_pending + len(self._linked.outdated(self._library, self._scope))

    def prepare(self, report: Report) -> None:
        self._most_pending = 0
        if self._texts_pending:
            self._history.models.obtain(report)

    def lock(self, task: Task) -> str:
        return "vectors"

    def while_waiting(self, task: Task) -> Progress:
        """Another process is embedding the same texts."""
        self._most_pending = max(self._most_pending, remaining := self.pending(task))
        return Progress(Stage.EMBEDDING, self._most_pending - remaining, self._most_pending)

    def run(self, task: Task) -> Iterator[Progress | None]:
        # Every search asks what is pending, and few get here.
        from backstory.indexing.steps.find_decisions import FindDecisions, link

        yield from self._embed(self._missing_in_index)
        unlinked = self._linked.outdated(self._library, self._scope)
        yield from FindDecisions(self._history).run(task)
        yield from self._embed(self._missing_decisions)
        with self._history.transcripts.following_decisions():
            yield from link(self._history.decisions, self._linked, unlinked)

    def forget(self, unchanged: dict[int, str], task: Task) -> None:
        """Vectors are kept by the hash of their text, so all go that no text is left for."""
        from backstory.decisions.catalog import Decisions

        if self._config.folders.vectors.exists():
            decisions = Decisions(self._library, Scope(None, Settings()), lambda: self._history.searcher)
            hashes = np.fromiter(set(map(text_hash, _embedded_texts(self._library))), np.uint64)
            keep = np.concatenate([hashes, *(each for _, each in decisions.texts_to_embed())])
            erase_vectors(self._config.folders, keep)

    def _embed(self, missing: Callable[[], list[Missing]]) -> Iterator[Progress]:
        done, snapshot, spent = 0, None, 0.0
        while snapshot is not (snapshot := self._index.snapshot()) and vector_writer.count(wanted := missing()):
            total, embedder = done + vector_writer.count(wanted), self._history.models.obtain(lambda _: None)
            began = time.monotonic() - spent
            for count in vector_writer.embed(self._store, embedder, wanted):
                done, spent = done + count, time.monotonic() - began
                left = spent / done * (total - done) if done >= _TEXTS_FOR_AN_ESTIMATE else 0
                yield Progress(Stage.EMBEDDING, done, total, left)
                if self._index.snapshot() is not snapshot:
                    break  # The newest turns go first.

    def _missing_in_index(self) -> list[Missing]:
        return self._backlog.missing(self._index.snapshot())

    def _missing_decisions(self) -> list[Missing]:
        self._store.refresh()
        return [vector_writer.missing_texts(*each, self._store) for each in self._history.decisions.texts_to_embed()]


def _embedded_texts(library: Library) -> Iterator[str]:
    """The passages and words that are left."""
    chunks: set[str] = set()
    for session in library.every_session():
        yield from (described := [session.title, *topics_text(session).split("\n")])
        chunks.update(word for text in described for word in text.split())
        for turn in library.turns(session):
            text = searchable_text(turn)
            chunks.update(text.split())
            yield from (text[start:end] for field, start, end in passages_of(turn) if field in EMBEDDED)
    yield from (word for chunk in chunks for token in tokens(chunk) for word in token.spellings())
