"""Replace the secrets in a text. RE2 keeps every pattern, the user's too, to linear time.

The number of lines never changes, which lets a redacted buffer be compared with redacted hunks line by line.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import re2

from backstory.redaction.rules import RULES, Rule

REDACTED = "[redacted]"


class Redactor:
    def __init__(self, user_patterns: Iterable[str] = ()) -> None:
        self.user_patterns = tuple(user_patterns)

    def __call__(self, text: str) -> str:
        if not text:
            return text
        encoded = text.encode(errors="replace")
        if not any(gate.search(encoded) for gate in self._gates):
            return text
        pieces: list[str] = []
        done = 0
        for start, end in sorted(self._secrets(encoded)):
            if end > done:
                hidden = encoded[max(start, done) : end].decode(errors="replace")
                pieces += (encoded[done:start].decode(errors="replace"), re.sub(r"[^\r\n]+", REDACTED, hidden))
                done = end
        return "".join(pieces) + encoded[done:].decode(errors="replace")

    def _secrets(self, encoded: bytes) -> Iterator[tuple[int, int]]:
        for pattern, rule in self._rules:
            for match in pattern.finditer(encoded):
                start, end = match.span(1)
                if rule.confirms(
                    encoded[match.start() : start].decode(errors="replace"), match[1].decode(errors="replace")
                ):
                    # A private key's match runs one dash into its footer, to be sure of its short last line.
                    yield start, end - (match[1].endswith(b"-") and match[0].startswith(b"PRIVATE"))
        for pattern in self._gates[1:]:
            yield from (match.span() for match in pattern.finditer(encoded) if match[0])

    @cached_property
    def _gates(self) -> list[Any]:
        """One pass over all built-in rules clears nearly every text."""
        options = re2.Options()
        options.never_capture = True
        built_in = "|".join(f"(?:{rule.pattern})" for rule in RULES)
        return [re2.compile(pattern.encode(), options) for pattern in (built_in, *self.user_patterns)]

    @cached_property
    def _rules(self) -> list[tuple[Any, Rule]]:
        return [(re2.compile(rule.pattern.encode()), rule) for rule in RULES]
