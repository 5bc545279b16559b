"""Load a server's own copy of the model, for queries, once there is a use for it. Only the worker downloads."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from backstory.config.settings import Config
from backstory.errors import describe
from backstory.live.messages import State, WorkerStatus
from backstory.models.pool import Models

if TYPE_CHECKING:
    from backstory.models.embedder import Embedder


class ModelLoader:
    """It calls back from the models' lane."""

    def __init__(self, config: Config, on_change: Callable[[], None], on_missing: Callable[[], None]) -> None:
        self.models, self.problem = Models(config), ""
        self._on_change, self._on_missing = on_change, on_missing
        self._attempts: dict[bool, Future[Embedder]] = {}

    def load_if_useful(self, status: WorkerStatus) -> None:
        """Tries once on the strength of stored vectors, and once more when the worker has had the model in hand."""
        is_on_disk = status.has_model
        is_useful = is_on_disk or (status.has_passages and status.vectors is State.READY)
        if is_useful and self.models.embedder is None and is_on_disk not in self._attempts:
            attempt = self._attempts[is_on_disk] = self.models.load_soon()
            attempt.add_done_callback(lambda done: self._conclude(done, is_on_disk))

    def close(self) -> None:
        for attempt in list(self._attempts.values()):
            attempt.cancel()

    def _conclude(self, attempt: "Future[Embedder]", is_on_disk: bool) -> None:
        if attempt.cancelled():
            return
        error = attempt.exception()
        if error and not is_on_disk:
            self._on_missing()
        else:
            self.problem = describe(error) if error else ""
        self._on_change()
