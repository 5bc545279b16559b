"""The stretches of a message that can be quoted by themselves.

Each starts at a sentence or a list item. It never ends at a colon, in code, or part of the way through a list that
it has begun. One item with all that is nested under it is whole too.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from msgspec import Struct

from backstory.text.plain import shorten
from backstory.text.prose import sentence_spans, sentences, without_list_marker
from backstory.text.scanner import CODE, LineKind, chat_lines

LONGEST_THOUGHT = 1000

_MOST_PARAGRAPHS = 3
_MORE = " …"
_BOLD_LINE = re.compile(r"\*\*[^*]{1,80}(?<![.!?])\*\*:?")
_BANNER = re.compile(r"[─━═]{5}|^\s*</?[\w-]+>\s*$")
_PREAMBLE = re.compile(r"(?:\s*<([a-z]+[_-][\w-]+)>.*?</\1>)*", re.DOTALL)
_FINAL_COLON = re.compile(r"[:：][*_\s]*$")
_ASIDE = re.compile(
    r"(?i).*\?\W*$|\W*(?:now,? )?let me (?:\w+ )?"
    r"(?:check|verify|look|see|read|run|find|confirm|know|fix (?:it|th\w+)\W*$)"
)


class Thought(Struct, frozen=True):
    start: int
    end: int
    heading: str
    """The nearest above it. A line that is all bold counts as one."""


def thoughts(text: str) -> Iterator[Thought]:
    """In order of their starts. They overlap: a paragraph comes alone, and with what follows it."""
    for heading, pieces in _sections(text):
        for first, piece in enumerate(pieces):
            if piece.shape is not _Shape.EXHIBIT:
                yield from (Thought(start, end, heading) for start, end in _starting_with(text, pieces, first))


def whole_opening(text: str, limit: int) -> str:
    """The text, cut after a sentence or a line if it is too long, and in mid-sentence only if little would be left."""
    if len(text) <= limit:
        return text
    ends, offset = [], 0
    for line, kind in chat_lines(text[: limit * 2]):
        if kind in (LineKind.TEXT, LineKind.ITEM):
            spans = sentence_spans(line, len(line) - len(without_list_marker(line)))
            ends += [offset + span.end for span in spans if not _FINAL_COLON.search(line, span.start, span.end)]
        elif kind not in (LineKind.BLANK, LineKind.HEADING, LineKind.OPENING_FENCE):
            ends.append(offset + len(line))
        offset += len(line) + 1
    end = max((end for end in ends if end + len(_MORE) <= limit), default=0)
    return text[:end] + _MORE if end >= limit / 4 else shorten(text, limit)


def trails_off(text: str) -> bool:
    """Whether it ends in a question, or in what its speaker is about to look at."""
    return any(_ASIDE.match(sentence) for sentence in sentences(text.rpartition("\n")[2])[-1:])


def without_preamble(prompt: str) -> str:
    """Programs that drive an agent put their own instructions before the user's words, in elements."""
    preamble = _PREAMBLE.match(prompt)
    return prompt[preamble.end() if preamble else 0 :].lstrip("\n")


class _Shape(Enum):
    PARAGRAPH = auto()
    ITEM = auto()
    EXHIBIT = auto()
    """Code, a table or a quotation."""


class _Piece(Struct):
    shape: _Shape
    start: int
    end: int
    indent: int


def _sections(text: str) -> Iterator[tuple[str, list[_Piece]]]:
    heading, following, previous = "", len(text) - len(without_preamble(text)), LineKind.BLANK
    pieces: list[_Piece] = []
    for line, kind in chat_lines(text[following:]):
        offset, following, bare = following, following + len(line) + 1, line.strip()
        indent, end = len(line) - len(line.lstrip()), offset + len(line.rstrip())
        is_title = kind is LineKind.HEADING or (kind is LineKind.TEXT and not indent and _BOLD_LINE.fullmatch(bare))
        if is_title or kind is LineKind.RULE or (kind is LineKind.TEXT and _BANNER.search(line)):
            yield heading, pieces
            heading, pieces = bare.strip("#*: ") if is_title else "", []
        elif bare:
            shape = {LineKind.TEXT: _Shape.PARAGRAPH, LineKind.ITEM: _Shape.ITEM}.get(kind, _Shape.EXHIBIT)
            if pieces and _continues(pieces[-1], shape, kind, previous):
                pieces[-1].end = end
            else:
                pieces.append(_Piece(shape, offset + indent, end, indent))
        previous = kind
    yield heading, pieces


def _continues(piece: _Piece, shape: _Shape, kind: LineKind, previous: LineKind) -> bool:
    if shape is _Shape.EXHIBIT:
        return piece.shape is shape and (previous is not LineKind.BLANK or kind in CODE)
    return shape is _Shape.PARAGRAPH and piece.shape is not _Shape.EXHIBIT and previous is not LineKind.BLANK


def _starting_with(text: str, pieces: list[_Piece], first: int) -> Iterator[tuple[int, int]]:
    piece = pieces[first]
    start = piece.end - len(without_list_marker(text[piece.start : piece.end]))
    if piece.end - start > LONGEST_THOUGHT:
        yield from _runs_of_sentences(text, start, piece.end)
        return
    in_list, paragraphs = piece.shape is _Shape.ITEM, 0
    for last in range(first, len(pieces)):
        current, following = pieces[last], pieces[last + 1] if last + 1 < len(pieces) else None
        is_nested = current.indent > piece.indent
        paragraphs += current.shape is _Shape.PARAGRAPH and not is_nested
        has_left = current.indent < piece.indent or (piece.shape is _Shape.ITEM and last > first and not is_nested)
        if has_left or paragraphs > _MOST_PARAGRAPHS or current.end - start > LONGEST_THOUGHT:
            return
        in_list = current.shape is _Shape.ITEM or (in_list and is_nested)
        has_sibling = piece.shape is _Shape.PARAGRAPH and following and following.shape is _Shape.ITEM
        if last > first and in_list and following and (following.indent > piece.indent or has_sibling):
            continue
        for end in _endings(text, max(start, current.start), current, is_followed=following is not None):
            yield start, end


def _endings(text: str, start: int, piece: _Piece, *, is_followed: bool) -> Iterator[int]:
    if piece.shape is _Shape.EXHIBIT:
        yield piece.end
        return
    colon = _FINAL_COLON.search(text, start, piece.end)
    if colon or trails_off(text[start : piece.end]):
        yield from (span.end for span in sentence_spans(text, start, piece.end)[-2:-1])
    if not colon and start < piece.end and not text.endswith("```", start, piece.end):
        yield piece.end
    # A colon that ends a message introduces a tool call, and the sentence is whole without it.
    elif colon and colon.start() > start and not is_followed and text[colon.start() :].rstrip() == ":":
        yield colon.start()


def _runs_of_sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """From each sentence, as many as make half of the longest thought."""
    spans = [span for span in sentence_spans(text, start, end) if not _FINAL_COLON.search(text, span.start, span.end)]
    for number, first in enumerate(spans):
        ends = (span.end for span in spans[number:] if span.end - first.start >= LONGEST_THOUGHT // 2)
        if (last := next(ends, spans[-1].end)) - first.start <= LONGEST_THOUGHT:
            yield first.start, last
