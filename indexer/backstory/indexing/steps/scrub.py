"""Apply the redaction that is due, and remove an erasure's traces. If that is cut short, the next run finishes it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from backstory.errors import BusyError
from backstory.history import History
from backstory.indexing.steps.step import Step, Task
from backstory.library.erasure import outputs, patterns, redacting, traces
from backstory.library.recovery.replacement import discard_superfluous

_PATIENCE_FOR_READERS_SECONDS = 2


class Scrub(Step):
    def __init__(self, history: History, others: Callable[[], Iterable[Step]]) -> None:
        super().__init__(history)
        self._others = others

    def pending(self, task: Task) -> int:
        """Finding out is most of the work."""
        return 1

    def run(self, task: Task) -> Iterator[None]:
        library, config = self._library, self._config
        discard_superfluous(library, config.folders)
        if config.may_save:
            patterns.survey_new(library, config.settings.redact)
            redacting.apply_new_patterns(library, config.settings.redact)
        if not config.settings.keep_errors:
            outputs.erase_errors(library)
        traces.scrub_copies(library)
        as_of = library.changes.stamp()
        if since := traces.traces_since(library):
            with suppress(BusyError):
                unchanged = library.unchanged_since(since)
                for step in self._others():
                    step.forget(unchanged, task)
                traces.scrub_file(library, as_of)
        traces.empty_log(library, _PATIENCE_FOR_READERS_SECONDS * task.wait)
        yield
