"""The folders that an entry of `exclude` stands for."""

import glob
import os
import re
from fnmatch import fnmatchcase
from functools import cached_property

from backstory.config.settings import EVERY_FOLDER
from backstory.system import canonical_path, path_key, real_path, relative_to

_WILDCARD = re.compile(r"[*?[]")


class Exclusion:
    """A folder with all below it. `*`, `?` and `[…]` match within a name, and `**` any number of folders."""

    def __init__(self, entry: str) -> None:
        self.entry = entry
        self._path = entry if entry == EVERY_FOLDER else configured_path(entry)
        # `client/*` is meant to take in `client` itself.
        self._names = re.sub(r"(?:/\*+)+$", "", path_key(self._path)).split("/")

    def holds(self, path: str) -> bool:
        is_within = any(relative_to(path, folder) is not None for folder in (self._path, *self.folders))
        return is_within or _starts_with(path_key(path).split("/"), self._names)

    @cached_property
    def folders(self) -> list[str]:
        """Those on the disk now, with links followed. It is not searched for `**`, which could take minutes."""
        matches = glob.glob(self._path, include_hidden=True) if _WILDCARD.search(self._path) else []
        return [] if self.entry == EVERY_FOLDER else [real_path(p) for p in (self._path, *matches) if os.path.isdir(p)]


def configured_path(path: str) -> str:
    return real_path(canonical_path(os.path.expanduser(path)))


def _starts_with(names: list[str], pattern: list[str]) -> bool:
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_starts_with(names[skipped:], pattern[1:]) for skipped in range(len(names) + 1))
    return bool(names) and fnmatchcase(names[0], pattern[0]) and _starts_with(names[1:], pattern[1:])
