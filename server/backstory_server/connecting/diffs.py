"""Show a change without the user's own text. Settings hold keys, and no pattern knows every key."""

import difflib
import re
from collections.abc import Iterator
from itertools import takewhile

from backstory.text.plain import printable

HIDDEN = "…"
_LINE = re.compile(r"(?!\Z)(.*?)(?:\r?\n|\Z)")
_PIECE = re.compile(r"""([\s"',:=\[\]{}…]+)""")


def diff(before: str, after: str, ours: str) -> str:
    """Unified hunks with no context, in which only the words of `ours` are shown."""
    old, new = _LINE.findall(before), _LINE.findall(after)
    first, last = _shared_ends(old, new)
    old, new = old[first : len(old) - last], new[first : len(new) - last]
    known, lines = {"", *_PIECE.split(ours)}, []
    for action, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if action != "equal":
            removed, added = old[old_start:old_end], new[new_start:new_end]
            lines.append(f"@@ -{_range(first + old_start, removed)} +{_range(first + new_start, added)} @@")
            if len(removed) == len(added) == 1:
                removed, added = ([line] for line in _without_shared_ends(removed[0], added[0]))
            lines += [f"-{_masked(line, known)}" for line in removed] + [f"+{_masked(line, known)}" for line in added]
    return "\n".join(lines)


def _shared_ends(old: list[str], new: list[str]) -> tuple[int, int]:
    first = _shared_start(old, new)
    return first, _shared_start(old[first:][::-1], new[first:][::-1])


def _shared_start(old: list[str], new: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, old, new)))


def _without_shared_ends(old: str, new: str) -> Iterator[str]:
    """A whole file may be one line."""
    both = _PIECE.split(old), _PIECE.split(new)
    first, last = _shared_ends(*both)
    for pieces in both:
        yield HIDDEN * bool(first) + "".join(pieces[first : len(pieces) - last]) + HIDDEN * bool(last)


def _masked(line: str, known: set[str]) -> str:
    pieces = (piece if piece in known or _PIECE.fullmatch(piece) else HIDDEN for piece in _PIECE.split(line))
    return printable(re.sub(f"{HIDDEN}(?: ?{HIDDEN})+", HIDDEN, "".join(pieces)))


def _range(start: int, lines: list[str]) -> str:
    return f"{start + bool(lines)},{len(lines)}"
