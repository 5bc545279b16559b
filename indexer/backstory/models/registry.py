"""What is known of an embedding model by its name, without loading it."""

import os
import re
from pathlib import Path

from msgspec import Struct

DEFAULT_MODEL_FILE = "onnx/model_quantized.onnx"
MODEL_FILES = (DEFAULT_MODEL_FILE, "onnx/model.onnx", "model_optimized.onnx", "model_quantized.onnx", "model.onnx")

_PREFIXES = (
    (r"arctic-embed.*v2", "query: ", ""),
    (r"arctic-embed", "Represent this sentence for searching relevant passages: ", ""),
    (r"nomic-embed", "search_query: ", "search_document: "),
    (r"(?<![a-z\d])e5(?![a-z\d]|.*instruct)", "query: ", "passage: "),
)
"""These families were trained with a prefix on each query, and on each passage. FastEmbed adds none."""


class EmbeddingModel(Struct, frozen=True):
    name: str
    """As the `model` setting gives it."""
    folder: Path | None
    """For one that is not from FastEmbed's catalogue."""
    file: str | None
    """Within that folder."""
    query_prefix: str
    passage_prefix: str
    identity: str
    """Vectors of different identities are never mixed."""


def embedding_model(name: str) -> EmbeddingModel | None:
    """None for "off"."""
    if name == "off":
        return None
    path = Path(os.path.expanduser(name))
    folder = path if path.is_absolute() else None
    file = next((each for each in MODEL_FILES if folder and (folder / each).is_file()), None)
    # The Hugging Face client keeps a model in `models--<name>/snapshots/<commit>`.
    family = (path.parts[-3] if path.parent.name == "snapshots" else path.name).lower()
    query, passage = next((prefixes for pattern, *prefixes in _PREFIXES if re.search(pattern, family)), ("", ""))
    identity = name
    if folder and file:
        # A folder's model may be replaced in place.
        state = (folder / file).stat()
        identity = f"{folder} {file} {state.st_size} {state.st_mtime_ns}"
    return EmbeddingModel(name, folder, file, query, passage, f"{identity} {passage}" if passage else identity)
