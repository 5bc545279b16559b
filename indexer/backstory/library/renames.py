"""Follow a file back through its earlier names."""

import math
import os
import posixpath
from collections.abc import Iterator

from backstory.domain import Action
from backstory.library.library import Library
from backstory.library.touches import Likeness, ProjectFile, Touch, likenesses, moves_to, touches_of
from backstory.projects.scope import Scope
from backstory.system import on_disk, relative_to

_LEAST_SHARE = 0.4
"""Of a vanished file's fingerprints, how many a buffer must hold to be that file."""


class Lineage:
    """A file's touches under all its names, for one state of the library."""

    def __init__(self, library: Library, scope: Scope, file: ProjectFile) -> None:
        self._library, self._scope, self._file = library, scope, file
        self._recorded = recorded_touches(library, scope, file)
        self._by_path = {file.path: self._recorded}
        self._likes: tuple[set[int], list[Likeness]] | None = None

    def touches(self, hashes: set[int]) -> list[Touch]:
        """Oldest first, for a buffer with these fingerprints. They tell of a rename that nothing recorded."""
        # A session that created the file under this name began its history.
        if self._recorded and self._recorded[0].action is Action.CREATE:
            return self._recorded
        paths = sorted({likeness.path for likeness in self.vanished_likes(hashes) if self._is_convincing(likeness)})
        former = [touch for path in paths for touch in self._touches_before(path)]
        return _in_order(former + self._recorded) if former else self._recorded

    def vanished_likes(self, hashes: set[int]) -> list[Likeness]:
        if self._likes is None or self._likes[0] != hashes:
            found = likenesses(self._library, self._scope, self._file.project, hashes, self._has_vanished)
            self._likes = hashes, list(found)
        return self._likes[1]

    def recorded(self, path: str) -> list[Touch]:
        """The `recorded_touches` of any file of the project."""
        if path not in self._by_path:
            self._by_path[path] = recorded_touches(self._library, self._scope, ProjectFile(self._file.project, path))
        return self._by_path[path]

    def _has_vanished(self, path: str) -> bool:
        return path != self._file.path and not os.path.lexists(on_disk(f"{self._file.project.checkout}/{path}"))

    def _is_convincing(self, likeness: Likeness) -> bool:
        is_namesake = posixpath.basename(likeness.path) == posixpath.basename(self._file.path)
        return (likeness.shared > 1 or is_namesake) and likeness.shared >= _LEAST_SHARE * likeness.count_all()

    def _touches_before(self, path: str) -> list[Touch]:
        touches = self.recorded(path)
        # Files that were in use at the same time are two files, however alike.
        return [] if touches and self._recorded and touches[-1].time > self._recorded[0].time else touches


def recorded_touches(library: Library, scope: Scope, file: ProjectFile) -> list[Touch]:
    """Oldest first, under the file's name and under those that recorded moves took it from."""
    found: list[Touch] = []
    followed: set[tuple[str, float]] = set()
    pending = [(file.path, math.inf)]
    while pending:
        path, until = name = pending.pop()
        if name in followed:
            continue
        followed.add(name)
        named = ProjectFile(file.project, path)
        found += (t for t in touches_of(library, scope, named) if t.time <= until and t.may_have_happened)
        pending += [origin for origin in _origins(library, scope, named) if origin[1] < until]
    return _in_order(found) if len(followed) > 1 else found


def _in_order(touches: list[Touch]) -> list[Touch]:
    return sorted(dict.fromkeys(touches), key=lambda touch: touch.time)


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
