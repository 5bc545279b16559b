"""Notice changes to the archives, to `config.toml` and to the file of a model that it names."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from backstory.config.settings import Config
from backstory.models.registry import embedding_model
from backstory.processes.daemons import start_thread
from backstory.projects.scope import Scope
from backstory.sources import archive_folders, readers
from backstory.sources.in_projects import project_folders
from backstory.sources.toolkit.databases import state_of

_log = logging.getLogger(__name__)

_TICK_MILLISECONDS, _TICKS_PER_POLL = 250, 4
_FILES_THAT_READING_TOUCHES = ("-shm", ".lock")
_REMEMBERED_FILES = 10_000


class Watcher:
    """Calls back from its own thread. `on_archives` gets the changed paths, or None if anything may have changed."""

    def __init__(
        self,
        config: Config,
        workspace: Sequence[str | Path],
        on_archives: Callable[[frozenset[str] | None], None],
        on_config: Callable[[], None],
    ) -> None:
        self._config, self._on_archives, self._on_config = config, on_archives, on_config
        self._workspace, self._config_state = workspace, _state_of_config(config)
        homes = [(reader, home) for reader in readers().values() for home in archive_folders(reader, config.settings)]
        self._places = [place for reader, home in homes for place in reader.session_folders(home)]
        self._seen: dict[str, object] = {}
        self._stopped = threading.Event()
        self._thread = start_thread(self._run)

    def close(self) -> None:
        self._stopped.set()
        if threading.current_thread() is not self._thread:
            self._thread.join(2)

    def _run(self) -> None:
        force_polling = None
        while not self._stopped.is_set():
            try:
                self._watch(self._folders(), force_polling)
            except FileNotFoundError:
                self._stopped.wait(0.2)
            except (OSError, RuntimeError) as error:
                _log.warning("The system cannot watch the archives, so they are polled: %s", error)
                force_polling = True
                self._stopped.wait(1)
            except Exception:
                _log.exception("Watching failed, and starts again")
                self._stopped.wait(1)

    def _watch(self, folders: dict[Path, int], force_polling: bool | None) -> None:
        """Returns when a folder appears, vanishes or is replaced."""
        import watchfiles

        changes = watchfiles.watch(
            *folders,
            watch_filter=lambda _, path: not path.endswith(_FILES_THAT_READING_TOUCHES),
            debounce=500,
            step=100,
            stop_event=self._stopped,
            rust_timeout=_TICK_MILLISECONDS,
            yield_on_timeout=True,
            force_polling=force_polling,
            poll_delay_ms=2000,
            ignore_permission_denied=True,
        )
        for number, batch in enumerate(changes):
            if number == 0:
                self._on_archives(None)  # For what changed before the watch began.
            if not batch and number % _TICKS_PER_POLL:
                continue
            if changed := self._really_changed(path for _, path in batch):
                self._on_archives(changed)
            if (state := _state_of_config(self._config)) != self._config_state:
                self._config_state = state
                self._on_config()
            if self._folders() != folders:
                return

    def _really_changed(self, reported: Iterable[str]) -> frozenset[str]:
        """Single files are polled, since a database or a project's archive shares its folder with much else.

        Opening a database can raise an event for its log, so only another size or time counts as a change.
        """
        files = filter(os.path.isfile, (*self._places, *self._places_in_projects()))
        states: dict[str, object] = {str(file): state_of(file) for file in files}
        states |= {path: _state(Path(path)) for path in reported}
        changed = frozenset(path for path, state in states.items() if self._seen.get(path, "unseen") != state)
        self._seen = states if len(self._seen) > _REMEMBERED_FILES else self._seen | states
        return changed

    def _places_in_projects(self) -> list[Path]:
        """Worked out anew each time, since a worktree may be added."""
        settings = self._config.settings
        directories = Scope(self._workspace, settings).directories()
        homes = ((each, home) for each in readers().values() for home in project_folders(each, settings, directories))
        return [place for reader, home in homes for place in reader.session_folders(home)]

    def _folders(self) -> dict[Path, int]:
        states = {place: _state(place) for place in self._places if os.path.isdir(place)}
        return {folder: state[0] for folder, state in states.items() if state}


def _state_of_config(config: Config) -> object:
    return _state(config.folders.config_file), embedding_model(config.settings.model)


def _state(path: Path) -> tuple[int, int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size
