"""Replace the secrets in a text. RE2 keeps every pattern, the user's too, to linear time.

The number of lines never changes, which lets a redacted buffer be compared with redacted hunks line by line.
"""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any

import re2

from backstory.redaction.rule import ByteRange
from backstory.redaction.rules import RULES

REDACTED = "[redacted]"

_MARK = REDACTED.encode()
_MOST_PASSES = 4


class Redactor:
    def __init__(self, user_patterns: Iterable[str] = ()) -> None:
        self.user_patterns = tuple(user_patterns)

    def __call__(self, text: str) -> str:
        if not text:
            return text
        encoded = original = text.encode(errors="replace")
        spans = _built_in_secrets(encoded)
        spans += [match.span() for pattern in self._compiled for match in pattern.finditer(encoded) if match[0]]
        # Taking out one secret can show where its neighbour begins or ends.
        for _ in range(_MOST_PASSES):
            if not spans or (hidden := _hide(encoded, spans)) == encoded:
                break
            encoded, spans = hidden, _built_in_secrets(hidden)
        return text if encoded is original else encoded.decode(errors="replace")

    @cached_property
    def _compiled(self) -> list[Any]:
        return [re2.compile(pattern.encode()) for pattern in self.user_patterns]


def _built_in_secrets(encoded: bytes) -> list[ByteRange]:
    # A token may follow an escaped line break. Saying that in every cue would double the cost of the pass.
    spaced = encoded.replace(b"\\n", b" ").replace(b"\\t", b" ") if b"\\" in encoded else encoded
    if not (cued := _cues().Match(spaced)):
        return []
    text = encoded.decode("latin-1")
    return [
        span
        for number in cued
        for match in _pattern(number).finditer(encoded)
        for span in RULES[number].secrets(text, match)
    ]


def _hide(encoded: bytes, spans: list[ByteRange]) -> bytes:
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        elif _MARK not in encoded[max(end - len(_MARK), 0) : start + len(_MARK)]:
            merged.append([start, end])
    pieces, done = [], 0
    for start, end in merged:
        pieces += [encoded[done:start], re.sub(rb"[^\r\n]+", _MARK, encoded[start:end])]
        done = end
    return b"".join(pieces) + encoded[done:]


@cache
def _cues() -> Any:
    """One pass tells which rules are worth running, so most are never even compiled."""
    cues = re2.Set.SearchSet(_options())
    for rule in RULES:
        cues.Add((rule.cue or rule.pattern).encode())
    cues.Compile()
    return cues


@cache
def _pattern(number: int) -> Any:
    return re2.compile(RULES[number].pattern.encode(), _options())


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    # The automaton grows only as it is used. At the default of 8 MB, that of the cues is dropped and built again.
    options.max_mem = 32 << 20
    return options
