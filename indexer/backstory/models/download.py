"""Have the embedding model, downloading it if need be."""

import contextlib
from concurrent.futures import Future, wait
from pathlib import Path
from threading import Thread

from backstory.config.settings import Config
from backstory.models import embedder
from backstory.models.embedder import Embedder, ModelUnavailableError
from backstory.progress import Progress, Report, Stage


def obtain_model(config: Config, report: Report) -> Embedder:
    """Progress is in megabytes."""
    with contextlib.suppress(ModelUnavailableError):
        return Embedder(config).load_for_passages()
    download: Future[Embedder] = Future()

    def run() -> None:
        try:
            download.set_result(embedder.download(config))
        except Exception as error:
            download.set_exception(error)

    # The hub client reports to terminals only, so progress is read off the folder's size.
    at_first = _megabytes(config.folders.models)
    report(Progress(Stage.DOWNLOADING))
    Thread(target=run, daemon=True).start()
    while not wait([download], timeout=0.25).done:
        report(Progress(Stage.DOWNLOADING, max(_megabytes(config.folders.models) - at_first, 0)))
    return download.result()


def _megabytes(folder: Path) -> int:
    total = 0
    with contextlib.suppress(OSError):
        for file in folder.rglob("*"):
            total += file.lstat().st_size
    return total // 1_000_000
