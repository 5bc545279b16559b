"""Bring the scope's keyword index in line with the library."""

from collections.abc import Iterator
from pathlib import Path

from backstory.history import History
from backstory.indexing.steps.step import Step, Task
from backstory.processes.locks import locked
from backstory.progress import Progress, Stage
from backstory.search.index.keyword_writer import KeywordWriter
from backstory.search.index.snapshots import KeywordIndex
from backstory.system import remove

_LOCK = "keywords"
_PATIENCE_FOR_WRITERS_SECONDS = 60


class IndexKeywords(Step):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self._index = history.searcher.index
        self._writer = KeywordWriter(self._library, self._scope, self._index)

    def pending(self, task: Task) -> int:
        if self._config.hides_everything:
            return 0  # The index is left for when `exclude` has been mended.
        if task.changed is None:
            self._index.reopen()
        return self._writer.pending() + task.rebuild

    def lock(self, task: Task) -> str:
        return _LOCK

    def run(self, task: Task) -> Iterator[Progress]:
        if task.rebuild:
            self._writer.start_over()
        return (Progress(Stage.INDEXING, done, total) for done, total in self._writer.update())

    def catch_up(self) -> None:
        """For a caller that holds the lock."""
        for _ in self._writer.update():
            pass

    def forget(self, unchanged: dict[int, str], task: Task) -> None:
        folders = self._config.folders
        for folder in folders.indexes.iterdir() if folders.indexes.exists() else ():
            with locked(folders, f"{folder.name}.{_LOCK}", _PATIENCE_FOR_WRITERS_SECONDS * task.wait):
                if not self._keep_if_clean(folder, unchanged):
                    remove(folder)

    def _keep_if_clean(self, folder: Path, unchanged: dict[int, str]) -> bool:
        index = KeywordIndex(folder, self._library)
        snapshot = index.snapshot()
        if is_clean := index.is_usable and snapshot.session_states().keys() <= unchanged.keys():
            # Committing it as it is drops any segment that a killed writer left behind.
            index.store.commit([segment for segment, _ in snapshot.parts])
        return is_clean
