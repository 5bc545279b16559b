"""Estimate tokens without the model's tokenizer."""

import math

BYTES_PER_TOKEN = 3.5
"""Of UTF-8. English prose takes about four, and code and other scripts about three."""


def tokens_in(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)
