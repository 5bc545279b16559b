"""Make a model known to FastEmbed, and keep FastEmbed and what it brings quiet."""

import json
import os
import warnings
from pathlib import Path
from typing import Any

from backstory.config.settings import DEFAULT_MODEL
from backstory.models.query_model import turn_off_telemetry
from backstory.models.registry import DEFAULT_MODEL_FILE, MODEL_FILES, EmbeddingModel

_QUIET_HUB = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_VERBOSITY": "error"}


def register(model: EmbeddingModel) -> None:
    """Call it before importing FastEmbed."""
    os.environ.update(_QUIET_HUB | os.environ)
    warnings.filterwarnings("ignore", module="huggingface_hub|fastembed")
    turn_off_telemetry()
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from loguru import logger

    logger.disable("fastembed")
    name, folder = model.name, model.folder
    if any(known["model"].lower() == name.lower() for known in TextEmbedding.list_supported_models()):
        return
    if folder is None:
        if name != DEFAULT_MODEL:
            raise ValueError("FastEmbed has no model of that name, and it is not a folder")
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), 384, DEFAULT_MODEL_FILE)
        return
    if model.file is None:
        raise ValueError(f"the folder holds none of {', '.join(MODEL_FILES)}")
    uses_first_token = _json(folder / "1_Pooling/config.json").get("pooling_mode_cls_token")
    pooling = PoolingType.CLS if uses_first_token else PoolingType.MEAN
    dimensions = _json(folder / "config.json").get("hidden_size", 0)
    TextEmbedding.add_custom_model(name, pooling, True, ModelSource(hf=name), dimensions, model.file)


def _json(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}
