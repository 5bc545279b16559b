"""Pick the part of a message or a plan that speaks of some code."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

_FENCE = re.compile(r"\s*(```|~~~)")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_LIST_MARK = re.compile(r"^(?:>\s*)*(?:(?:[-*+]|\d+[.)])\s+(?:\[[ x]\]\s+)?)?")
_NUMBERING = re.compile(r"^(?:(?:step|phase|task|part)\s+)?\d+\w?(?:\.\d+)*\s*[.):—–-]\s*", re.IGNORECASE)
_DECORATION = re.compile(r"\*\*|\[(?:Image|Pasted text)[^\]\n]*\]")
_LINK = re.compile(r"\[([^\[\]\n]+)\]\([^()\s]+\)")
_FOLDERS = re.compile(r"(?<![\w/:.@-])@?/?(?:[\w.@-]+/)+(?=[\w.-]+\.\w)")
_NAME = re.compile(r"[^\W\d]\w{2,}")
_NAME_PART = re.compile(r"[A-Z]?[^\W\dA-Z_]{3,}|[A-Z]{3,}(?![a-z])")
_LONGEST_TEXT = 30_000


class Paragraph(Struct, frozen=True):
    """A paragraph or a list item, without its markup but for code spans."""

    text: str
    heading: str
    terms: frozenset[str]
    nearby_terms: frozenset[str]
    """Those of its headings and of the code that follows it."""


@lru_cache(maxsize=256)
def paragraphs(markdown: str) -> tuple[Paragraph, ...]:
    return tuple(
        Paragraph(_plain(text), _NUMBERING.sub("", _plain(headings[-1])), terms(text), terms(" ".join(headings + code)))
        for headings, text, code in _blocks(markdown[:_LONGEST_TEXT])
        if _NAME.search(_DECORATION.sub("", text))
    )


def terms(text: str) -> frozenset[str]:
    """Names, both whole and in parts."""
    names = " ".join(set(_NAME.findall(text)))
    return frozenset(f"{names} {' '.join(_NAME_PART.findall(names))}".lower().split())


def relevance(candidates: Sequence[Paragraph], wanted: dict[str, float]) -> list[float]:
    """How much each paragraph says of the weighted terms. A term that all of them use says little."""
    own = [each.terms.intersection(wanted) for each in candidates]
    nearby = [each.nearby_terms.intersection(wanted) - each.terms for each in candidates]
    counts = Counter(term for found in own + nearby for term in found)
    worth = {term: wanted[term] * min(len(term), 12) / 6 / math.sqrt(count) for term, count in counts.items()}
    return [
        (sum(map(worth.__getitem__, ours)) + sum(map(worth.__getitem__, theirs)) / 2) / (1 + len(each.terms) / 60)
        for each, ours, theirs in zip(candidates, own, nearby, strict=True)
    ]


def _plain(text: str) -> str:
    return " ".join(_FOLDERS.sub("", _LINK.sub(r"\1", _DECORATION.sub("", text))).split())


def _blocks(markdown: str) -> Iterator[tuple[list[str], str, list[str]]]:
    """Each block's headings, text and following code."""
    headings, text, code = [""], "", list[str]()
    is_open = in_fence = False
    for line in markdown.split("\n"):
        if _FENCE.match(line):
            in_fence, is_open = not in_fence, False
            continue
        if in_fence:
            code.append(line)
            continue
        line = line.strip()
        heading, content = _HEADING.match(line), _LIST_MARK.sub("", line)
        if line.startswith("|"):
            content = " · ".join(cell.strip() for cell in line.strip("|").split("|"))
        if is_open and line and content == line and not heading:
            text += f" {line}"
        elif line:
            yield headings, text, code
            text, code = "" if heading else content, []
            if heading:
                headings = [*(headings + [""] * 6)[: len(heading[1]) - 1], heading[2]]
        is_open = bool(line) and not heading
    yield headings, text, code
