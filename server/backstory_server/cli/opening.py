"""Open a history for a command that reads it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.errors import BusyError, ModelUnavailableError
from backstory.history import History
from backstory.indexing.steps.step import Phase, Task
from backstory.status.safety import urgent_warnings
from backstory.text.plain import counted
from backstory_server.cli.output import hide_from_output, note, progress_bars

BUSY = "Another Backstory process is indexing; this answer covers what it has finished."

_QUICKLY_EMBEDDED = 300
_WITHOUT_WAITING = Task(wait=False)


def open_history(workspace: str, everything: bool = False) -> History:
    return History(load_config(Folders.from_environment()), None if everything else [os.path.abspath(workspace)])


@contextmanager
def caught_up(
    workspace: str, everything: bool = False, *, vectors: bool = False, also: Phase = Phase.KEYWORDS
) -> Iterator[History]:
    """With new sessions saved and searchable by keyword, unless another process is doing just that."""
    with open_history(workspace, everything) as history:
        if wants_model := vectors and history.models.embedding:
            history.models.load_soon()
        for problem in (*history.config.problems, *catch_up(history, also), *urgent_warnings(history)):
            note(problem)
        hide_from_output(history.redactor_of_unapplied())
        if wants_model and history.searcher.has_passages():
            _use_vectors(history)
        yield history


def catch_up(history: History, also: Phase = Phase.KEYWORDS) -> list[str]:
    """Returns what the user should know."""
    from backstory.indexing.pipeline import Pipeline  # By now the model is loading on another core.

    with progress_bars() as report:
        pipeline = Pipeline(history, report)
        try:
            pipeline.run(Phase.KEYWORDS | also, _WITHOUT_WAITING)
        except BusyError:
            return [BUSY]
    return pipeline.problems()


def _use_vectors(history: History) -> None:
    """Embed what is new if that is quick. `index` does the rest."""
    from backstory.indexing.pipeline import Pipeline

    history.searcher.join_vectors()
    with progress_bars() as report, suppress(BusyError):
        pipeline = Pipeline(history, report)
        missing = pipeline.pending(Phase.MEANING)
        try:
            embedder = history.models.load()
            if 0 < missing <= _QUICKLY_EMBEDDED:
                embedder.load_for_passages()
                pipeline.run(Phase.MEANING, _WITHOUT_WAITING)
                missing = 0
        except ModelUnavailableError:
            note("Keywords only: the embedding model is not here yet. `backstory index` downloads it.")
            return
    if missing:
        note(f"Search by meaning is incomplete until `backstory index` has embedded {counted(missing, 'more text')}.")
