"""The worker's status, as it tells its server."""

import threading
import time
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from backstory.live.messages import State, WorkerStatus
from backstory.progress import Progress, Stage

_REPORT_SECONDS = 0.1


class Board:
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
