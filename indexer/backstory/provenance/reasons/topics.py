"""Find the paragraph that speaks of some code."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from backstory.provenance.names import compound_names, names_in
from backstory.provenance.reasons.paragraphs import Paragraph, gives_a_reason

LEAST_RELEVANCE = 1.5

_FILE_NAME = re.compile(r"`([\w.-]+\.[a-z]{1,4})(?::[\d-]+)?`")
_TESTS = re.compile(r"(?i)test|spec")
_CHECKS = re.compile(r"(?i)\b(?:tests?|testing|verif\w+|files? (?:to (?:modify|change)|changed|modified))\b")
_LEFT_ALONE = re.compile(r"(?i)\b(?:not changed|unchanged|out of scope|non-goals?|no changes?)\b")
_NEARBY_LINES, _FURTHEST_OPENER = 6, 300
_WORTH_OF_A_REASON, _WORTH_OF_CHECKS, _WORTH_OF_LOOSE_WORDS = 1.5, 0.4, 0.6


class Topic(Struct, frozen=True):
    """The code in question."""

    weights: dict[str, float] = {}
    """By name."""
    file_name: str = ""
    telling_names: frozenset[str] = frozenset()
    """Those that tell its line from other code."""
    anchors: frozenset[str] = frozenset()
    """Those, and the names of the blocks around it."""


def topic_of(file_name: str, lines: Sequence[str], line: int) -> Topic:
    nearby = "\n".join(text[:300] for text in lines[max(line - _NEARBY_LINES, 0) : line + _NEARBY_LINES + 1])
    text = lines[line][:1000]
    stem = file_name.rpartition(".")[0] or file_name
    blocks = " ".join(_enclosing(lines, line))
    weighted = ((nearby, 0.4), (stem, 0.6), (blocks, 0.7), (text, 1.0))
    weights = {name: weight for source, weight in weighted for name in names_in(source)}
    own, around = (frozenset(name.lower() for name in compound_names(code)) for code in (text, blocks))
    return Topic(weights, file_name, own, own | around)


def relevance(candidates: Sequence[Paragraph], topic: Topic) -> list[float]:
    """How much each paragraph says of the weighted names. A name that all of them use says little."""
    wanted = topic.weights
    own = [each.names.intersection(wanted) for each in candidates]
    nearby = [each.nearby_names.intersection(wanted) - each.names for each in candidates]
    counts = Counter(name for found in own + nearby for name in found)
    worth = {name: wanted[name] * min(len(name), 12) / 6 / math.sqrt(count) for name, count in counts.items()}
    return [
        (sum(map(worth.__getitem__, ours)) + sum(map(worth.__getitem__, theirs)) / 2) / (1 + len(each.names) / 60)
        if (ours or theirs) and not _is_about_other_files(each, topic)
        else 0
        for each, ours, theirs in zip(candidates, own, nearby, strict=True)
    ]


def merits(candidates: Sequence[Paragraph], topic: Topic) -> list[float]:
    """Relevance, with more for a paragraph that gives a reason, and less for one about tests if the code is none."""
    is_a_test = bool(_TESTS.search(topic.file_name))
    return [
        score
        * (_WORTH_OF_A_REASON if gives_a_reason(each.text) else 1)
        * (_WORTH_OF_CHECKS if not is_a_test and _CHECKS.search(each.heading) else 1)
        * (not _LEFT_ALONE.search(each.heading))
        * (1 if _is_anchored(each, topic) else _WORTH_OF_LOOSE_WORDS)
        for each, score in zip(candidates, relevance(candidates, topic), strict=True)
    ]


def _enclosing(lines: Sequence[str], line: int) -> Iterator[str]:
    """The lines that open the blocks around it, such as its function's."""
    depth = len(lines[line]) - len(lines[line].lstrip())
    for text in reversed(lines[max(line - _FURTHEST_OPENER, 0) : line]):
        if (indent := len(text) - len(text.lstrip())) < depth and any(map(str.isalpha, text)):
            depth = indent
            yield " ".join(compound_names(text[:300]))


def _is_anchored(paragraph: Paragraph, topic: Topic) -> bool:
    """Whether it spells out a name of the code, which ordinary words in common do not prove."""
    return not topic.anchors or not topic.anchors.isdisjoint(paragraph.names | paragraph.nearby_names)


def _is_about_other_files(paragraph: Paragraph, topic: Topic) -> bool:
    files = _FILE_NAME.findall(f"{paragraph.heading} {paragraph.text}")
    return bool(files) and topic.file_name not in files and topic.telling_names.isdisjoint(paragraph.names)
