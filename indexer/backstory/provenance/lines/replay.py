"""Credit a buffer's lines by undoing its file's edits, newest first.

Each edit is thus looked for in the text as that edit left it, with the context that it recorded. Lines that an undo
brings back remember which of today's lines replaced them, which tells who changed a line before its last author.
"""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec import Struct

from backstory.domain import Action, Outcome
from backstory.library.touches import Touch
from backstory.provenance.lines.alignment import Alignment, align
from backstory.provenance.lines.alphabet import Alphabet
from backstory.provenance.lines.edits import Change, Replacement, completed

_UNCONFIRMED = 0.9
_MAYBE_KEPT = 0.7
"""What remains of the confidence when a call's result, or what an overwritten file held, is not recorded."""


class Edit(Struct, frozen=True):
    touch: Touch
    changes: tuple[Change, ...]


class Credit(Struct, frozen=True):
    touch: Touch
    confidence: float


class Replay(Struct, frozen=True):
    credits: dict[int, Credit]
    """By line. Blank lines have none."""
    superseded: list[tuple[Touch, frozenset[int]]]
    """Newest first: edits, each with the lines that have since replaced what it wrote."""


class _Former(Struct, frozen=True):
    """A line that is no longer in the buffer."""

    near: int
    heirs: frozenset[int]


def replay(edits: Sequence[Edit], keys: Sequence[bytes], alphabet: Alphabet) -> Replay:
    """`edits` are oldest first, and `keys` are those of the buffer's lines."""
    past = _Past(keys, alphabet)
    for edit in reversed(edits):
        certainty = _UNCONFIRMED if edit.touch.outcome is Outcome.UNKNOWN else 1.0
        for change in reversed(edit.changes):
            if edit.touch.action is Action.OVERWRITE:
                past.overwrite(change, edit.touch, certainty * (1.0 if edit is edits[0] else _MAYBE_KEPT))
            else:
                past.undo(change, edit.touch, certainty)
    return Replay(past.presumed | past.credits, past.superseded)


class _Past:
    """The file at some earlier time: `text` spells it, and `slots` tells what became of each line."""

    def __init__(self, keys: Sequence[bytes], alphabet: Alphabet) -> None:
        self._alphabet = alphabet
        self._text = alphabet.spell(keys)
        self._slots: list[int | _Former] = [number for number, key in enumerate(keys) if key]
        self._undone: set[Change] = set()
        self.credits: dict[int, Credit] = {}
        self.presumed: dict[int, Credit] = {}
        """Lines of an overwritten file, which are the writer's unless an earlier edit shows that they were there."""
        self.superseded: list[tuple[Touch, frozenset[int]]] = []

    def overwrite(self, change: Change, touch: Touch, certainty: float) -> None:
        matches = align(change, self._text, self._alphabet, self._line_at)
        self._record(matches, touch, certainty, self.presumed)

    def undo(self, change: Change, touch: Touch, certainty: float) -> None:
        # The same change made twice, as in two worktrees, is in the file twice only if it is there to the letter.
        if change in self._undone and not change.ragged and change.after not in self._text:
            return
        self._undone.add(change)
        if change.ragged:
            change = completed(change, self._text, self._alphabet)
        matches = align(change, self._text, self._alphabet, self._line_at) if change.replacements else []
        if not matches:
            return
        for match in matches if self.presumed else ():
            if isinstance(slot := self._slots[match.position], int):
                self.presumed.pop(slot, None)
        matches.sort(key=lambda match: (match.index, match.position))
        indexes = [match.index for match in matches]
        splices: list[tuple[int, int, str, list[_Former]]] = []
        for each in change.replacements:
            first, last = bisect_left(indexes, each.start), bisect_left(indexes, each.end)
            if written := matches[first:last]:
                self._record(written, touch, certainty, self.credits)
                splices += self._splices(each, [match.position for match in written])
            elif each.start == each.end and len(matches) == len(change.after):
                position = matches[first].position if first < len(matches) else matches[-1].position + 1
                former = _Former(self._line_at(position - 1), frozenset())
                splices.append((position, position, each.removed, [former] * len(each.removed)))
        for start, end, symbols, slots in sorted(splices, key=lambda splice: splice[:2], reverse=True):
            self._text = self._text[:start] + symbols + self._text[end:]
            self._slots[start:end] = slots

    def _record(self, matches: list[Alignment], touch: Touch, certainty: float, credits: dict[int, Credit]) -> None:
        replaced = set()
        for match in matches:
            if isinstance(slot := self._slots[match.position], int):
                credits[slot] = Credit(touch, round(match.confidence * certainty, 2))
            else:
                replaced.add(slot.heirs)
        if replaced:
            self.superseded.append((touch, frozenset().union(*replaced)))

    def _splices(self, replacement: Replacement, positions: list[int]) -> list[tuple[int, int, str, list[_Former]]]:
        """Take out the lines at the positions, and put what they replaced where the first of them stood."""
        runs: list[list[int]] = []
        for position in positions:
            if runs and runs[-1][1] == position:
                runs[-1][1] += 1
            else:
                runs.append([position, position + 1])
        (start, end), *others = runs
        restored = (start, end, replacement.removed, self._formers(replacement.removed, positions))
        return [restored, *((start, end, "", []) for start, end in others)]

    def _formers(self, removed: str, positions: list[int]) -> list[_Former]:
        if not removed:
            return []
        slots, near = [self._slots[position] for position in positions], self._line_at(positions[0])
        heirs = [frozenset((slot,)) if isinstance(slot, int) else slot.heirs for slot in slots]
        if len(heirs) == len(removed):
            return [_Former(near, lines) for lines in heirs]
        return [_Former(near, frozenset().union(*set(heirs)))] * len(removed)

    def _line_at(self, position: int) -> int:
        slot = self._slots[position]
        return slot if isinstance(slot, int) else slot.near
