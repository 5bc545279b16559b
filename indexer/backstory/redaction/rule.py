"""The shape that all rules share."""

from collections.abc import Callable, Iterable
from typing import Protocol

from msgspec import Struct

ByteRange = tuple[int, int]


class RuleMatch(Protocol):
    def span(self, group: int = 0, /) -> ByteRange: ...


class Rule(Struct, frozen=True):
    pattern: str
    """In RE2's syntax. It finds the places that are worth a look."""
    secrets: Callable[[str, RuleMatch], Iterable[ByteRange]]
    """Takes that look. The text is UTF-8 read as Latin-1, so that its positions are those of RE2's bytes."""
    cue: str = ""
    """A cheaper pattern that matches wherever `pattern` does."""


def group(text: str, match: RuleMatch, number: int = 1) -> str:
    start, end = match.span(number)
    return text[start:end]
