"""An open workspace: its history, the process that indexes it, and the model."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.history import History
from backstory.library.failures import is_damage
from backstory.live.messages import Order, State
from backstory.live.model_loader import ModelLoader
from backstory.live.settling import Settler
from backstory.live.supervisor import Supervisor
from backstory.live.watcher import Watcher
from backstory.processes.children import Child
from backstory.progress import Progress

if TYPE_CHECKING:
    from backstory.live.scout import Scout

_TRUST_IN_PLACES_SECONDS = 2
"""How long a directory is taken to belong to the repository that it was found in."""


class Activity(Struct, frozen=True):
    keywords: State
    vectors: State
    progress: Progress | None
    problems: tuple[str, ...]
    revision: tuple[int, int]
    """Changes when the library has, and when background work on it is done."""


class LiveWorkspace:
    """`history` is for one thread; the rest is thread-safe. `on_change` is called from other threads."""

    def __init__(self, folders: list[str], on_change: Callable[[], None], spare: Child | None = None) -> None:
        """`spare` is a worker that was started ahead. No model is loaded before `allow_model`."""
        self._on_change, self._spare = on_change, spare
        self._is_model_allowed = False
        self._lock = threading.RLock()
        self._next_look = 0.0
        self._histories: dict[bool, History] = {}
        self._scout: Scout | None = None
        self._open(folders)
        self._settler = Settler(self.config.folders, on_change)

    def history(self, *, everything: bool = False) -> History:
        """The first request for `everything` starts the indexing of all projects."""
        with self._lock:
            config, folders, model = self.config, None if everything else self._folders, self._model
            supervisor = self._supervisor(everything)
        if self._scout:
            self._scout.give_way()
        history = self._histories.get(everything)
        if history is None or history.config is not config or not history.is_current():
            if stale := self._histories.pop(everything, None):
                stale.close()
                supervisor.send(Order())
            history = self._histories[everything] = History(config, folders, model.models)
            # Requests share one thread, so none may wait on it. The front tries again.
            history.library.never_wait()
        if time.monotonic() > self._next_look:
            self._next_look = time.monotonic() + _TRUST_IN_PLACES_SECONDS
            for each in self._histories.values():
                each.library.places.look_again()
        if history.searcher.lost_files() and supervisor.status.keywords is State.READY:
            supervisor.send(Order())
        return history

    def scout(self, history: History) -> "Scout":
        """For the same thread as `history`."""
        from backstory.live.scout import Scout

        if self._scout is None or self._scout.history is not history:
            self._dismiss_scout()
            self._scout = Scout(history)
        return self._scout

    def activity(self, *, everything: bool = False) -> Activity:
        with self._lock:
            status, config, model = self._supervisor(everything).status, self.config, self._model
        vectors = status.vectors if model.models.embedding else State.OFF
        if vectors is State.READY and status.has_passages and model.models.embedder is None:
            vectors = State.UNAVAILABLE if model.problem else State.LOADING
        problems = (
            *config.problems,
            *status.keyword_problems,
            status.vector_problem or model.problem,
            status.distil_problem,
        )
        progress = status.keyword_progress or status.vector_progress
        return Activity(
            status.keywords, vectors, progress, tuple(filter(None, problems)), (status.stamp, status.chored_stamp)
        )

    def allow_model(self) -> None:
        """Loading it holds the interpreter for a while, so a front may let its first requests go ahead."""
        with self._lock:
            self._is_model_allowed = True
            model, supervisors = self._model, list(self._supervisors.values())
        for supervisor in supervisors:
            model.load_if_useful(supervisor.status)

    def take_begun_stages(self) -> list[Progress]:
        with self._lock:
            return self._supervisor(everything=False).take_begun_stages()

    def note_failure(self, error: Exception) -> None:
        """Have the library salvaged, if that is why a request failed."""
        if is_damage(error):
            self._order(Order(salvage=True))

    def catch_up(self) -> None:
        self._order(Order())

    def rebuild(self) -> None:
        self._order(Order(rebuild=True))

    def reopen(self, folders: list[str] | None = None) -> None:
        """Start again with the current `config.toml`, and with other folders if given."""
        self._stop_indexing()
        with self._lock:
            self._open(self._folders if folders is None else folders)
        self._on_change()

    def close(self) -> None:
        self._stop_indexing()
        self._settler.close()
        self._dismiss_scout()

    def _dismiss_scout(self) -> None:
        if self._scout:
            self._scout.close()

    def _stop_indexing(self) -> None:
        self._watcher.close()
        self._model.close()
        with self._lock:
            supervisors = list(self._supervisors.values())
        for supervisor in supervisors:
            supervisor.close()

    def _open(self, folders: list[str]) -> None:
        with self._lock:
            self._folders, self.config = folders, load_config(Folders.from_environment())
            self._model = ModelLoader(self.config, self._on_change, lambda: self._order(Order(fetch_model=True)))
            self._supervisors: dict[bool, Supervisor] = {}
            self._supervisor(everything=False)
            self._watcher = Watcher(self.config, folders, lambda changed: self._order(Order(changed)), self.reopen)

    def _supervisor(self, everything: bool) -> Supervisor:
        if everything not in self._supervisors:
            model, spare, self._spare = self._model, self._spare, None

            def on_change() -> None:
                if self._is_model_allowed:
                    model.load_if_useful(supervisor.status)
                self._on_change()

            supervisor = self._supervisors[everything] = Supervisor(
                None if everything else self._folders, on_change, spare
            )
            supervisor.send(Order())
        return self._supervisors[everything]

    def _order(self, order: Order) -> None:
        with self._lock:
            supervisors = list(self._supervisors.values())
        for supervisor in supervisors:
            supervisor.send(order)
