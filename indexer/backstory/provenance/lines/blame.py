"""Which edit wrote each line of a buffer."""

from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

from backstory.library.touches import Touch
from backstory.provenance.lines.alphabet import Alphabet
from backstory.provenance.lines.replay import Credit, Edit, Replay, replay

_CLOSERS = (b"}", b")", b"]", b"/>")
_RIVAL_SHARE = 0.5
"""Of two edits that would each explain a line, the later is the likelier."""


class CreditedRun(NamedTuple):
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
        if credit is None or line not in self._blocks:
            return credit
        block = (self._replay.credits.get(other) for other in self._blocks[line])
        return credit if any(other and other.touch.session_key == credit.touch.session_key for other in block) else None

    def spans(self) -> list[CreditedRun]:
        """In order. A span runs across blank lines, but neither starts nor ends with one."""
        spans: list[CreditedRun] = []
        previous = None
        for line in (number for number, key in enumerate(self._keys) if key):
            credit = self.credit(line)
            if credit and credit == previous:
                spans[-1] = CreditedRun(spans[-1].first, line, credit)
            elif credit:
                spans.append(CreditedRun(line, line, credit))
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

    @cached_property
    def _blocks(self) -> dict[int, list[int]]:
        """For each line of punctuation alone, the lines with words that it belongs with.

        Those are the one before it, and the one that opened what it closes, or else the one after it.
        """
        blocks: dict[int, list[int]] = {}
        enclosing: list[tuple[int, int]] = []
        waiting: list[int] = []
        for line, key in enumerate(self._keys):
            if not key:
                continue
            indent = len(self.lines[line]) - len(self.lines[line].lstrip())
            if self._alphabet.weight_of[self._alphabet[key]]:
                del enclosing[bisect_left(enclosing, (indent, 0)) :]
                enclosing.append((indent, line))
                while waiting:
                    blocks[waiting.pop()].append(line)
                continue
            blocks[line] = [number for _, number in enclosing[-1:]]
            if key.startswith(_CLOSERS):
                blocks[line] += [number for _, number in enclosing[: bisect_left(enclosing, (indent + 1, 0))][-1:]]
            else:
                waiting.append(line)
        return blocks
