"""Which edit wrote each line of a buffer."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from msgspec import Struct

from backstory.library.touches import Touch
from backstory.provenance.alphabet import Alphabet
from backstory.provenance.replay import Credit, Edit, Replay, replay

_FURTHEST_OPENER = 300
_RIVAL_SHARE = 0.5
"""Of two edits that would each explain a line, the later is the likelier."""


class Span(Struct, frozen=True):
    """From 0, and inclusive."""

    first: int
    last: int
    credit: Credit


class Blame:
    """For one version of a buffer. `keys` are those of its lines, and `edits` are oldest first."""

    def __init__(self, lines: list[str], keys: list[bytes], edits: list[Edit], alphabet: Alphabet) -> None:
        self.lines = lines
        self._keys, self._edits, self._alphabet = keys, edits, alphabet

    def credit(self, line: int) -> Credit | None:
        credit = self._replay.credits.get(line)
        if credit is None or self._has_words(line):
            return credit
        block = (self._replay.credits.get(other) for other in self._block_of(line))
        return credit if any(other and other.touch.session_key == credit.touch.session_key for other in block) else None

    def spans(self) -> list[Span]:
        """In order. A span runs across blank lines, but neither starts nor ends with one."""
        spans: list[Span] = []
        previous = None
        for line in (number for number, key in enumerate(self._keys) if key):
            credit = self.credit(line)
            if credit and credit == previous:
                spans[-1] = Span(spans[-1].first, line, credit)
            elif credit:
                spans.append(Span(line, line, credit))
            previous = credit
        return spans

    def earlier(self, *lines: int) -> list[Touch]:
        """The edits that wrote what these lines have replaced, newest first."""
        return [touch for touch, heirs in self._replay.superseded if not heirs.isdisjoint(lines)]

    def rivals(self, line: int) -> list[Credit]:
        """For each other session that wrote the same text in the same place, its latest such edit."""
        credit = self.credit(line)
        if credit is None:
            return []
        symbol = self._alphabet[self._keys[line]]
        settled = {touch.session_key for touch in (credit.touch, *self.earlier(line))}
        rivals = []
        for edit in reversed(self._edits):
            if edit.touch.session_key in settled or not any(symbol in change.added for change in edit.changes):
                continue
            if rival := Blame(self.lines, self._keys, [edit], self._alphabet).credit(line):
                settled.add(edit.touch.session_key)
                confidence = min(rival.confidence, credit.confidence) * _RIVAL_SHARE
                rivals.append(Credit(edit.touch, round(confidence, 2)))
        return rivals

    @cached_property
    def _replay(self) -> Replay:
        return replay(self._edits, self._keys, self._alphabet)

    def _has_words(self, line: int) -> bool:
        return self._alphabet.weight(self._alphabet[self._keys[line]]) > 0

    def _block_of(self, line: int) -> Iterator[int]:
        """The lines with words that a line of punctuation belongs with: its neighbour, and what it opens or closes."""
        above = range(line - 1, max(line - _FURTHEST_OPENER, -1), -1)
        yield from islice(filter(self._has_words, above), 1)
        if self._keys[line].startswith((b"}", b")", b"]", b"/>")):
            depth = self._indent(line)
            yield from islice((n for n in above if self._has_words(n) and self._indent(n) <= depth), 1)
        else:
            below = range(line + 1, min(line + _FURTHEST_OPENER, len(self._keys)))
            yield from islice(filter(self._has_words, below), 1)

    def _indent(self, line: int) -> int:
        return len(self.lines[line]) - len(self.lines[line].lstrip())
