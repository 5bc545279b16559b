"""The worker's threads. Each runs its phases of the pipeline, and tries again after a failure."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from functools import reduce

from msgspec.structs import replace

from backstory.config.settings import Config
from backstory.errors import BackstoryError, BusyError, describe
from backstory.history import History
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase, Task
from backstory.library.failures import LibraryError, ReplacedError, is_damage
from backstory.library.recovery.salvage import salvage
from backstory.live.board import Board
from backstory.live.messages import Order, State
from backstory.live.settling import try_to_settle
from backstory.models.pool import Models
from backstory.processes.daemons import start_thread
from backstory.progress import Progress

_log = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 1, 60
_PAUSE_BETWEEN_DISTILLING_SECONDS = 300


class KeywordLoop:
    def __init__(self, config: Config, folders: list[str] | None, board: Board, vectors: "VectorLoop") -> None:
        self._config, self._folders, self._board, self._vectors = config, folders, board, vectors
        self.orders: queue.SimpleQueue[Order] = queue.SimpleQueue()
        self._taken = 0
        self._distilling = DistilLoop(config, folders, board, lambda: self.orders.put(Order(frozenset(), is_own=True)))

    def run(self) -> None:
        delays, order = _retry_delays(), self._next_order()
        while True:
            try:
                if order.salvage:
                    salvage(self._config.folders)
                    order = replace(order, salvage=False)
                with History(self._config, self._folders) as history:
                    pipeline = Pipeline(history, lambda progress: self._board.report("keyword", progress))
                    while history.is_current() and not order.salvage:
                        self._carry_out(history, pipeline, order)
                        delays, order = _retry_delays(), self._next_order()
            except ReplacedError:
                pass  # The new file is opened next.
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
        orders = [self.orders.get()]
        while not self.orders.empty():
            orders.append(self.orders.get())
        self._taken += sum(not order.is_own for order in orders)
        return reduce(Order.merged, orders)

    def _carry_out(self, history: History, pipeline: Pipeline, order: Order) -> None:
        pipeline.run(Phase.KEYWORDS, Task(changed=order.changed, rebuild=order.rebuild))
        if self._board.status.keywords is State.INDEXING:
            try_to_settle(self._config.folders)  # The chores may keep the library from resting for a while.
        self._vectors.consider(pipeline, fetch_model=order.fetch_model)
        self._board.update(
            keywords=State.READY,
            keyword_progress=None,
            keyword_problems=tuple(pipeline.problems()),
            has_passages=history.searcher.has_passages(),
            stamp=history.library.changes.stamp(),
            has_written=history.library.has_written(),
        )
        if all(self.orders.empty() for _ in pipeline.work(Phase.CHORES)):
            self._distilling.consider(pipeline)
            self._board.update(orders_done=self._taken, chored_stamp=history.library.changes.stamp())


class VectorLoop:
    def __init__(self, config: Config, folders: list[str] | None, board: Board) -> None:
        self._config, self._folders, self._board = config, folders, board
        self._wanted, self._finishing = threading.Event(), threading.Lock()
        self._fetch_model = False
        self._models = Models(config)
        start_thread(self._run)

    def consider(self, pipeline: Pipeline, *, fetch_model: bool) -> None:
        """Called from the keyword loop, so that the status never says that both are ready while vectors lag."""
        with self._finishing:
            if self._models.embedding is None:
                self._board.update(vectors=State.OFF)
            elif fetch_model or self._fetch_model or pipeline.pending(Phase.MEANING):
                self._fetch_model |= fetch_model
                self._wanted.set()
                if self._board.status.vectors is State.READY:
                    self._board.update(vectors=State.INDEXING)
            elif not self._board.status.vector_progress:
                self._board.update(vectors=State.READY, vector_problem="")

    def _run(self) -> None:
        delays = _retry_delays()
        while self._wanted.wait():
            try:
                with History(self._config, self._folders, self._models) as history:
                    pipeline = Pipeline(history, self._report)
                    while history.is_current():
                        self._embed(pipeline)
                        delays = _retry_delays()
                        self._wanted.wait()
            except ReplacedError:
                self._wanted.set()
            except Exception as error:
                problem = f"Search uses keywords alone for now. {describe(error)}"
                self._board.update(vectors=State.UNAVAILABLE, vector_progress=None, vector_problem=problem)
                time.sleep(next(delays))
                self._wanted.set()

    def _embed(self, pipeline: Pipeline) -> None:
        self._wanted.clear()
        if self._fetch_model:
            self._models.obtain(self._report)
            self._fetch_model = False
        pipeline.run(Phase.MEANING)
        self._announce_model()
        with self._finishing:
            if not self._wanted.is_set():
                self._board.update(vectors=State.READY, vector_progress=None, vector_problem="")

    def _announce_model(self) -> None:
        if self._models.embedder and not self._board.status.has_model:
            self._board.update(has_model=True, vector_problem="")

    def _report(self, progress: Progress) -> None:
        """A download that fails at once, again, must not make the status flicker."""
        self._announce_model()
        if progress.done or self._board.status.vectors is not State.UNAVAILABLE:
            self._board.report("vector", progress)


class DistilLoop:
    """It has a thread of its own, since one answer can take minutes. `on_answer` has what was saved indexed."""

    def __init__(self, config: Config, folders: list[str] | None, board: Board, on_answer: Callable[[], None]) -> None:
        self._config, self._folders, self._board, self._on_answer = config, folders, board, on_answer
        self._not_before = 0.0

    def consider(self, pipeline: Pipeline) -> None:
        """To search all projects is not to ask that they be sent anywhere."""
        is_free = not self._board.status.is_distilling and time.monotonic() >= self._not_before
        if is_free and self._folders is not None and pipeline.pending(Phase.DISTILLING):
            self._board.update(is_distilling=True)
            start_thread(self._run)

    def _run(self) -> None:
        problem = ""
        try:
            with History(self._config, self._folders) as history:
                for _ in Pipeline(history).work(Phase.DISTILLING):
                    self._on_answer()
        except BusyError:
            pass  # Another window is at it.
        except Exception as error:
            problem = f"Distilling in the background has paused. {describe(error)}"
        self._not_before = time.monotonic() + _PAUSE_BETWEEN_DISTILLING_SECONDS
        self._board.update(is_distilling=False, distil_problem=problem)


def _retry_delays() -> Iterator[float]:
    delay = _FIRST_RETRY_SECONDS
    while True:
        yield delay
        delay = min(delay * 2, _LONGEST_RETRY_SECONDS)
