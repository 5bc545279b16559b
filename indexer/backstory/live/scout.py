"""Ask git about open files ahead of time, on a thread and a connection of its own, so that no hover waits for it."""

import logging
import threading
import time
from contextlib import closing

from msgspec import Struct

from backstory.commits.contributions import Origins
from backstory.history import History
from backstory.library.changes import Input
from backstory.library.recovery.replacement import open_library
from backstory.library.touches import ProjectFile
from backstory.processes.lanes import Lane
from backstory.projects import git
from backstory.projects.repository import Repository
from backstory.provenance.trails import Trail, trail_of

_log = logging.getLogger(__name__)

_MOST_FILES, _MOST_COMMITS = 32, 2000
_RIGHT_OF_WAY_SECONDS, _LONGEST_REST_SECONDS = 0.15, 1


class _Scouted(Struct, frozen=True):
    trail: Trail | None
    repository: Repository
    state: object
    """That of HEAD and of the library when it was made."""


class Scout:
    """For the files of one history, and on its thread."""

    def __init__(self, history: History) -> None:
        self.history, self._lane, self._lock = history, Lane("scout"), threading.Lock()
        self._found: dict[ProjectFile, _Scouted] = {}
        self._pending: set[ProjectFile] = set()
        self._commits: tuple[int, dict[str, Origins]] = (0, {})
        self._resting_until = 0.0

    def trail(self, file: ProjectFile) -> Trail | None:
        """An empty one until the real one is ready."""
        if not git.is_repository(file.project.checkout):
            return None
        stamp = self.history.library.changes.latest(Input.PLACES)
        with self._lock:
            found = self._found.get(file)
            if found and found.state == (found.repository.head_stamp(), stamp):
                return found.trail
            if file not in self._pending:
                self._pending.add(file)
                self._lane.submit(self._scout, file, stamp)
        return None if found and found.trail is None else Trail()

    def give_way(self) -> None:
        """A request has begun. Threads share the interpreter, so the scout rests for a moment."""
        self._resting_until = time.monotonic() + _RIGHT_OF_WAY_SECONDS

    def close(self) -> None:
        self._lane.shutdown(wait=False, cancel_futures=True)

    def _rest(self, deadline: float) -> None:
        while (left := min(self._resting_until, deadline) - time.monotonic()) > 0:
            time.sleep(left)

    def _scout(self, file: ProjectFile, stamp: int) -> None:
        self._rest(deadline := time.monotonic() + _LONGEST_REST_SECONDS)
        repository = Repository(file.project.checkout)
        state, trail = (repository.head_stamp(), stamp), None
        if self._commits[0] != stamp or len(self._commits[1]) > _MOST_COMMITS:
            self._commits = stamp, {}
        try:
            with closing(open_library(self.history.config.folders)) as library:
                library.before_each_query(lambda: self._rest(deadline))
                trail = trail_of(library, self.history.scope, file, self._commits[1])
        except Exception:
            _log.exception("Could not trace %s in git", file.path)
        with self._lock:
            self._pending.discard(file)
            self._found.pop(file, None)
            self._found[file] = _Scouted(trail, repository, state)
            if len(self._found) > _MOST_FILES:
                del self._found[next(iter(self._found))]
