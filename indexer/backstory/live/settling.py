"""Whenever writing stops, have the library's file hold everything, so that a copy of it alone is a backup."""

import logging
import threading
from collections.abc import Callable

from backstory.config.folders import Folders
from backstory.errors import BackstoryError, describe
from backstory.library.failures import LibraryError
from backstory.library.recovery.replacement import files_state, settle_file
from backstory.processes.daemons import start_thread

_log = logging.getLogger(__name__)

_QUIET_SECONDS = 1


class Settler:
    """It goes by the files, and so covers every process. `on_rest` is called from its thread after each change."""

    def __init__(self, folders: Folders, on_rest: Callable[[], None]) -> None:
        self._folders, self._on_rest = folders, on_rest
        self._stopped = threading.Event()
        start_thread(self._run)

    def close(self) -> None:
        self._stopped.set()
        try_to_settle(self._folders)

    def _run(self) -> None:
        before = at_rest = self._state()
        while not self._stopped.wait(_QUIET_SECONDS):
            if before == (before := self._state()):
                try_to_settle(self._folders)
                if at_rest != (at_rest := self._state()):
                    self._on_rest()

    def _state(self) -> object:
        try:
            return files_state(self._folders)
        except OSError:
            return None


def try_to_settle(folders: Folders) -> None:
    """Nothing is lost if it fails, and whoever next uses the library meets the same fault and reports it."""
    try:
        settle_file(folders)
    except (BackstoryError, LibraryError, OSError) as error:
        _log.info("The library's log was not emptied: %s", describe(error))
