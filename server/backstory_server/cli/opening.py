"""Open a history for a command that reads it."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.errors import BusyError
from backstory.history import History
from backstory.indexing.indexer import Indexer
from backstory.models.embedder import Embedder, ModelUnavailableError, is_enabled
from backstory.status.safety import urgent_warnings
from backstory.text.plain import counted
from backstory_server.cli.output import hide_from_output, note, progress_bars

_QUICKLY_EMBEDDED = 300


def open_history(workspace: str, everything: bool = False) -> History:
    return History(load_config(Folders.from_environment()), None if everything else [os.path.abspath(workspace)])


@contextmanager
def caught_up(workspace: str, everything: bool = False, *, vectors: bool = False) -> Iterator[History]:
    """With new sessions saved and searchable by keyword, unless another process is doing just that."""
    with open_history(workspace, everything) as history, ThreadPoolExecutor(1) as loader:
        model = loader.submit(Embedder, history.config) if vectors and is_enabled(history.config) else None
        for problem in (*history.config.problems, *catch_up(history), *urgent_warnings(history)):
            note(problem)
        hide_from_output(history.redactor_of_unapplied())
        if model:
            _use_vectors(history, model)
        yield history


def catch_up(history: History) -> list[str]:
    """Returns what the user should know."""
    with progress_bars() as report:
        indexer = Indexer(history, report)
        try:
            indexer.update_keywords(wait=False)
        except BusyError:
            return [BUSY]
    return indexer.ingest.discovery.problems


BUSY = "Another Backstory process is indexing; this answer covers what it has finished."


def _use_vectors(history: History, loading: Future[Embedder]) -> None:
    """Embed what is new if that is quick. `index` does the rest."""
    if not len(history.searcher.index.snapshot()):
        return
    with progress_bars() as report:
        indexer = Indexer(history, report)
        try:
            model = history.searcher.embedder = loading.result()
            if 0 < (missing := indexer.unembedded_count()) <= _QUICKLY_EMBEDDED:
                indexer.update_vectors(lambda: model, wait=False)
                missing = 0
        except BusyError:
            pass
        except ModelUnavailableError:
            note("Keywords only: the embedding model is not here yet. `backstory index` downloads it.")
            return
    if missing:
        note(f"Search by meaning is incomplete until `backstory index` has embedded {counted(missing, 'more text')}.")
