"""A recorded hunk in the form in which it is looked for."""

import re
from collections.abc import Iterator

from msgspec import Struct
from rapidfuzz.distance import Indel

from backstory.domain import Hunk
from backstory.library.fingerprints import line_keys
from backstory.provenance.lines.alphabet import Alphabet

_CHANGED_RUN = re.compile(r"[+-]+")


class Replacement(Struct, frozen=True):
    """Lines `start` to `end` of a change's `after` took the place of `removed`. Either side may be empty."""

    start: int
    end: int
    removed: str


class Change(Struct, frozen=True):
    """Spelled in an alphabet. `after` is the text that the hunk left, with its context."""

    before: str
    after: str
    added: str
    replacements: tuple[Replacement, ...]
    line: int | None
    ragged: bool

    def added_indexes(self) -> set[int]:
        return {index for each in self.replacements for index in range(each.start, each.end)}


def change_of(hunk: Hunk, alphabet: Alphabet) -> Change:
    keys = line_keys(hunk.text)
    before = after = added = ""
    replacements: list[Replacement] = []
    for kept, removed, new in _runs(hunk.marks, keys, alphabet):
        before, after = before + kept, after + kept
        if removed or new:
            replacements.append(Replacement(len(after), len(after) + len(new), removed))
            added += new
        before, after = before + removed, after + new
    return Change(before, after, added, tuple(replacements), hunk.start, hunk.ragged)


def completed(change: Change, text: str, alphabet: Alphabet) -> Change:
    """A ragged change with its first and last lines made whole, if the text holds it just once."""
    if not change.after or change.after in text:
        return change
    whole, part = (b"\n".join(map(alphabet.key_of.__getitem__, symbols)) for symbols in (text, change.after))
    start = whole.find(part)
    if start < 0 or whole.find(part, start + 1) >= 0:
        return change
    head = whole[whole.rfind(b"\n", 0, start) + 1 : start]
    tail = whole[start + len(part) :].partition(b"\n")[0]

    def widen(symbols: str, *, first: bool = True, last: bool = True) -> str:
        inner = b"\n".join(map(alphabet.key_of.__getitem__, symbols))
        return alphabet.spell((head * first + inner + tail * last).split(b"\n")) if symbols else ""

    after = widen(change.after)
    replacements = tuple(
        Replacement(each.start, each.end, widen(each.removed, first=each.start == 0, last=each.end == len(after)))
        for each in change.replacements
    )
    added = "".join(after[each.start : each.end] for each in replacements)
    return Change(widen(change.before), after, added, replacements, None, ragged=True)


def _runs(marks: str, keys: list[bytes], alphabet: Alphabet) -> Iterator[tuple[str, str, str]]:
    """Lines that were kept, then those removed and added after them. A line that was only reformatted was kept."""
    done = 0
    for run in _CHANGED_RUN.finditer(marks):
        lines = list(zip(run[0], keys[run.start() : run.end()], strict=False))
        removed, new = (alphabet.spell([key for mark, key in lines if mark == side]) for side in "-+")
        kept, old_end, new_end = alphabet.spell(keys[done : run.start()]), 0, 0
        for same in Indel.editops(removed, new).as_matching_blocks():
            yield kept, removed[old_end : same.a], new[new_end : same.b]
            kept, old_end, new_end = new[same.b : same.b + same.size], same.a + same.size, same.b + same.size
        done = run.end()
    yield alphabet.spell(keys[done:]), "", ""
