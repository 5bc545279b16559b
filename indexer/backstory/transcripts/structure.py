"""The parts of a rendered transcript, by line."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile

from msgspec import Struct

from backstory.domain import Turn
from backstory.text.titles import opening_of
from backstory.transcripts.render import LINES_BEFORE_TEXT, OPENS_A_TURN

_ESCAPE = re.compile(r"\\(.)")


class Exchange(Struct, frozen=True):
    """A prompt, and all that followed it up to the next."""

    title: str
    first: int
    last: int


def exchanges(lines: Sequence[str]) -> Iterator[Exchange]:
    starts = [number for number, line in enumerate(lines) if line.startswith("## ")]
    for first, following in pairwise([*starts, len(lines)]):
        last = next(number for number in range(following - 1, first - 1, -1) if lines[number])
        quoted = takewhile(lambda line: line.startswith(">"), lines[first + LINES_BEFORE_TEXT : following])
        yield Exchange(opening_of(_ESCAPE.sub(r"\1", "\n".join(line[2:] for line in quoted))) or "Prompt", first, last)


def blocks(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The first and last line of each message and of each run of tool calls."""
    for lead, run in groupby(range(len(lines)), key=lambda number: lines[number][:1]):
        first, *rest = run
        if lead == "-":
            yield first, first + len(rest)
        elif lead == ">" and first > 1 and OPENS_A_TURN.match(lines[first - 2]):
            yield first - 2, first + len(rest)


def touched_paths(lines: Sequence[str], turns: Sequence[Turn]) -> Iterator[tuple[int, int, int, str]]:
    """The line and columns of each tool call's subject, with the file that the call touched."""
    for number, turn in zip(openings(lines), turns, strict=False):
        line = lines[number]
        if turn.call and turn.call.touches and turn.text and (start := line.find(turn.text, line.find("`"))) > 0:
            yield number, start, start + len(turn.text), turn.call.touches[0].path


def openings(lines: Sequence[str]) -> list[int]:
    """The line that opens each turn."""
    return [number for number, line in enumerate(lines) if OPENS_A_TURN.match(line)]


def offset_in(turn: Turn, lines_below_opening: int) -> int:
    """Where a line of the transcript starts in the turn's text."""
    above = [] if turn.call else turn.text.split("\n")[: max(lines_below_opening - LINES_BEFORE_TEXT, 0)]
    return sum(len(line) + 1 for line in above)
