"""The default model without FastEmbed, for queries. FastEmbed takes longer to import than a whole search may take.

A test holds its vectors equal to FastEmbed's.
"""

import os
from pathlib import Path

import numpy as np

from backstory.config.settings import DEFAULT_MODEL
from backstory.models.registry import DEFAULT_MODEL_FILE
from backstory.models.vectors import Vectors

_MOST_TOKENS = 512


def turn_off_telemetry() -> None:
    """Call it before anything imports ONNX Runtime, which otherwise makes a device id and queues events as it loads."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()


class QueryModel:
    def __init__(self, cache: Path) -> None:
        """`cache` is laid out by the Hugging Face client."""
        turn_off_telemetry()
        import onnxruntime
        from tokenizers import Tokenizer

        repository = cache / f"models--{DEFAULT_MODEL.replace('/', '--')}"
        folder = repository / "snapshots" / (repository / "refs" / "main").read_text(encoding="ascii").strip()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / DEFAULT_MODEL_FILE, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def embed(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs)[0][0].mean(axis=0), np.float32)

    def token_count(self, text: str) -> int:
        return len(self._tokenizer.encode(text).ids)
