"""Follow a file back through its earlier names."""

import math
import os
import posixpath
from collections.abc import Iterator

from backstory.library.library import Library
from backstory.library.touches import ProjectFile, Touch, files_with_lines, fingerprints_of, moves_to, touches_of
from backstory.projects import Scope
from backstory.system import on_disk, path_key, relative_to

_LEAST_SHARE = 0.4
"""Of a vanished file's fingerprints, how many a buffer must hold to be that file."""


def recorded_touches(library: Library, scope: Scope, file: ProjectFile) -> list[Touch]:
    """Oldest first, under the file's name and under those that recorded moves took it from."""
    found: dict[Touch, None] = {}
    followed: set[tuple[str, float]] = set()
    pending = [(file.path, math.inf)]
    while pending:
        path, until = name = pending.pop()
        if name in followed:
            continue
        followed.add(name)
        named = ProjectFile(file.project, path)
        found |= dict.fromkeys(t for t in touches_of(library, scope, named) if t.time <= until and t.may_have_happened)
        pending += [origin for origin in _origins(library, scope, named) if origin[1] < until]
    return sorted(found, key=lambda touch: touch.time)


def touches_before_rename(
    library: Library, scope: Scope, file: ProjectFile, hashes: set[int], known: list[Touch]
) -> list[Touch]:
    """Where no move is recorded: the touches of vanished files whose lines the buffer holds. Oldest first."""
    found: list[Touch] = []
    vanished = [
        other
        for other in files_with_lines(library, scope, file.project, hashes)
        if path_key(other.path) != path_key(file.path)
        and not os.path.lexists(on_disk(posixpath.join(file.project.checkout, other.path)))
    ]
    first_known = known[0].time if known else math.inf
    for other in sorted(vanished, key=lambda other: other.path):
        touches = recorded_touches(library, scope, other)
        # Files that were in use at the same time are two files, however alike.
        if not touches or touches[-1].time > first_known:
            continue
        theirs = fingerprints_of(library, touches)
        shared = len(theirs & hashes)
        is_namesake = posixpath.basename(other.path) == posixpath.basename(file.path)
        if shared >= _LEAST_SHARE * len(theirs) and (shared > 1 or is_namesake):
            found += touches
    return sorted(dict.fromkeys(found), key=lambda touch: touch.time)


def _origins(library: Library, scope: Scope, file: ProjectFile) -> Iterator[tuple[str, float]]:
    """The paths that moves of the file, or of a folder above it, may have taken it from, each with the time."""
    target = file.path
    while target:
        inside = relative_to(file.path, target) or ""
        for move in moves_to(library, scope, ProjectFile(file.project, target)):
            if move.moved_from and move.may_have_happened:
                yield posixpath.join(move.moved_from, inside).rstrip("/"), move.time
                # `mv a b` makes `b/a` if the folder `b` exists, which the command does not tell.
                if relative_to(inside, posixpath.basename(move.moved_from)) is not None:
                    yield posixpath.join(posixpath.dirname(move.moved_from), inside), move.time
        target = posixpath.dirname(target)
