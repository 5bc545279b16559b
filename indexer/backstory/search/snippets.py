"""One line of a passage, around its matches."""

import re

from msgspec import Struct

from backstory.search.analysis import matching_spans
from backstory.text.plain import one_line, shorten
from backstory.text.prose import without_emphasis
from backstory.text.scanner import FENCE, HEADING

_TABLE_RULE = re.compile(r"[-|: ]{5,}")
_LEAD = 40


class Snippet(Struct, frozen=True):
    text: str
    highlights: list[tuple[int, int]]


def snippet(passage: str, terms: frozenset[str], width: int = 200) -> Snippet:
    text = one_line(" ".join(map(_without_marker, without_emphasis(passage).split("\n"))))
    spans = matching_spans(text, terms) if terms else []

    def variety(start: int) -> int:
        return len({text[first:last].lower() for first, last in spans if start <= first and last <= start + width // 2})

    focus = max((first for first, _ in spans), key=variety, default=0)
    start = 0 if focus < _LEAD else text.find(" ", focus - _LEAD, focus) + 1 or focus - _LEAD // 4
    prefix = "…" if start else ""
    shown = prefix + shorten(text[start:], width)
    shift = len(prefix) - start
    return Snippet(shown, [(a + shift, b + shift) for a, b in spans if a >= start and b + shift <= len(shown)])


def _without_marker(line: str) -> str:
    """Each line is judged alone, since a passage may start inside a block."""
    if fence := FENCE.match(line):
        return line[fence.end() :]
    if heading := HEADING.match(line):
        return heading["title"]
    return "" if _TABLE_RULE.fullmatch(line) else line
