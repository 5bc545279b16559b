"""The SEARCH/REPLACE blocks in which some agents have their models write edits."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

_SEARCH = re.compile(r"[<-]{3,} SEARCH>?")
_DIVIDER = re.compile(r"={3,}")
_REPLACE = re.compile(r"[>+]{3,} REPLACE>?")


class Substitution(Struct, frozen=True):
    old: str
    new: str
    lines: range
    """Where it is, with its markers."""


def blocks(lines: Sequence[str]) -> Iterator[Substitution]:
    start = divider = None
    for number, line in enumerate(map(str.strip, lines)):
        if _SEARCH.fullmatch(line):
            start, divider = number, None
        elif start is not None and divider is None and _DIVIDER.fullmatch(line):
            divider = number
        elif start is not None and divider is not None and _REPLACE.fullmatch(line):
            yield Substitution(
                _text(lines[start + 1 : divider]), _text(lines[divider + 1 : number]), range(start, number + 1)
            )
            start = divider = None


def _text(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
