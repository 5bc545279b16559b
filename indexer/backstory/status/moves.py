"""Notice that a project was probably moved or renamed, and left its history behind under the old path."""

import os
import posixpath
from weakref import WeakKeyDictionary

from msgspec import Struct

from backstory.library.changes import Cached, Derived, Input
from backstory.library.library import Library
from backstory.projects.checkouts import Project
from backstory.projects.scope import Scope
from backstory.system import on_disk, path_key, relative_to


class Move(Struct, frozen=True):
    old: str
    new: str


_MOVES = Derived("likely moves", 1, Input.PLACES)
_found: WeakKeyDictionary[Scope, Cached[list[Move]]] = WeakKeyDictionary()


def likely_moves(library: Library, scope: Scope) -> list[Move]:
    """The disk is consulted again only when a session has been somewhere new."""
    cached = _found.setdefault(scope, Cached(library.changes, _MOVES))
    return cached.get(lambda: _likely_moves(library, scope) if scope.projects else [])


def _likely_moves(library: Library, scope: Scope) -> list[Move]:
    visits = library.places.all_visits()
    lost: dict[str, set[str]] = {}
    for place, branch, worked_in in visits:
        root = place.repository or place.path
        is_unclaimed = worked_in and scope.after_moves(place) == place and not scope.excludes(place)
        if is_unclaimed and not os.path.exists(on_disk(root)) and not scope.covers(place, branch):
            lost.setdefault(root, set()).add(branch)
    directories = {place.path for place, _, _ in visits}
    moves = [
        Move(root, project.root)
        for root, branches in sorted(lost.items())
        for project in scope.projects
        if _resembles(project, root, branches, directories)
    ]
    return [move for move in moves if not any(relative_to(move.old, other.old) for other in moves)]


def _resembles(project: Project, root: str, branches: set[str], directories: set[str]) -> bool:
    """It has the same name, was on one of the project's own branches, or has most of its subfolders."""
    if path_key(posixpath.basename(root)) == path_key(posixpath.basename(project.root)):
        return True
    if any(map(project.has_own_branch, branches)):
        return True
    subfolders = {inside for directory in directories if (inside := relative_to(directory, root))}
    shared = sum(os.path.isdir(on_disk(f"{project.checkout}/{inside}")) for inside in subfolders)
    # Unrelated projects have `src` and `tests` in common too, so a stranger needs more than a neighbour does.
    needed = 2 if posixpath.dirname(root) == posixpath.dirname(project.root) else 4
    return shared >= max(needed, 0.7 * len(subfolders))
