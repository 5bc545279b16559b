"""Save what is new in the archives."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack

from backstory.history import History
from backstory.indexing.discovery import Job
from backstory.indexing.ingest import Ingest
from backstory.indexing.steps.index_keywords import IndexKeywords
from backstory.indexing.steps.step import Step, Task
from backstory.library import repositories
from backstory.library.ledger import Ledger
from backstory.processes.children import BACKLOG_READER, end_child, start_child, tell
from backstory.progress import Progress, Stage
from backstory.projects.scope import Scope

_LARGE_BACKLOG = 150
_FIRST_COMMIT_SECONDS = 0.1
_LONGEST_COMMIT_INTERVAL = 6.0


class Save(Step):
    """During a long run, what is saved is made searchable as it comes."""

    def __init__(self, history: History, keywords: IndexKeywords) -> None:
        super().__init__(history)
        self._keywords, self._ingest = keywords, Ingest(self._library, self._config, self._scope)
        self._jobs: list[Job] = []

    def pending(self, task: Task) -> int:
        if not self._config.may_save:
            return 0
        if task.transcript:
            self._jobs = self._ingest.discovery.of_transcript(*task.transcript)
        else:
            self._jobs = self._ingest.pending(task.changed)
        return len(self._jobs) + task.rebuild

    def lock(self, task: Task) -> str:
        """A session that has just ended is saved whoever is indexing."""
        return "" if task.transcript else self._keywords.lock(task)

    def run(self, task: Task) -> Iterator[Progress]:
        if task.rebuild:
            Ledger(self._library).start_over()
            self._jobs = self._ingest.pending()
        interval, next_commit = _FIRST_COMMIT_SECONDS, time.monotonic() + _FIRST_COMMIT_SECONDS
        with ExitStack() as helpers:
            for done, total in self._ingest.run(self._jobs):
                yield Progress(Stage.READING, done, total)
                if not done and total >= _LARGE_BACKLOG and (os.cpu_count() or 1) > 1:
                    reader = helpers.enter_context(start_child(BACKLOG_READER))
                    helpers.callback(end_child, reader)
                    tell(reader, self._scope.folders)
                if done and self.lock(task) and time.monotonic() > next_commit:
                    self._keywords.catch_up()
                    interval = min(interval * 4, _LONGEST_COMMIT_INTERVAL)
                    next_commit = time.monotonic() + interval

    def problems(self) -> list[str]:
        return self._ingest.discovery.problems


class SaveOtherProjects(Step):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self._ingest = Ingest(self._library, self._config, Scope(None, self._config.settings))
        self._jobs: list[Job] = []

    def pending(self, task: Task) -> int:
        is_wanted = self._config.settings.save_all_projects and self._config.may_save
        self._jobs = self._ingest.pending() if is_wanted else []
        return len(self._jobs)

    def run(self, task: Task) -> Iterator[None]:
        return (None for _ in self._ingest.run(self._jobs))


class NoteRepositories(Step):
    """By their remotes and first commits, another machine can tell which of its projects these are."""

    def __init__(self, history: History) -> None:
        super().__init__(history)
        self._roots = [project.root for project in self._scope.projects]

    def pending(self, task: Task) -> int:
        return len(self._roots)

    def run(self, task: Task) -> Iterator[None]:
        repositories.look_up(self._library, self._roots)
        self._roots = []
        yield
