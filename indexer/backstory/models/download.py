"""Fetch an embedding model. This is Backstory's only use of the network."""

import contextlib
from pathlib import Path

from backstory.errors import ModelUnavailableError
from backstory.models.embedder import Embedder, first_line
from backstory.models.fastembed_setup import register
from backstory.models.registry import EmbeddingModel
from backstory.processes.lanes import while_ticking
from backstory.progress import Progress, Report, Stage
from backstory.system import remove

_REPORT_SECONDS = 0.25


def download(model: EmbeddingModel, cache: Path, report: Report) -> Embedder:
    """Fetch what is missing of the model, or all of it again if what is here does not load."""
    # The hub client reports to terminals only, so progress is read off the folder's size.
    at_first = _megabytes(cache)

    def report_size() -> None:
        report(Progress(Stage.DOWNLOADING, max(_megabytes(cache) - at_first, 0)))

    report(Progress(Stage.DOWNLOADING))
    return while_ticking(lambda: _fetch_and_load(model, cache), _REPORT_SECONDS, report_size)


def _fetch_and_load(model: EmbeddingModel, cache: Path) -> Embedder:
    folder = _fetch(model, cache)
    try:
        return Embedder(model, cache).load_for_passages()
    except ModelUnavailableError:
        remove(folder.parent.parent)
        _fetch(model, cache)
        return Embedder(model, cache).load_for_passages()


def _fetch(model: EmbeddingModel, cache: Path) -> Path:
    try:
        register(model)
        from fastembed import TextEmbedding
        from fastembed.text.onnx_embedding import OnnxTextEmbedding

        description = TextEmbedding._get_model_description(model.name)
        if description.sources.hf is None:
            raise ValueError("it is not on Hugging Face; download it yourself, and name its folder in the setting")
        patterns = [description.model_file, *description.additional_files]
        # FastEmbed's own retries sleep for most of a minute and hide the cause, so one attempt is made here.
        return Path(OnnxTextEmbedding.download_files_from_huggingface(description.sources.hf, str(cache), patterns))
    except Exception as error:
        raise ModelUnavailableError(f"The model {model.name} could not be downloaded: {first_line(error)}") from error


def _megabytes(folder: Path) -> int:
    total = 0
    with contextlib.suppress(OSError):
        for file in folder.rglob("*"):
            total += file.lstat().st_size
    return total // 1_000_000
