"""Archives that an agent keeps in the project itself. Unlike a home folder, a project may come from a stranger."""

import os
from collections.abc import Iterable
from pathlib import Path

from backstory.config.settings import Settings
from backstory.projects import git
from backstory.projects.checkouts import find_repository
from backstory.sources import archive_folders, is_turned_off
from backstory.sources.reader import Reader
from backstory.system import on_disk, real_path


def project_folders(reader: Reader, settings: Settings, directories: Iterable[str]) -> list[Path]:
    """Where the agent would keep an archive among these directories, but for those that the settings name."""
    if not reader.is_in_projects or is_turned_off(reader, settings):
        return []
    named = set(map(real_path, archive_folders(reader, settings)))
    folders = dict.fromkeys(real_path(folder) for folder in map(on_disk, directories) if os.path.isdir(folder))
    return [Path(on_disk(folder)) for folder in folders if folder not in named]


def found_in_projects(reader: Reader, settings: Settings, directories: Iterable[str]) -> tuple[list[Path], list[Path]]:
    """The folders with an archive of the user's own, and those with one that may have come with the repository.

    The prompts in the second kind must not pass for the user's, since they would be handed to agents as decisions.
    """
    own, doubtful = list[Path](), list[Path]()
    for folder in project_folders(reader, settings, directories):
        if places := list(filter(os.path.lexists, reader.session_folders(folder))):
            (doubtful if any(map(_may_be_tracked, places)) else own).append(folder)
    return own, doubtful


def _may_be_tracked(place: Path) -> bool:
    folder = real_path(place.parent)
    if not find_repository(folder).repository:
        return False
    return git.ask(folder, "ls-files", "--", f":(icase,literal){place.name}") != ""
