"""A project is a git repository with all its worktrees and submodules, or else a plain folder with its subfolders."""

import os
import posixpath
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from backstory.system import on_disk, path_key, real_path, relative_to

TRUNK_BRANCHES = frozenset({"", "HEAD", "main", "master", "develop", "dev", "trunk"})
"""Names that say nothing of the repository or of the work."""

_NESTED_WORKTREE = re.compile(r"(?:\.[\w-]+/worktrees|\.worktrees?|\.trees)/[^/]+(?:/|$)")
_SUBMODULE_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?(.*?)/?"?[ \t]*$', re.MULTILINE)


class Place(Struct, frozen=True):
    """A directory as it stood when a session was saved, so that a worktree's removal changes nothing."""

    path: str
    repository: str = ""
    """The main checkout of the repository that holds the directory, if one does."""
    checkout: str = ""


def locate(directory: str, earlier: Iterable[Place] = ()) -> Place:
    """Find a directory's repository on disk or, if the directory is gone, among places seen `earlier`."""
    path = real_path(directory) if os.path.isabs(directory) else directory
    place = find_repository(path)
    if os.path.isdir(on_disk(path)):
        return place
    for known in earlier:
        if len(known.checkout) > len(place.checkout) and relative_to(path, known.checkout) is not None:
            place = Place(path, known.repository, known.checkout)
    return place


def is_lost(place: Place) -> bool:
    """Whether its repository is gone or, if it is not known to have had one, the directory itself."""
    return not os.path.exists(on_disk(place.repository or place.path))


def in_superproject(place: Place) -> Place | None:
    """The place as part of the repository around its own, if that lists it as a submodule."""
    parent = posixpath.dirname(place.checkout)
    outer = find_repository(parent) if parent != place.checkout else Place(parent)
    if not outer.checkout:
        return None
    submodules = _SUBMODULE_PATH.findall(_text(Path(on_disk(outer.checkout), ".gitmodules")))
    is_listed = relative_to(place.checkout, outer.checkout) in submodules
    return Place(place.path, outer.repository, outer.checkout) if is_listed else None


class Project:
    def __init__(self, folder: str | Path) -> None:
        place = find_repository(real_path(folder))
        self.root = place.repository or place.path
        self.checkout = place.checkout or place.path
        """The checkout that is open, which differs from `root` in a linked worktree."""

    def relative(self, place: Place, branch: str = "") -> str | None:
        """The place as seen from its checkout's root, or None if it is not part of this project."""
        if place.repository and path_key(place.repository) == path_key(self.root):
            inside = relative_to(place.path, place.checkout)
        elif place.repository and not self._absorbed(place.repository):
            outer = in_superproject(place)
            return self.relative(outer) if outer else None
        else:
            candidates = (relative_to(place.path, checkout) for checkout in self.checkouts)
            inside = min((found for found in candidates if found is not None), key=len, default=None)
        if inside is None:
            return "" if self._was_worktree(place.path, branch) else None
        nested = _NESTED_WORKTREE.match(inside)
        return inside[nested.end() :] if nested else inside

    @cached_property
    def checkouts(self) -> list[str]:
        """Git remembers a worktree whose folder was deleted, until it is pruned."""
        pointers = self._git_folder.glob("worktrees/*/gitdir")
        linked = (real_path(pointer.parent / _first_line(pointer)) for pointer in pointers if _first_line(pointer))
        return [self.root, *map(posixpath.dirname, linked)]

    def has_own_branch(self, branch: str) -> bool:
        """Whether git knows, or once knew, a branch of this name, and it is not one that every repository has."""
        return branch not in TRUNK_BRANCHES and branch in self._branch_names

    @property
    def _git_folder(self) -> Path:
        root = Path(on_disk(self.root))
        return root / ".git" if (root / ".git").is_dir() else root

    def _absorbed(self, repository: str) -> bool:
        """Whether what was once a repository of its own is now an ordinary folder of this project."""
        folder = on_disk(repository)
        return os.path.isdir(folder) and find_repository(repository).repository in ("", self.root)

    def _was_worktree(self, path: str, branch: str) -> bool:
        """A pruned worktree leaves two traces: a path named after the repository, and a branch that git knows."""
        name = re.escape(posixpath.basename(self.root))
        is_named_alike = bool(branch and re.search(rf"/{name}[-_./]", path))
        return is_named_alike and not os.path.exists(on_disk(path)) and self.has_own_branch(branch)

    @cached_property
    def _branch_names(self) -> set[str]:
        heads = self._git_folder / "refs" / "heads"
        names = {head.relative_to(heads).as_posix() for head in heads.rglob("*")}
        records = _text(self._git_folder / "packed-refs") + _text(self._git_folder / "logs" / "HEAD")
        return names | set(re.findall(r"(?:refs/heads/|refs/remotes/[^/\s]+/|\tmerge |moving from )([^\s:]+)", records))


def find_repository(path: str) -> Place:
    home = real_path(Path.home())
    folder = path
    # A home directory under version control holds dotfiles; it does not own the folders below it.
    while os.path.isabs(folder) and (folder == path or folder != home):
        marker = Path(on_disk(folder), ".git")
        if os.path.lexists(marker):
            return Place(path, _main_checkout(marker) or folder, folder)
        folder, child = posixpath.dirname(folder), folder
        if folder == child:
            break
    return Place(path)


def _main_checkout(marker: Path) -> str | None:
    pointer = _first_line(marker)
    if not pointer.startswith("gitdir:"):
        return None
    own = marker.parent / pointer.removeprefix("gitdir:").strip()
    if own.parent.name != "worktrees":
        return None
    common = real_path(own.parent.parent)
    return posixpath.dirname(common) if posixpath.basename(common) in (".git", ".bare") else common


def _first_line(file: Path) -> str:
    return _text(file).partition("\n")[0].strip()


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
