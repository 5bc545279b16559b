"""Read Markdown as people and agents write it in chats: its code, headings and lists, its blocks and its sentences."""

import re
from collections.abc import Iterator

from msgspec import Struct

from backstory.text.scanner import CODE, HEADING, ITEM, LineKind, chat_lines

_LIST_MARKER = re.compile(rf"{ITEM.pattern}\s*(?:\[[ xX]\]\s+)?")
_BOLD_LINE = re.compile(r"\*\*([^*]{1,80})\*\*:?\s*")
_REASON_LABEL = re.compile(r"[\s*_-]*(?:rationale|reason|why)\**:\**\s*\w", re.IGNORECASE)
_SENTENCE_END = re.compile(
    r"""`[^`\n]{1,200}` | \b(?:e\.g|i\.e|vs|etc|cf)\. | (?P<end>[.!?]["')*]{0,3}(?=\s)|[。！？]) \s*""", re.VERBOSE
)
_BOLD = re.compile(r"`[^`\n]*`|\*\*(?=\S)([^*\n]+)(?<=\S)\*\*")
_LINK = re.compile(r"\[([^\[\]\n]+)\]\([^()\s]+\)")
_ATTACHMENT = re.compile(r"\[(?:Image|Pasted text)[^\]\n]*\]")
_BOLD_LEVEL = 7
_PROSE = (LineKind.TEXT, LineKind.ITEM, LineKind.HEADING)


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


def prose_lines(text: str) -> list[tuple[str, LineKind]]:
    """Those that are neither blank nor code."""
    return [(line, kind) for line, kind in chat_lines(text) if kind is not LineKind.BLANK and kind not in CODE]


def without_list_marker(line: str) -> str:
    marker = _LIST_MARKER.match(line)
    return line[marker.end() :] if marker else line


def without_emphasis(text: str) -> str:
    """For places that would show the asterisks. Those of `**kwargs` or in a code span stay."""
    return _BOLD.sub(lambda found: found[1] or found[0], text) if "**" in text else text


def without_markup(text: str) -> str:
    """Without emphasis, the targets of links, and what stands in for an image or a paste. Code spans stay."""
    return without_emphasis(_LINK.sub(r"\1", _ATTACHMENT.sub("", text)))


def _runs_of_lines(text: str) -> Iterator[tuple[int, int, bool]]:
    """Chats break lines between thoughts, so a line joins the last only if it was wrapped or gives its reason."""
    run: tuple[int, int, bool] | None = None
    following, may_continue = 0, False
    for line, kind in chat_lines(text):
        start, following = following, following + len(line) + 1
        if kind not in _PROSE or line.lstrip().startswith("<"):
            may_continue = False
            continue
        item, end = _LIST_MARKER.match(line), start + len(line.rstrip())
        is_wrapped = may_continue and not item and line.lstrip()[0].islower()
        if run and (is_wrapped or (_REASON_LABEL.match(line) and start - run[1] <= 2 and text[run[0]] != "#")):
            run = (run[0], end, run[2])
        else:
            yield from [run] if run and run[0] < run[1] else ()
            run = (start + (item.end() if item else len(line) - len(line.lstrip())), end, bool(item))
        may_continue = kind is not LineKind.HEADING and not line.rstrip().endswith((".", ":", "!", "?", "*"))
    yield from [run] if run and run[0] < run[1] else ()
