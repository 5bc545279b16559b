"""Read Markdown as people and agents write it in chats: its code, headings and lists, its blocks and its sentences."""

import re
from collections.abc import Iterator

from msgspec import Struct

HEADING = re.compile(r" {0,3}(?P<level>#{1,6})\s+(?P<title>.*)")
LIST_MARKER = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")

_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_BOLD_LINE = re.compile(r"\*\*([^*]{1,80})\*\*:?\s*")
_NOT_PROSE = re.compile(r"\s*(?:[>|<]|[-=_*─]{3,}\s*$)")
_REASON_LABEL = re.compile(r"[\s*_-]*(?:rationale|reason|why)\**:\**\s*\w", re.IGNORECASE)
_SENTENCE_END = re.compile(
    r"""`[^`\n]{1,200}` | \b(?:e\.g|i\.e|vs|etc|cf)\. | (?P<end>[.!?]["')*]{0,3}(?=\s)|[。！？]) \s*""", re.VERBOSE
)
_BOLD = re.compile(r"`[^`\n]*`|\*\*(?=\S)([^*\n]+)(?<=\S)\*\*")
_LINK = re.compile(r"\[([^\[\]\n]+)\]\([^()\s]+\)")
_ATTACHMENT = re.compile(r"\[(?:Image|Pasted text)[^\]\n]*\]")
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
        heading, bold = HEADING.fullmatch(text, start, end), _BOLD_LINE.fullmatch(text, start, end)
        if heading or (bold and not is_item):
            level = len(heading["level"]) if heading else _BOLD_LEVEL
            outline = {outer: title for outer, title in outline.items() if outer < level}
            outline[level], number = heading["title"] if heading else text[start:end].strip("*: "), 0
        else:
            yield Block(start, end, tuple(outline.values()), is_item, number)
            number += 1


def sentence_spans(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    end = len(text) if end is None else end
    spans = []
    for found in _SENTENCE_END.finditer(text, start, end):
        if found["end"]:
            spans.append(Span(start, found.end("end")))
            start = found.end()
    return [*spans, Span(start, end)] if start < end else spans


def sentences(paragraph: str) -> list[str]:
    return [paragraph[span.start : span.end] for span in sentence_spans(paragraph)]


def lines_and_code(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is fenced code or one of its fences. People also type fences at the end of a line."""
    fence = ""
    for line in text.split("\n"):
        if fence:
            yield line, True
            fence = "" if closes_fence(line, fence) or _trailing_fence(line) == fence else fence
        else:
            opening = opening_fence(line)
            yield line, bool(opening)
            fence = opening or _trailing_fence(line)


def prose_lines(text: str) -> list[str]:
    """Those that are neither blank nor fenced."""
    return [line for line, is_code in lines_and_code(text) if line.strip() and not is_code]


def opening_fence(line: str) -> str:
    """The backticks or tildes with which the line opens a block of code, if it does."""
    found = _FENCE.match(line)
    return found[1] if found else ""


def closes_fence(line: str, fence: str) -> bool:
    stripped = line.strip()
    return stripped.startswith(fence) and not stripped.strip(fence[0])


def without_list_marker(line: str) -> str:
    marker = LIST_MARKER.match(line)
    return line[marker.end() :] if marker else line


def without_emphasis(text: str) -> str:
    """For places that would show the asterisks. Those of `**kwargs` or in a code span stay."""
    return _BOLD.sub(lambda found: found[1] or found[0], text) if "**" in text else text


def without_markup(text: str) -> str:
    """Without emphasis, the targets of links, and what stands in for an image or a paste. Code spans stay."""
    return without_emphasis(_LINK.sub(r"\1", _ATTACHMENT.sub("", text)))


def _trailing_fence(line: str) -> str:
    return "```" if line.rstrip().endswith("```") and line.count("```") == 1 else ""


def _runs_of_lines(text: str) -> Iterator[tuple[int, int, bool]]:
    """Chats break lines between thoughts, so a line joins the last only if it was wrapped or gives its reason."""
    run: tuple[int, int, bool] | None = None
    following, may_continue = 0, False
    for line, is_code in lines_and_code(text):
        start, following = following, following + len(line) + 1
        if is_code or not line.strip() or _NOT_PROSE.match(line):
            may_continue = False
            continue
        item, end = LIST_MARKER.match(line), start + len(line.rstrip())
        is_wrapped = may_continue and not item and line.lstrip()[0].islower()
        if run and (is_wrapped or (_REASON_LABEL.match(line) and start - run[1] <= 2 and text[run[0]] != "#")):
            run = (run[0], end, run[2])
        else:
            yield from [run] if run and run[0] < run[1] else ()
            run = (start + (item.end() if item else len(line) - len(line.lstrip())), end, bool(item))
        may_continue = not HEADING.match(line) and not line.rstrip().endswith((".", ":", "!", "?", "*"))
    yield from [run] if run and run[0] < run[1] else ()
