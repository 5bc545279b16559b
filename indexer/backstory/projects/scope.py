"""Which projects a workspace covers.

A project is a git repository with all its worktrees and submodules, or else a plain folder with its subfolders.
"""

import copy
import hashlib
import os
import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path

from backstory.config.settings import Settings
from backstory.projects.checkouts import Place, Project, find_repository, in_superproject, locate
from backstory.projects.exclusions import Exclusion, configured_path
from backstory.system import canonical_path, path_key, relative_to


class Scope:
    """The projects that a workspace covers: those of its folders or, with `folders=None`, all of them."""

    def __init__(
        self, folders: Iterable[str | Path] | None, settings: Settings, clones: Mapping[str, str] = {}
    ) -> None:
        """`clones` lead from other machines' paths to projects here. The user's own aliases come first."""
        self.folders = None if folders is None else [str(folder) for folder in folders]
        self.projects = [Project(folder) for folder in self.folders or ()]
        self._aliases = [(configured_path(old), configured_path(new)) for old, new in settings.aliases.items()]
        self._aliases += sorted(clones.items(), reverse=True)
        self.exclusions = [Exclusion(entry) for entry in settings.exclude]

    @property
    def is_everything(self) -> bool:
        return self.folders is None

    @property
    def name(self) -> str:
        """Names the scope's index on disk."""
        if self.is_everything:
            return "all"
        roots = sorted({path_key(project.root) for project in self.projects})
        return hashlib.sha256(os.fsencode("\0".join(roots))).hexdigest()[:16]

    def covers(self, place: Place, branch: str = "") -> bool:
        return self.is_everything or self.find(place, branch) is not None

    def find(self, place: Place, branch: str = "") -> tuple[Project, str] | None:
        """The project that holds the place, and the place's path within it."""
        place = self.after_moves(place)
        for project in self.projects:
            if (inside := project.relative(place, branch)) is not None:
                return project, inside
        return None

    def excludes(self, place: Place) -> bool:
        return any(self.is_excluded_by(exclusion, place) for exclusion in self.exclusions)

    def is_excluded_by(self, exclusion: Exclusion, place: Place) -> bool:
        moved = self.after_moves(place)
        if any(map(exclusion.holds, {place.path, place.repository, moved.path, moved.repository} - {""})):
            return True
        outer = in_superproject(place)
        return outer is not None and self.is_excluded_by(exclusion, outer)

    def without_exclusions(self) -> "Scope":
        scope = copy.copy(self)
        scope.exclusions = []
        return scope

    def roots(self) -> list[str]:
        """Of its projects, and then of the excluded folders."""
        return [*(project.root for project in self.projects), *self.excluded_folders()]

    def excluded_folders(self) -> list[str]:
        return [folder for exclusion in self.exclusions for folder in exclusion.folders]

    def after_moves(self, place: Place) -> Place:
        """Where the place is today, by the path aliases."""
        for old, new in self._aliases:
            if (inside := relative_to(place.path, old)) is not None:
                return find_repository(posixpath.join(new, inside).rstrip("/"))
            if place.repository and relative_to(place.repository, old) == "":
                return Place(place.path, find_repository(new).repository or new, place.checkout)
        return place

    def directories(self) -> list[str]:
        """Every directory that an agent may have named this scope's projects by."""
        moved = [old for old, new in self._aliases if self.covers(locate(new))]
        opened = [canonical_path(os.path.abspath(folder)) for folder in self.folders or ()]
        return list(dict.fromkeys([*opened, *(path for p in self.projects for path in p.checkouts), *moved]))
