"""Every piece of a message that could be quoted as a decision. Only its form counts here, and never its wording."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from backstory.decisions import wording
from backstory.text.prose import Block, Span, blocks, sentence_spans

LONGEST_QUOTE = 650
_COMFORTABLE_QUOTE = 450
_LONGEST_TEXT = 60_000
_SHORTEST_WRAPPED_LINE = 60
_FEWEST_WORDS = 3
_OPENING_TAG = re.compile(r"^[ \t]*<([A-Za-z][\w-]*+)[^>\n]*>", re.MULTILINE)
_PROSE_WORD = re.compile(r"(?<![^\s(*\"“])[^\W\d_]{2,}(?![^\s,.;:!?)*'’\"”/-])")
_COLONS, _AFTER_A_COLON = (":", "："), "*_ "
_NEXT_LINE = re.compile(r"\s*\n(?P<indent>[ \t]*)\S")
_BETWEEN_ITEMS = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")


class Shape(StrEnum):
    PARAGRAPH = "paragraph"
    ITEM = "item"
    LIST = "list"
    """All of its items, with the line that introduces them."""
    CAPTION = "caption"
    """It introduces code, a table, or a list that cannot be quoted whole."""


class Candidate(Struct, frozen=True):
    start: int
    end: int
    shape: Shape
    block: Block
    introduction: Span | None
    """The sentence, ending in a colon, that leads to its list or paragraph."""
    previous: Span | None
    """The sentence before it, if that is in the same section."""


def candidates(text: str) -> Iterator[Candidate]:
    """In the order of the text. A list overlaps its items, and no candidate ends in a question."""
    found = _own_blocks(text if len(text) <= _LONGEST_TEXT else text[: text.rfind("\n", 0, _LONGEST_TEXT) + 1])
    introductions: dict[int, Span] = {}
    previous = None
    for number, block in enumerate(found):
        sentences = sentence_spans(text, block.start, block.end)
        previous = previous if block.number else None
        introduced = _introduced(text, found, number)
        introductions |= dict.fromkeys((each.start for each in introduced), sentences[-1])
        for first, last in _pieces(sentences):
            stated = [each for each in sentences[first : last + 1] if not is_question(text[each.start : each.end])]
            shape = Shape.ITEM if block.is_item else Shape.PARAGRAPH
            start = sentences[first].start
            end = stated[-1].end if stated else start
            if ends_in_colon(text[start:end]):
                if _is_whole(text, found, number, introduced) and introduced[-1].end - start <= LONGEST_QUOTE:
                    shape, end = Shape.LIST, introduced[-1].end
                else:
                    shape, end = Shape.CAPTION, start + len(without_colon(text[start:end]))
            if end - start <= LONGEST_QUOTE and is_prose(text[start:end]):
                yield Candidate(start, end, shape, block, introductions.get(block.start), previous)
            previous = sentences[last]


def is_prose(text: str) -> bool:
    """A line of a log or of code is not."""
    words = len(_PROSE_WORD.findall(text))
    return words >= _FEWEST_WORDS and words * 3 > len(text.split())


def is_question(sentence: str) -> bool:
    return sentence.rstrip("*) ").endswith(("?", "？")) or bool(wording.QUESTION.match(sentence))


def ends_in_colon(text: str) -> bool:
    return text.rstrip(_AFTER_A_COLON).endswith(_COLONS)


def without_colon(text: str) -> str:
    """Without the one that ends it, if any, and what follows that."""
    while ends_in_colon(text):
        text = text.rstrip(_AFTER_A_COLON)[:-1].rstrip()
    return text


def _own_blocks(text: str) -> list[Block]:
    """With wrapped lines joined, and without what is within tags: programs wrap what they add or paste in those."""
    edges = _edges_of_elements(text)
    joined: list[Block] = []
    for block in blocks(text):
        if bisect_right(edges, block.start) % 2:
            continue
        if joined and _is_wrapped(text, joined[-1], block):
            joined[-1] = replace(joined[-1], end=block.end)
        else:
            joined.append(block)
    return joined


def _edges_of_elements(text: str) -> list[int]:
    """Where the outermost ones start and end, in turn."""
    edges: list[int] = []
    unclosed: set[str] = set()
    for tag in _OPENING_TAG.finditer(text):
        closing = f"</{tag[1]}>"
        if closing in unclosed or (edges and tag.start() < edges[-1]):
            continue
        if (end := text.find(closing, tag.end())) < 0:
            unclosed.add(closing)
        else:
            edges += (tag.start(), end + len(closing))
    return edges


def _is_wrapped(text: str, before: Block, block: Block) -> bool:
    gap, line = text[before.end : block.start], text[text.rfind("\n", 0, before.end) + 1 : before.end]
    is_unfinished = len(line) >= _SHORTEST_WRAPPED_LINE and not line.rstrip("*)").endswith((".", ":", "!", "?"))
    return is_unfinished and gap.isspace() and gap.count("\n") == 1 and not text.startswith("**", block.start)


def _introduced(text: str, found: Sequence[Block], number: int) -> list[Block]:
    """The list or the paragraph that a block's colon announces."""
    block, following = found[number], range(number + 1, len(found))
    if not ends_in_colon(text[block.start : block.end]) or not following:
        return []
    if text[block.end : found[number + 1].start].isspace():
        return [found[number + 1]]
    depth = _indent(text, block) if block.is_item else -1

    def is_in_list(at: int) -> bool:
        is_next = _BETWEEN_ITEMS.fullmatch(text, found[at - 1].end, found[at].start)
        return bool(is_next) and _indent(text, found[at]) > depth

    return [found[at] for at in takewhile(is_in_list, following)]


def _is_whole(text: str, found: Sequence[Block], number: int, introduced: Sequence[Block]) -> bool:
    """Whether what a block introduces ends there. A list may go on with code or with a paragraph under an item."""
    if not introduced or ends_in_colon(text[introduced[-1].start : introduced[-1].end]):
        return False
    if not introduced[0].is_item:
        return True
    depth, line = _indent(text, introduced[0]), _NEXT_LINE.match(text, introduced[-1].end)
    after = found[number + len(introduced) + 1 : number + len(introduced) + 2]
    has_more_items = any(each.is_item and each.number and _indent(text, each) >= depth for each in after)
    return not has_more_items and not (line and len(line["indent"]) > depth)


def _pieces(sentences: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """The numbers of each piece's first and last sentence. A long paragraph is cut into pieces of about one size."""
    length = sentences[-1].end - sentences[0].start
    size, first = length / math.ceil(length / _COMFORTABLE_QUOTE), 0
    for last, sentence in enumerate(sentences):
        start, following = sentences[first].start, sentences[min(last + 1, len(sentences) - 1)]
        if following is sentence or sentence.end - start >= size or following.end - start > LONGEST_QUOTE:
            yield first, last
            first = last + 1


def _indent(text: str, block: Block) -> int:
    line = text[text.rfind("\n", 0, block.start) + 1 : block.start]
    return len(line) - len(line.lstrip())
