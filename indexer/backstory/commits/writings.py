"""The lines that an edit or a commit added and removed, in a form that survives formatting."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Self

from msgspec import Struct

from backstory.domain import Hunk
from backstory.library.fingerprints import line_keys
from backstory.redaction.redactor import REDACTED

_LONGEST_WEIGHT = 60
_SHORTEST_FRAGMENT = 8
_LONGEST_WRAPPED, _MOST_PIECES = 160, 12
_PUNCTUATION = string.punctuation.encode()
_WORD = re.compile(rb"[\w\x80-\xff]{2}")

SignedLine = tuple[bool, bytes]
"""Whether it was added rather than removed, and its key."""


class Writing(Struct, frozen=True):
    lines: frozenset[SignedLine]
    fragments: frozenset[SignedLine] = frozenset()
    """Those of its lines that may be mere parts of the file's."""

    @classmethod
    def of_hunks(cls, hunks: Iterable[Hunk]) -> Self:
        net, fragments = Counter[bytes](), set[SignedLine]()
        for hunk in hunks:
            marked = list(zip(hunk.marks, line_keys(hunk.text), strict=False))
            for is_added, other in ((True, "-"), (False, "+")):
                side = [key for mark, key in marked if mark != other]
                (net.update if is_added else net.subtract)(side)
                fragments.update((is_added, key) for key in (side[:1] + side[-1:]) * hunk.ragged)
        lines = frozenset(line for line in _signed(net) if REDACTED.encode() not in line[1])
        return cls(lines, lines & fragments)

    @classmethod
    def between(cls, before: Iterable[bytes], after: Iterable[bytes]) -> Self:
        net = Counter(after)
        net.subtract(Counter(before))
        return cls(_signed(net))

    def whole_lines(self, *, added: bool) -> set[bytes]:
        return {key for is_added, key in self.lines - self.fragments if is_added == added}

    def among(self, lines: Set[SignedLine]) -> set[SignedLine]:
        parts = [(sign, part) for sign, part in self.fragments - lines if len(part) >= _SHORTEST_FRAGMENT]
        completed = {line for sign, part in parts for line in lines if line[0] == sign and part in line[1]}
        return completed | (self.lines & lines)


def weight_of(lines: Iterable[SignedLine]) -> int:
    """A longer line is less likely to be a coincidence."""
    return sum(min(len(key), _LONGEST_WEIGHT) for _, key in lines)


def bare(key: bytes) -> bytes:
    """Without the brackets and commas that a formatter adds when it wraps a line."""
    return key.translate(None, _PUNCTUATION)


def unwrapped(keys: Sequence[bytes]) -> Iterator[tuple[bytes, Sequence[bytes]]]:
    """Each run of lines that may once have been one: `bare` as that one, and as it is."""
    pieces = list(map(bare, keys))
    for start in (number for number, piece in enumerate(pieces) if piece):
        joined = b""
        for end in range(start, min(start + _MOST_PIECES, len(keys))):
            if len(joined := joined + pieces[end]) > _LONGEST_WRAPPED:
                break
            if pieces[end]:
                yield joined, keys[start : end + 1]


def _signed(net: Counter[bytes]) -> frozenset[SignedLine]:
    return frozenset((count > 0, key) for key, count in net.items() if count and _WORD.search(key))
