"""What a session tells of its project besides the path: the remote that it named, and lines that it wrote."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from backstory.domain import MAY_HAVE_HAPPENED, Turn
from backstory.library.fingerprints import sample_fingerprints
from backstory.library.library import Library
from backstory.library.storage.rows import LISTED, listed
from backstory.projects.git import remote_signature

_MOST_FILES = 8


class Clues(Struct):
    remote: str = ""
    """Its signature."""
    lines: dict[str, list[int]] = {}
    """By path, the fingerprints of a few lines that the last edit left in the file."""


def last_edits(turns: Sequence[Turn]) -> Iterator[Turn]:
    """Newest first, and enough for `clues_in`."""
    return islice(filter(_is_edit, reversed(turns)), 4 * _MOST_FILES)


def clues_in(remote: str, edits: Iterable[Turn]) -> Clues:
    """`edits` are clean already."""
    lines: dict[str, list[int]] = {}
    for turn in edits:
        for touch in turn.call.touches if turn.call else ():
            if len(lines) < _MOST_FILES and (fingerprints := sample_fingerprints(touch.hunks)):
                lines.setdefault(touch.path, sorted(fingerprints))
    return Clues(remote and remote_signature(remote), lines)


def record(library: Library, session_id: str, clues: Clues) -> None:
    if clues.remote:
        library.database.execute("REPLACE INTO named_remotes VALUES (?, ?)", (session_id, clues.remote))
    rows = [(session_id, path, listed(fingerprints)) for path, fingerprints in clues.lines.items()]
    library.database.executemany("REPLACE INTO written_lines VALUES (?, ?, ?)", rows)


def recorded(library: Library, session_ids: Collection[str]) -> dict[str, Clues]:
    found, ids = {id: Clues() for id in session_ids}, (listed(session_ids),)
    for id, signature in library.database.execute(f"SELECT * FROM named_remotes WHERE session IN {LISTED}", ids):
        found[id].remote = signature
    query = f"SELECT * FROM written_lines WHERE session IN {LISTED} AND json_valid(fingerprints)"
    for id, path, fingerprints in library.database.execute(query, ids):
        found[id].lines[path] = json.loads(fingerprints)
    return found


def forget(library: Library, session_ids: Collection[str]) -> None:
    library.database.execute(f"DELETE FROM named_remotes WHERE session IN {LISTED}", (listed(session_ids),))
    forget_lines(library, session_ids)


def forget_lines(library: Library, session_ids: Collection[str]) -> None:
    library.database.execute(f"DELETE FROM written_lines WHERE session IN {LISTED}", (listed(session_ids),))


def _is_edit(turn: Turn) -> bool:
    call = turn.call
    return bool(call and call.outcome in MAY_HAVE_HAPPENED and any(t.hunks for t in call.touches))
