"""The two steps of indexing a scope, each under a lock that makes one process its writer."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cache

from backstory.decisions.links import linking
from backstory.errors import BackstoryError, BusyError
from backstory.history import History
from backstory.indexing import embedding
from backstory.indexing.ingest import Ingest
from backstory.indexing.scrubbing import keep_clean
from backstory.library import repositories
from backstory.library.ledger import Ledger
from backstory.library.recovery.replacement import discard_superfluous
from backstory.models.embedder import Embedder
from backstory.processes.children import ASSISTANT, end_child, start_child, tell
from backstory.processes.locks import locked
from backstory.progress import Progress, Report, Stage
from backstory.projects.scope import Scope
from backstory.search.index.keyword_writer import KeywordWriter

_LARGE_BACKLOG = 150
_LONG_SESSION = 1000
_MOMENT_SECONDS = 0.5
_PATIENCE_WITHOUT_PROGRESS_SECONDS = 60
_FIRST_COMMIT_SECONDS = 0.1
_LONGEST_COMMIT_INTERVAL = 6.0


class Indexer:
    """For one thread. The lock is held only while there is work, so any process takes over from one that died."""

    def __init__(self, history: History, report: Report) -> None:
        self._config, self._scope, self._library = history.config, history.scope, history.library
        self._history, self._transcripts, self._report = history, history.transcripts, report
        self._index, self._store = history.searcher.index, history.searcher.store
        self._vocabulary = history.searcher.vocabulary
        self._decisions = history.decisions
        self._writer = KeywordWriter(self._library, self._scope, self._index)
        self._transcribed_stamp, self._has_looked_up_repositories = 0, False
        self.ingest = Ingest(self._library, self._config, self._scope)

    def update_keywords(
        self, changed: Collection[str] | None = None, *, wait: bool = True, rebuild: bool = False
    ) -> None:
        """Save what is new in the archives, and make it searchable as it comes.

        `rebuild` also reads every saved source again, which brings back what a removed `redact` pattern took.
        """
        with self._patience(wait=wait):
            keep_clean(self._history, wait=wait)
            if self._config.hides_everything:
                return  # The index is left for when `exclude` has been mended.
            with self._lock("keywords", wait=wait):
                if changed is None:
                    self._index.reopen()
                if rebuild:
                    Ledger(self._library).start_over()
                    self._writer.start_over()
                try:
                    if self._config.may_save:
                        self._read_archives(None if rebuild else changed)
                except BusyError:
                    self._update_index()
                    raise
                self._update_index()
        discard_superfluous(self._library, self._config.folders)

    def save_session(self, agent: str, path: str) -> None:
        """Save one transcript now, and index it unless another process is indexing."""
        if not self._config.may_save:
            raise BackstoryError(" ".join([*self._config.problems, "Nothing is saved until that is mended."]))
        self.ingest.save_session(agent, path)
        with suppress(BusyError), self._patience(wait=False):
            keep_clean(self._history, wait=False)
            with self._lock("keywords", wait=False):
                self._update_index()

    def has_passages(self) -> bool:
        return len(self._index.snapshot()) > 0

    def chores(self, *, transcripts: bool = True) -> Iterator[object]:
        """Work that no search waits for. It may be abandoned at any yield, and goes on from there next time.

        Without `transcripts`, what is only ever derived from the library is left for later, decisions included.
        """
        if not self._has_looked_up_repositories:
            repositories.look_up(self._library, (project.root for project in self._scope.projects))
            self._has_looked_up_repositories = True
        if transcripts:
            yield from linking.update_by_words(self._decisions)
            yield from self._write_transcripts()
        if self._config.settings.save_all_projects and self._config.may_save:
            yield from Ingest(self._library, self._config, Scope(None, self._config.settings)).run()

    def _update_index(self) -> None:
        for done, total in self._writer.update():
            self._report(Progress(Stage.INDEXING, done, total))

    def _patience(self, *, wait: bool) -> AbstractContextManager[None]:
        """A command that only reads gives another writer a moment, and then answers from what there is."""
        return nullcontext() if wait else self._library.database.patience(_MOMENT_SECONDS)

    def _read_archives(self, changed: Collection[str] | None) -> None:
        interval, next_commit = _FIRST_COMMIT_SECONDS, time.monotonic() + _FIRST_COMMIT_SECONDS
        with ExitStack() as helpers:
            for done, total in self.ingest.run(changed):
                self._report(Progress(Stage.READING, done, total))
                if not done and total >= _LARGE_BACKLOG and (os.cpu_count() or 1) > 1:
                    assistant = helpers.enter_context(start_child(ASSISTANT))
                    helpers.callback(end_child, assistant)
                    tell(assistant, self._scope.folders)
                if done and time.monotonic() > next_commit:
                    for _ in self._writer.update():
                        pass
                    interval = min(interval * 4, _LONGEST_COMMIT_INTERVAL)
                    next_commit = time.monotonic() + interval

    def _write_transcripts(self) -> Iterator[None]:
        """A long session is written again only when it is opened, since each new turn would cost all of it."""
        stamp = self._library.database.stamp()
        keys = list(self._library.session_states(self._scope, since=self._transcribed_stamp))
        sessions = self._library.sessions_by_key(keys)
        for session in filter(None, map(sessions.get, keys)):
            is_written = self._transcripts.folder_of(session.id).exists()
            has_grown = self._transcribed_stamp and session.turn_count < _LONG_SESSION
            if session.turn_count and (has_grown or not is_written):
                self._transcripts.locate(session)
                yield
        self._transcribed_stamp = stamp

    def unembedded_count(self) -> int:
        """A session whose decisions have yet to be compared by meaning counts as one text."""
        return embedding.count(self._missing()) + len(linking.awaiting_meaning(self._decisions))

    def update_vectors(self, embedder: Callable[[], Embedder], *, wait: bool = True) -> None:
        """`embedder` is called only if a text lacks its vector."""
        if not self.unembedded_count():
            return
        model = cache(embedder)
        if embedding.count(self._missing()):
            model()  # A download must not hold the lock.
        with self._lock("vectors", wait=wait), self._patience(wait=wait):
            self._embed(model, self._missing)
            linking.update_by_meaning(self._decisions, lambda: self._embed(model, self._missing_decisions))

    def _embed(self, model: Callable[[], Embedder], missing: Callable[[], list[embedding.Missing]]) -> None:
        done, snapshot = 0, None
        while snapshot is not (snapshot := self._index.snapshot()) and embedding.count(wanted := missing()):
            total = done + embedding.count(wanted)
            for count in embedding.embed(self._store, model(), wanted):
                done += count
                self._report(Progress(Stage.EMBEDDING, done, total))
                if self._index.snapshot() is not snapshot:
                    break  # The newest turns go first.

    def _missing_decisions(self) -> list[embedding.Missing]:
        self._store.refresh()
        return [embedding.missing_texts(*wanted, self._store) for wanted in self._decisions.texts_to_embed()]

    def _missing(self) -> list[embedding.Missing]:
        """All that should have a vector and has none, most useful first."""
        snapshot = self._index.snapshot()
        self._store.refresh()
        self._vocabulary.update(snapshot.words)
        return [
            embedding.missing_passages(self._library, snapshot, self._store),
            embedding.missing_texts(self._vocabulary.words, self._vocabulary.hashes, self._store),
        ]

    @contextmanager
    def _lock(self, step: str, *, wait: bool) -> Iterator[None]:
        at_first, signs_of_life, deadline = 0, object(), 0.0
        with ExitStack() as held:
            while True:
                try:
                    held.enter_context(locked(self._config.folders, f"{self._scope.name}.{step}", 0.5 * wait))
                    break
                except BusyError:
                    signs = self._library.database.stamp(), self._index.store.version(), len(self._store)
                    if signs != signs_of_life:
                        signs_of_life, deadline = signs, time.monotonic() + _PATIENCE_WITHOUT_PROGRESS_SECONDS
                    if not wait or time.monotonic() > deadline:
                        raise
                if step == "vectors":
                    at_first = max(at_first, remaining := self.unembedded_count())
                    self._report(Progress(Stage.EMBEDDING, at_first - remaining, at_first))
                else:
                    self._report(Progress(Stage.WAITING))
            yield
