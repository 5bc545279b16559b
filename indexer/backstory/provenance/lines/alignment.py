"""Find the lines that a change left, in a text that may have been edited or reformatted since."""

from collections.abc import Callable, Iterator
from itertools import islice

from msgspec import Struct
from rapidfuzz.distance import Indel

from backstory.provenance.lines.alphabet import Alphabet
from backstory.provenance.lines.edits import Change
from backstory.provenance.lines.rewrapping import rewrapped_runs

# Weights, as in `Alphabet.weight`, at which a match stops being a coincidence.
_ENOUGH_IF_WHOLE = 6
_ENOUGH_WITH_SUPPORT = 16
_ENOUGH_ALONE = 48

# These bounds keep the work linear in a repetitive file.
_MOST_OCCURRENCES = 6
_MOST_COPIES = 200
_WIDEST_GAP = 100
_SLACK = 4
_MOST_LINES_PER_LINE = 20


class Alignment(Struct, frozen=True):
    index: int
    """In the change's `after`."""
    position: int
    """In the text."""
    confidence: float


class _Block(Struct, frozen=True):
    index: int
    position: int
    length: int


def align(change: Change, text: str, alphabet: Alphabet, line_at: Callable[[int], int]) -> list[Alignment]:
    """No position is matched twice. `line_at` gives a position's line number, which only ever breaks a tie."""
    if copies := list(islice(_occurrences(change.after, text), _MOST_COPIES)):
        return _align_whole(change, copies, alphabet, line_at)
    if not change.added:
        return []
    if _is_undone(change, text):
        return _align_moved(change, text, alphabet)
    return _PartialAlignment(change, text, alphabet).matches()


def _align_whole(
    change: Change, copies: list[int], alphabet: Alphabet, line_at: Callable[[int], int]
) -> list[Alignment]:
    weight, line = alphabet.weight(change.after), change.line
    is_ambiguous = len(copies) > 1
    if weight < _ENOUGH_IF_WHOLE or (is_ambiguous and line is None and weight < _ENOUGH_ALONE):
        return []
    start = min(copies, key=lambda position: abs(line_at(position) - (line or 0)))
    confidence = 0.5 if is_ambiguous else 1.0 if weight >= _ENOUGH_WITH_SUPPORT else 0.7
    return [Alignment(index, start + index, confidence) for index in range(len(change.after))]


def _is_undone(change: Change, text: str) -> bool:
    """Whether the place of the change reads as it did before. Context on one side alone would, in any case."""
    only_extends = change.before in change.after
    return not only_extends and change.before in text


def _align_moved(change: Change, text: str, alphabet: Alphabet) -> list[Alignment]:
    start = text.find(change.added)
    if start < 0 or change.added in change.before or alphabet.weight(change.added) < _ENOUGH_ALONE:
        return []
    return [Alignment(index, start + offset, 0.7) for offset, index in enumerate(sorted(change.added_indexes()))]


class _PartialAlignment:
    """First the blocks that can be no coincidence, then re-wrapped lines, then small pieces next to either."""

    def __init__(self, change: Change, text: str, alphabet: Alphabet) -> None:
        self._after, self._text, self._alphabet = change.after, text, alphabet
        self._added = change.added_indexes()
        self._added_weight = alphabet.weight(change.added)
        self._by_position: dict[int, Alignment] = {}
        self._placed: set[int] = set()

    def matches(self) -> list[Alignment]:
        for block in sorted(self._blocks(), key=lambda block: -self._alphabet.weight(self._symbols(block))):
            self._take_block(block)
        if missing := self._added - self._placed:
            start, end = self._neighbourhood()
            for run in rewrapped_runs(self._after, missing, self._text[start:end], self._alphabet):
                self._take_rewrapped([(index, start + position) for index, position in run])
        for match in list(self._by_position.values()):
            self._fill_gap(match, 1)
            self._fill_gap(match, -1)
        return list(self._by_position.values())

    def _blocks(self) -> Iterator[_Block]:
        """The longest runs of equal lines around each line that is rare in the text."""
        after, text = self._after, self._text
        reached: dict[int, int] = {}
        for index, symbol in enumerate(after):
            positions = list(islice(_occurrences(symbol, text), _MOST_OCCURRENCES + 1))
            for position in positions if len(positions) <= _MOST_OCCURRENCES else ():
                shift = position - index
                if reached.get(shift, 0) > index:
                    continue
                start, end = index, index + 1
                while start > 0 and start + shift > 0 and after[start - 1] == text[start - 1 + shift]:
                    start -= 1
                while end < len(after) and end + shift < len(text) and after[end] == text[end + shift]:
                    end += 1
                reached[shift] = end
                yield _Block(start, start + shift, end - start)

    def _neighbourhood(self) -> tuple[int, int]:
        """The part of the text around the matches so far, or all of it."""
        if not self._by_position:
            return 0, len(self._text)
        reach = _MOST_LINES_PER_LINE * len(self._after)
        return max(min(self._by_position) - reach, 0), max(self._by_position) + reach

    def _symbols(self, block: _Block) -> str:
        return self._after[block.index : block.index + block.length]

    def _take_block(self, block: _Block) -> None:
        shift = block.position - block.index
        indexes = range(block.index, block.index + block.length)
        free = [index for index in indexes if index not in self._placed and index + shift not in self._by_position]
        if free and self._is_convincing(free, is_unique=self._text.count(self._symbols(block)) == 1):
            for index in free:
                self._take(index, index + shift, 0.9 if len(free) > 1 else 0.7)

    def _take_rewrapped(self, run: list[tuple[int, int]]) -> None:
        free = [(index, position) for index, position in run if position not in self._by_position]
        if free and self._is_convincing([index for index, _ in run], is_unique=True):
            for index, position in free:
                self._take(index, position, 0.8)

    def _is_convincing(self, indexes: list[int], *, is_unique: bool) -> bool:
        weight = self._alphabet.weight(self._after[index] for index in indexes)
        new_weight = self._alphabet.weight(self._after[index] for index in indexes if index in self._added)
        is_supported = new_weight < weight or 3 * new_weight >= self._added_weight or bool(self._placed)
        return weight >= (_ENOUGH_WITH_SUPPORT if is_supported and is_unique else _ENOUGH_ALONE)

    def _fill_gap(self, edge: Alignment, step: int) -> None:
        """Compare the unplaced lines on one side of a match with the free lines on that side of it."""
        if edge.index + step in self._placed:
            return
        indexes = _free_run(edge.index, step, len(self._after), self._placed.__contains__, _WIDEST_GAP)
        limit = len(indexes) + _SLACK
        positions = _free_run(edge.position, step, len(self._text), self._by_position.__contains__, limit)
        ours, theirs = "".join(self._after[i] for i in indexes), "".join(self._text[p] for p in positions)
        for block in Indel.editops(ours, theirs).as_matching_blocks():
            for offset in range(block.size):
                self._take(indexes[block.a + offset], positions[block.b + offset], 0.7)

    def _take(self, index: int, position: int, confidence: float) -> None:
        self._placed.add(index)
        self._by_position[position] = Alignment(index, position, confidence)


def _free_run(origin: int, step: int, end: int, is_taken: Callable[[int], bool], limit: int) -> list[int]:
    run: list[int] = []
    while len(run) < limit and 0 <= (origin := origin + step) < end and not is_taken(origin):
        run.append(origin)
    return run


def _occurrences(part: str, text: str) -> Iterator[int]:
    position = text.find(part) if part else -1
    while position >= 0:
        yield position
        position = text.find(part, position + len(part))
