"""Run the indexing process when there is work, restart it if it dies, and let it go when it has been idle."""

import logging
import threading
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from backstory.errors import describe
from backstory.live.messages import Order, State, WorkerStatus
from backstory.processes.children import WORKER, Child, end_child, start_child, tell
from backstory.processes.daemons import start_thread, start_timer
from backstory.progress import Progress, Stage

_log = logging.getLogger(__name__)

_IDLE_SECONDS, _IDLE_SECONDS_UNUSED = 30, 1
"""After one new turn, more are likely. A process that found nothing new only takes up memory."""
_MOST_COUNTED_CRASHES = 10
_LONGEST_RESTART_SECONDS = 60


class Supervisor:
    """Thread-safe. `on_change` is called from another thread after each change of `status`."""

    def __init__(self, folders: list[str] | None, on_change: Callable[[], None], spare: Child | None = None) -> None:
        self._folders, self._on_change = folders, on_change
        self._spare = spare
        self._begun: dict[Stage, Progress] = {}
        self._lock = threading.RLock()
        self._process: Child | None = None
        self._timer: threading.Timer | None = None
        self._orders_sent = self._crashes = 0
        self._closed = False
        self.status = WorkerStatus()

    def send(self, order: Order) -> None:
        with self._lock:
            if self._closed:
                return
            self._schedule(None)
            if self._process is None:
                try:
                    self._process, self._orders_sent, order = self._start(), 0, order.merged(Order())
                except OSError as error:
                    self._retry(order, f"could not be started ({describe(error)})")
                    return
            self._orders_sent += 1
            if order.rebuild:
                self.status = replace(self.status, keywords=State.INDEXING)
            tell(self._process, order)

    def take_begun_stages(self) -> list[Progress]:
        """The first report of each stage since the last call. A short stage may be over before `status` is read."""
        with self._lock:
            begun, self._begun = list(self._begun.values()), {}
        return begun

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._schedule(None)
            self._dismiss()

    def _start(self) -> Child:
        process, self._spare = self._spare or start_child(WORKER), None
        tell(process, self._folders)
        start_thread(lambda: self._follow(process))
        return process

    def _follow(self, process: Child) -> None:
        assert process.stdout
        with process.stdout:
            for line in process.stdout:
                try:
                    status = msgspec.json.decode(line, type=WorkerStatus)
                except (msgspec.DecodeError, UnicodeError):
                    if line.strip():
                        _log.warning("The indexing process printed: %r", line[:200])
                else:
                    self._take(process, status)
        code = process.wait()
        with self._lock:
            if process is not self._process:
                return
            self._dismiss()
            self._retry(Order(), f"ended with status {code}")
        self._on_change()

    def _retry(self, order: Order, what_happened: str) -> None:
        self._crashes = min(self._crashes + 1, _MOST_COUNTED_CRASHES)
        problem = f"The indexing process {what_happened}, and is being started again. See the log."
        self.status = replace(self.status, keywords=State.INDEXING, keyword_problems=(problem,))
        self._schedule(lambda: self.send(order), min(0.1 * 4**self._crashes, _LONGEST_RESTART_SECONDS))

    def _take(self, process: Child, status: WorkerStatus) -> None:
        with self._lock:
            if process is not self._process:
                return
            before, self.status = self.status, status
            self._begun |= {stage: progress for stage, progress in status.stages.items() if stage not in before.stages}
            if status.orders_done == self._orders_sent and status.vectors in (State.READY, State.OFF):
                self._crashes = 0
                self._schedule(self._dismiss_if_idle, _IDLE_SECONDS if status.has_written else _IDLE_SECONDS_UNUSED)
        self._on_change()

    def _dismiss_if_idle(self) -> None:
        with self._lock:
            if self.status.orders_done == self._orders_sent and not self.status.is_distilling:
                self._dismiss()

    def _dismiss(self) -> None:
        process, self._process = self._process, None
        if process:
            end_child(process)

    def _schedule(self, action: Callable[[], None] | None, seconds: float = 0) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = start_timer(seconds, action) if action else None
