"""Cut a message into blocks of prose and their sentences, each with its place in the message's outline."""

import re
from collections.abc import Iterator

from msgspec import Struct

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_BOLD_LINE = re.compile(r"\*\*([^*]{1,80})\*\*:?\s*")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_NOT_PROSE = re.compile(r"\s*(?:[>|<]|[-=_*─]{3,}\s*$)")
_SENTENCE_END = re.compile(
    r"""`[^`\n]{1,200}` | \b(?:e\.g|i\.e|vs|etc|cf)\. | (?P<end>[.!?]["')*]{0,3}(?=\s)|[。！？]) \s*""", re.VERBOSE
)
_REASON_LABEL = re.compile(r"[\s*_-]*(?:rationale|reason|why)\**:\**\s*\w", re.IGNORECASE)
_BOLD_LEVEL = 7


class Span(Struct, frozen=True):
    start: int
    end: int


class Block(Struct, frozen=True):
    """A paragraph, or a list item without its marker."""

    start: int
    end: int
    headings: tuple[str, ...]
    """Outermost first. A line that is all bold counts as one."""
    is_item: bool
    number: int
    """Within its section, from 0."""


def blocks(text: str) -> Iterator[Block]:
    """Code, tables and quotations are left out."""
    outline: dict[int, str] = {}
    number = 0
    for start, end, is_item in _runs_of_lines(text):
        heading, bold = _HEADING.fullmatch(text, start, end), _BOLD_LINE.fullmatch(text, start, end)
        if heading or (bold and not is_item):
            level = len(heading[1]) if heading else _BOLD_LEVEL
            outline = {outer: title for outer, title in outline.items() if outer < level}
            outline[level], number = heading[2] if heading else text[start:end].strip("*: "), 0
        else:
            yield Block(start, end, tuple(outline.values()), is_item, number)
            number += 1


def sentences(text: str, start: int, end: int) -> list[Span]:
    spans = []
    for found in _SENTENCE_END.finditer(text, start, end):
        if found["end"]:
            spans.append(Span(start, found.end("end")))
            start = found.end()
    return [*spans, Span(start, end)] if start < end else spans


def _runs_of_lines(text: str) -> Iterator[tuple[int, int, bool]]:
    """Chats break lines between thoughts, so a line joins the last only if it was wrapped or gives its reason."""
    run: tuple[int, int, bool] | None = None
    fence, following, may_continue = "", 0, False
    for line in text.split("\n"):
        start, following = following, following + len(line) + 1
        marker, end = _FENCE.match(line), start + len(line.rstrip())
        if fence or marker:
            fence = "" if fence and marker and marker[1].startswith(fence) else fence or (marker[1] if marker else "")
        if fence or marker or not line.strip() or _NOT_PROSE.match(line):
            may_continue = False
            continue
        item = _ITEM.match(line)
        is_wrapped = may_continue and not item and line.lstrip()[0].islower()
        if run and (is_wrapped or (_REASON_LABEL.match(line) and start - run[1] <= 2 and text[run[0]] != "#")):
            run = (run[0], end, run[2])
        else:
            yield from [run] if run and run[0] < run[1] else ()
            run = (start + (item.end() if item else len(line) - len(line.lstrip())), end, bool(item))
        may_continue = not _HEADING.match(line) and not line.rstrip().endswith((".", ":", "!", "?", "*"))
    yield from [run] if run and run[0] < run[1] else ()
