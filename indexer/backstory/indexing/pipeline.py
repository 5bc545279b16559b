"""The steps of indexing, in their one order. Every front asks for phases of it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from backstory.errors import BackstoryError, BusyError
from backstory.history import History
from backstory.indexing.steps.embed import Embed
from backstory.indexing.steps.index_keywords import IndexKeywords
from backstory.indexing.steps.save import NoteRepositories, Save, SaveOtherProjects
from backstory.indexing.steps.scrub import Scrub
from backstory.indexing.steps.step import Phase, Step, Task
from backstory.processes.locks import locked
from backstory.progress import Report

_MOMENT_SECONDS = 0.5
_PATIENCE_WITHOUT_PROGRESS_SECONDS = 60
_EVERYTHING = Task()


class Pipeline:
    """For one thread. A lock is held only while there is work, so any process takes over from one that died."""

    def __init__(self, history: History, report: Report = lambda _: None) -> None:
        self._history, self._report = history, report
        keywords = IndexKeywords(history)
        self._steps: dict[Phase, Sequence[Step]] = {
            Phase.CLEANING: [Scrub(history, lambda: self._steps_of(~Phase.CLEANING))],
            Phase.SAVING: [Save(history, keywords)],
            Phase.POSTINGS: [keywords],
            Phase.SAFEKEEPING: [NoteRepositories(history), SaveOtherProjects(history)],
            Phase.MEANING: [Embed(history)],
        }

    def run(self, phases: Phase, task: Task = _EVERYTHING) -> None:
        for _ in self.work(phases, task):
            pass

    def work(self, phases: Phase, task: Task = _EVERYTHING) -> Iterator[None]:
        """As `run`, for a caller that may abandon it at any yield."""
        held_up = None
        for step in self._steps_of(phases):
            try:
                yield from self._work_on(step, task)
            except BusyError as error:
                if task.wait:
                    raise
                held_up = error
        if held_up:
            raise held_up

    def save_session(self, agent: str, path: str) -> None:
        """Save one transcript before all else, and index it unless another process is indexing."""
        config = self._history.config
        if not config.may_save:
            raise BackstoryError(" ".join([*config.problems, "Nothing is saved until that is mended."]))
        self.run(Phase.SAVING, Task(transcript=(agent, path)))
        with suppress(BusyError):
            self.run(Phase.KEYWORDS & ~Phase.SAVING, Task(wait=False))

    def pending(self, phases: Phase) -> int:
        return sum(step.pending(_EVERYTHING) for step in self._steps_of(phases))

    def problems(self) -> list[str]:
        return [problem for steps in self._steps.values() for step in steps for problem in step.problems()]

    def _steps_of(self, phases: Phase) -> Iterator[Step]:
        for phase in phases:
            if phase not in self._steps:
                self._steps |= self._late_steps()
            yield from self._steps[phase]

    def _late_steps(self) -> dict[Phase, Sequence[Step]]:
        """No search needs these, and they take long to import."""
        from backstory.indexing.steps.distil import Distil
        from backstory.indexing.steps.find_decisions import FindDecisions
        from backstory.indexing.steps.write_transcripts import WriteTranscripts

        return {
            Phase.DECISIONS: [FindDecisions(self._history)],
            Phase.TRANSCRIPTS: [WriteTranscripts(self._history)],
            Phase.DISTILLING: [Distil(self._history)],
        }

    def _work_on(self, step: Step, task: Task) -> Iterator[None]:
        with ExitStack() as held:
            if not task.wait:
                held.enter_context(self._history.library.patience(_MOMENT_SECONDS))
            if not step.pending(task):
                return
            step.prepare(self._report)
            if name := step.lock(task):
                held.enter_context(self._lock(name, step, task))
            for progress in step.run(task):
                if progress:
                    self._report(progress)
                yield

    @contextmanager
    def _lock(self, name: str, step: Step, task: Task) -> Iterator[None]:
        folders, name = self._history.config.folders, f"{self._history.scope.name}.{name}"
        signs_of_life, deadline = object(), 0.0
        with ExitStack() as held:
            while True:
                try:
                    held.enter_context(locked(folders, name, _MOMENT_SECONDS * task.wait))
                    break
                except BusyError:
                    if not task.wait:
                        raise
                    self._report(progress := step.while_waiting(task))
                    signs = (
                        progress,
                        self._history.library.changes.stamp(),
                        self._history.searcher.index.store.version(),
                    )
                    if signs != signs_of_life:
                        signs_of_life, deadline = signs, time.monotonic() + _PATIENCE_WITHOUT_PROGRESS_SECONDS
                    if time.monotonic() > deadline:
                        raise
            yield
