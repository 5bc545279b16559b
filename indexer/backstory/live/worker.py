"""The low-priority child process that does a server's bulk work. It ends when its standard input does."""

import logging
import os
import queue
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from backstory.config.folders import Folders
from backstory.config.settings import Config, load_config
from backstory.errors import BackstoryError, describe
from backstory.history import History
from backstory.indexing.indexer import Indexer
from backstory.library.recovery.salvage import is_damage, salvage
from backstory.library.storage.database import LibraryError
from backstory.live.messages import Order, State, WorkerStatus
from backstory.live.settling import try_to_settle
from backstory.models import embedder
from backstory.models.download import obtain_model
from backstory.models.embedder import Embedder
from backstory.processes.children import await_folders, take_standard_output
from backstory.progress import Progress, Stage
from backstory.system import lower_own_priority

_log = logging.getLogger(__name__)

_REPORT_SECONDS = 0.1
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1, 60


def main() -> None:
    lower_own_priority()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s indexer: %(message)s")
    board = _Board(take_standard_output())
    folders, config = await_folders(), load_config(Folders.from_environment())
    keywords = _KeywordLoop(config, folders, board, _VectorLoop(config, folders, board))
    threading.Thread(target=keywords.run, daemon=True).start()
    for line in sys.stdin.buffer:
        keywords.orders.put(msgspec.json.decode(line, type=Order))
    # Every write is atomic, so there is nothing to finish. The server may have been killed before it could settle.
    try_to_settle(config.folders)
    os._exit(0)


class _Board:
    """The status, which both loops change and the server is sent."""

    def __init__(self, output: BinaryIO) -> None:
        self._output, self._lock, self._last_sent = output, threading.RLock(), 0.0
        self.status = WorkerStatus()

    def update(self, **changes: Any) -> None:
        with self._lock:
            self.status = replace(self.status, **changes)
            self._last_sent = time.monotonic()
            try:
                # The first line break ends whatever was printed while the process started.
                self._output.write(b"\n%s\n" % msgspec.json.encode(self.status))
                self._output.flush()
            except OSError:
                pass  # The server is gone, and the end of our input will end us.

    def report(self, step: str, progress: Progress) -> None:
        earlier = getattr(self.status, f"{step}_progress")
        if not earlier or earlier.stage != progress.stage or time.monotonic() - self._last_sent > _REPORT_SECONDS:
            state = State.LOADING if progress.stage is Stage.DOWNLOADING else State.INDEXING
            self.update(**{f"{step}_progress": progress, f"{step}s": state})


class _KeywordLoop:
    def __init__(self, config: Config, folders: list[str] | None, board: _Board, vectors: "_VectorLoop") -> None:
        self._config, self._folders, self._board, self._vectors = config, folders, board, vectors
        self.orders: queue.SimpleQueue[Order] = queue.SimpleQueue()
        self._taken = 0

    def run(self) -> None:
        delays, order = _retry_delays(), self._next_order()
        while True:
            try:
                if order.salvage:
                    salvage(self._config.folders)
                    order = replace(order, salvage=False)
                with History(self._config, self._folders) as history:
                    indexer = Indexer(history, lambda progress: self._board.report("keyword", progress))
                    while history.is_current() and not order.salvage:
                        self._carry_out(history, indexer, order)
                        delays, order = _retry_delays(), self._next_order()
            except Exception as error:
                order = replace(order, salvage=order.salvage or is_damage(error))
                _log.warning(
                    "Indexing failed: %s",
                    describe(error),
                    exc_info=not isinstance(error, (BackstoryError, OSError, LibraryError)),
                )
                problem = f"Indexing stopped, and will be tried again: {describe(error)}"
                self._board.update(keywords=State.INDEXING, keyword_progress=None, keyword_problems=(problem,))
                time.sleep(next(delays))
            order = order.merged(Order())

    def _next_order(self) -> Order:
        order = self.orders.get()
        self._taken += 1
        while not self.orders.empty():
            order = order.merged(self.orders.get())
            self._taken += 1
        return order

    def _carry_out(self, history: History, indexer: Indexer, order: Order) -> None:
        indexer.update_keywords(order.changed, rebuild=order.rebuild)
        self._vectors.consider(indexer, fetch_model=order.fetch_model)
        self._board.update(
            keywords=State.READY,
            keyword_progress=None,
            keyword_problems=tuple(indexer.ingest.discovery.problems),
            has_passages=indexer.has_passages(),
            stamp=history.library.database.stamp(),
        )
        if all(self.orders.empty() for _ in indexer.chores()):
            self._board.update(orders_done=self._taken, chored_stamp=self._board.status.stamp)


class _VectorLoop:
    def __init__(self, config: Config, folders: list[str] | None, board: _Board) -> None:
        self._config, self._folders, self._board = config, folders, board
        self._wanted, self._finishing = threading.Event(), threading.Lock()
        self._fetch_model = False
        self._embedder: Embedder | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def consider(self, indexer: Indexer, *, fetch_model: bool) -> None:
        """Called from the keyword loop, so that the status never says that both are ready while vectors lag."""
        with self._finishing:
            if not embedder.is_enabled(self._config):
                self._board.update(vectors=State.OFF)
            elif fetch_model or self._fetch_model or indexer.unembedded_count():
                self._fetch_model |= fetch_model
                self._wanted.set()
                if self._board.status.vectors is State.READY:
                    self._board.update(vectors=State.INDEXING)
            elif not self._board.status.vector_progress:
                self._board.update(vectors=State.READY, vector_problem="")

    def _run(self) -> None:
        delays = _retry_delays()
        while self._wanted.wait():
            self._wanted.clear()
            try:
                self._embed()
            except Exception as error:
                problem = f"Search uses keywords alone for now. {describe(error)}"
                self._board.update(vectors=State.UNAVAILABLE, vector_progress=None, vector_problem=problem)
                time.sleep(next(delays))
                self._wanted.set()
                continue
            delays = _retry_delays()
            with self._finishing:
                if not self._wanted.is_set():
                    self._board.update(vectors=State.READY, vector_progress=None, vector_problem="")

    def _embed(self) -> None:
        if self._fetch_model:
            self._model()
            self._fetch_model = False
        with History(self._config, self._folders) as history:
            Indexer(history, lambda progress: self._board.report("vector", progress)).update_vectors(self._model)

    def _model(self) -> Embedder:
        if self._embedder is None:
            is_retry = self._board.status.vectors is State.UNAVAILABLE

            def report(progress: Progress) -> None:
                if progress.done or not is_retry:
                    self._board.report("vector", progress)

            self._embedder = obtain_model(self._config, report)
            self._board.update(has_model=True, vector_problem="")
        return self._embedder


def _retry_delays() -> Iterator[float]:
    delay = _FIRST_RETRY_SECONDS
    while True:
        yield delay
        delay = min(delay * 2, _LONGEST_RETRY_SECONDS)


if __name__ == "__main__":
    main()
