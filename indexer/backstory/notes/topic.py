"""What a place in a note is about."""

import re
from collections.abc import Sequence

_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_UNDERLINE = re.compile(r" {0,3}(?:={3,}|-{3,})\s*")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_LINK_TARGET = re.compile(r"\]\([^)\s]*\)")
_LONGEST_TOPIC = 600
_FEW_WORDS = 4


def topic_at(lines: Sequence[str], line: int, selection: str = "") -> str:
    """The selection, else the paragraph or list item at the line, else the nearest heading above it."""
    text = selection.strip() or _paragraph(lines, line)
    if not selection.strip() and len(text.split()) < _FEW_WORDS:
        heading = _heading(lines, line)
        text = heading if text in heading else f"{heading} {text}"
    if not text:
        above = next((number for number in range(line - 1, max(line - 3, -1), -1) if _is_prose(lines[number])), None)
        text = "" if above is None else _paragraph(lines, above)
    return " ".join(_LINK_TARGET.sub("]", text[: _LONGEST_TOPIC * 2]).split())[:_LONGEST_TOPIC]


def paragraph_bounds(lines: Sequence[str], line: int) -> tuple[int, int]:
    """The first and last line of the paragraph or list item. Any other line stands alone."""
    first = last = line
    if _is_prose(lines[line]):
        while first > 0 and _is_prose(lines[first - 1]) and not _LIST_ITEM.match(lines[first]):
            first -= 1
        while last + 1 < len(lines) and _is_prose(lines[last + 1]) and not _LIST_ITEM.match(lines[last + 1]):
            last += 1
    return first, last


def _paragraph(lines: Sequence[str], line: int) -> str:
    first, last = paragraph_bounds(lines, line)
    return _LIST_ITEM.sub("", " ".join(lines[first : last + 1]), count=1).strip() if _is_prose(lines[line]) else ""


def _heading(lines: Sequence[str], line: int) -> str:
    for number in range(line, -1, -1):
        if heading := _HEADING.match(lines[number].removeprefix("\ufeff")):
            return heading[1].rstrip("# ")
        if number and _UNDERLINE.fullmatch(lines[number]) and _is_prose(lines[number - 1]):
            return lines[number - 1].strip()
    return ""


def _is_prose(line: str) -> bool:
    line = line.removeprefix("\ufeff")
    return bool(line.strip()) and not line.lstrip().startswith((">", "```")) and not _HEADING.match(line)
