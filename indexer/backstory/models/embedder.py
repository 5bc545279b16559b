"""The embedding model, through FastEmbed. Only `download` uses the network."""

import json
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from backstory.config.settings import DEFAULT_MODEL, Config
from backstory.errors import BackstoryError
from backstory.models.query_model import MODEL_FILE, QueryModel, turn_off_telemetry
from backstory.search.index.vector_store import Vectors, normalised
from backstory.system import remove

if TYPE_CHECKING:
    from fastembed import TextEmbedding

_MODEL_FILES = (MODEL_FILE, "onnx/model.onnx", "model_optimized.onnx", "model_quantized.onnx", "model.onnx")
_LONGEST_TEXT = 2000
_QUIET_HUB = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"}


class ModelUnavailableError(BackstoryError):
    pass


class Embedder:
    def __init__(self, config: Config) -> None:
        """Load the model from this machine's disk."""
        self._config = config
        with _loading(config):
            self._quick = QueryModel(config.folders.models) if config.settings.model == DEFAULT_MODEL else None
        self._token_count = (self._quick or self._fastembed).token_count

    def query(self, text: str) -> Vectors:
        text = text[:_LONGEST_TEXT]
        return normalised(self._quick.embed(text) if self._quick else _only(self._fastembed.query_embed(text)))

    def knows(self, word: str) -> bool:
        """Whether the word is in the model's vocabulary, which thus serves as a dictionary."""
        return self._token_count(word) <= self._token_count("a")

    def passage(self, text: str) -> Vectors:
        return normalised(_only(self._fastembed.embed([text[:_LONGEST_TEXT]])))

    def passages(self, texts: Sequence[str]) -> Vectors:
        self.load_for_passages()
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
            return np.stack(list(pool.map(self.passage, texts)))

    def load_for_passages(self) -> Self:
        """FastEmbed needs more of the model's files than a query does, so this can fail too."""
        _ = self._fastembed
        return self

    @cached_property
    def _fastembed(self) -> "TextEmbedding":
        with _loading(self._config):
            name, options = _registered(self._config)
            from fastembed import TextEmbedding

            # One thread and one text at a time is fastest on a CPU, and a text's vector then depends on it alone.
            cache = str(self._config.folders.models)
            return TextEmbedding(name, cache_dir=cache, threads=1, local_files_only=True, **options)


def is_enabled(config: Config) -> bool:
    return config.settings.model != "off"


def model_identity(config: Config) -> str:
    """Vectors of different identities are never mixed. A folder's model may be replaced in place."""
    folder = _local_folder(config)
    file = folder and _model_file(folder)
    if folder and file:
        state = (folder / file).stat()
        return f"{folder} {file} {state.st_size} {state.st_mtime_ns}"
    return config.settings.model


def download(config: Config) -> Embedder:
    """Fetch what is missing of the model, or all of it again if what is here does not load."""
    if _local_folder(config):
        return Embedder(config).load_for_passages()
    _fetch(config)
    try:
        return Embedder(config).load_for_passages()
    except ModelUnavailableError:
        remove(_fetch(config).parent.parent)
        _fetch(config)
        return Embedder(config).load_for_passages()


@contextmanager
def _loading(config: Config) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # The hub client, the tokenizer and ONNX Runtime each raise errors of their own.
        reason = "it has not been downloaded" if isinstance(error, FileNotFoundError) else _reason(error)
        raise ModelUnavailableError(f"The model {config.settings.model} cannot be loaded: {reason}.") from error


def _only(vectors: Iterable[Any]) -> Vectors:
    return np.asarray(next(iter(vectors)), np.float32)


def _fetch(config: Config) -> Path:
    try:
        name, _ = _registered(config)
        from fastembed import TextEmbedding
        from fastembed.text.onnx_embedding import OnnxTextEmbedding

        description = TextEmbedding._get_model_description(name)
        if description.sources.hf is None:
            raise ValueError("it is not on Hugging Face; download it yourself, and name its folder in the setting")
        patterns = [description.model_file, *description.additional_files]
        # FastEmbed's own retries sleep for most of a minute and hide the cause, so one attempt is made here.
        cache = str(config.folders.models)
        return Path(OnnxTextEmbedding.download_files_from_huggingface(description.sources.hf, cache, patterns))
    except Exception as error:
        raise ModelUnavailableError(
            f"The model {config.settings.model} could not be downloaded: {_reason(error)}"
        ) from error


def _registered(config: Config) -> tuple[str, dict[str, Any]]:
    """Make the configured model known to FastEmbed. Returns its name there, and the options that load it."""
    os.environ.update(_QUIET_HUB | os.environ)
    warnings.filterwarnings("ignore", module="huggingface_hub|fastembed")
    turn_off_telemetry()
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from loguru import logger

    logger.disable("fastembed")
    name, folder = config.settings.model, _local_folder(config)
    options = {"specific_model_path": str(folder)} if folder else {}
    if any(known["model"].lower() == name.lower() for known in TextEmbedding.list_supported_models()):
        return name, options
    if folder is None:
        if name != DEFAULT_MODEL:
            raise ValueError("FastEmbed has no model of that name, and it is not a folder")
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), 384, MODEL_FILE)
        return name, options
    file = _model_file(folder)
    if file is None:
        raise ValueError(f"the folder holds none of {', '.join(_MODEL_FILES)}")
    pooling = PoolingType.CLS if _json(folder / "1_Pooling/config.json").get("pooling_mode_cls_token") else None
    dimensions = _json(folder / "config.json").get("hidden_size", 0)
    TextEmbedding.add_custom_model(name, pooling or PoolingType.MEAN, True, ModelSource(hf=name), dimensions, file)
    return name, options


def _local_folder(config: Config) -> Path | None:
    folder = Path(os.path.expanduser(config.settings.model))
    return folder if folder.is_absolute() else None


def _model_file(folder: Path) -> str | None:
    return next((name for name in _MODEL_FILES if (folder / name).is_file()), None)


def _json(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}


def _reason(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
