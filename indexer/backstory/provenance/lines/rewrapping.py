"""Find lines whose text is intact, but which a formatter has split or joined."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from backstory.provenance.lines.alphabet import Alphabet

_SHORTEST_SEED = 4
_MOST_PLACES = 12
_FURTHEST_BACK = 30
_MOST_MISSES = 200
"""Each miss reads the whole text, so their number is bounded."""


def rewrapped_runs(lines: str, missing: set[int], text: str, alphabet: Alphabet) -> Iterator[list[tuple[int, int]]]:
    """Runs around the `missing` indexes, each as pairs of an index in `lines` and a position in `text`."""
    pieces = [alphabet.unwrapped[symbol] for symbol in lines]
    stream = _Stream(text, alphabet)
    done = misses = offset = 0
    for seed in sorted(missing):
        if seed < done or len(pieces[seed]) < _SHORTEST_SEED:
            continue
        runs = (_grow(pieces, seed, stream.text, place) for place in stream.places(pieces[seed], offset))
        first, last, start = max(runs, key=lambda run: sum(map(len, pieces[run[0] : run[1]])), default=(0, 0, 0))
        pairs = stream.pairs(lines, pieces, first, last, start) if last else []
        if pairs:
            done, offset = last, start
            yield pairs
        elif (misses := misses + 1) > _MOST_MISSES:
            return


class _Stream:
    """A text without its line breaks."""

    def __init__(self, symbols: str, alphabet: Alphabet) -> None:
        self._symbols = symbols
        self._lines = list(map(alphabet.unwrapped.__getitem__, symbols))
        self._starts: list[int] = []
        self.text = b"".join(self._lines)

    def places(self, piece: bytes, near: int) -> Iterator[int]:
        """The first few from `near` on, or else from the top."""
        place = self.text.find(piece, near)
        place = place if place >= 0 else self.text.find(piece, 0, near + len(piece))
        for _ in range(_MOST_PLACES):
            if place < 0:
                return
            yield place
            place = self.text.find(piece, place + 1)

    def pairs(self, lines: str, pieces: list[bytes], first: int, last: int, start: int) -> list[tuple[int, int]]:
        """Each line that the pieces fill from `start` on, with the piece that makes up most of it."""
        starts = self._starts = self._starts or list(accumulate(map(len, self._lines), initial=0))
        bounds = list(accumulate(map(len, pieces[first:last]), initial=start))
        pairs: list[tuple[int, int]] = []
        for position in range(bisect_right(starts, start - 1), bisect_right(starts, bounds[-1]) - 1):
            low, high = starts[position], starts[position + 1]
            if low == high:
                # A line of brackets alone belongs to the line before it.
                pairs += [(pairs[-1][0], position)] if pairs else []
                continue
            overlapping = range(bisect_right(bounds, low) - 1, bisect_left(bounds, high))
            shares = ((min(bounds[n + 1], high) - max(bounds[n], low), n) for n in overlapping)
            index = first + max(shares)[1]
            # A line that kept its breaks and still differs was edited, as from `a + b * c` to `(a + b) * c`.
            is_edited = pieces[index] == self._lines[position] and lines[index] != self._symbols[position]
            if not is_edited or b"" in self._lines[position + 1 : position + 2] or b"" in pieces[index + 1 : index + 2]:
                pairs.append((index, position))
        return pairs


def _grow(pieces: list[bytes], seed: int, stream: bytes, start: int) -> tuple[int, int, int]:
    """The run of pieces around a seed that follow one another in the stream, and where it starts there."""
    first, last, end = seed, seed + 1, start + len(pieces[seed])
    while first > max(seed - _FURTHEST_BACK, 0) and stream.endswith(pieces[first - 1], 0, start):
        first -= 1
        start -= len(pieces[first])
    while last < len(pieces) and stream.startswith(pieces[last], end):
        end += len(pieces[last])
        last += 1
    return first, last, start
