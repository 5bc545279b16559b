"""Weigh the evidence that a folder which is gone was a checkout of one repository."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from backstory.library.clues import Clues
from backstory.library.fingerprints import fingerprints, line_keys
from backstory.projects import git
from backstory.projects.checkouts import Place, Project
from backstory.system import on_disk, path_key, relative_to
from backstory.text.plain import decode_file

_FEWEST_LINES = 3
_LARGEST_FILE_BYTES = 1 << 20
_BOILERPLATE = re.compile(
    r"(?:^|/)(?:\.|(?:LICEN[CS]E|COPYING|CODE_OF_CONDUCT|CONTRIBUTING|AGENTS|CLAUDE|GEMINI|Dockerfile|Makefile"
    r"|(?:docker-)?compose\.ya?ml|package\.json|pyproject\.toml|requirements\.txt|[jt]sconfig|[\w-]+\.config)"
    r"(?:\.[^/]*)?$)"
)
"""Files that unrelated projects have alike, hidden ones among them."""


class Stray(Struct, frozen=True):
    """A session's visit to a folder that is gone."""

    session: str
    place: Place
    branch: str
    signatures: frozenset[str]
    """Of the repository that held the folder, if it was seen in time."""
    clues: Clues

    @property
    def folder(self) -> str:
        return self.place.checkout or self.place.path

    @property
    def remotes(self) -> set[str]:
        return {self.clues.remote} if self.clues.remote else git.remotes(self.signatures)


class _Fit(Struct, frozen=True):
    """How the files that a stray edited in a checkout compare with the project's. They go by their path within it."""

    stray: Stray
    checkout: str
    edited: set[str]
    present: set[str]
    agreeing: dict[str, int]
    """The files that still hold half of the sampled lines, and how many of them."""


class Kinship:
    def __init__(self, project: Project, known_signatures: frozenset[str]) -> None:
        self._project, self._known = project, known_signatures
        self._fingerprints: dict[str, set[int] | None] = {}

    def members(self, strays: Iterable[Stray]) -> Iterator[tuple[Stray, str]]:
        """Those that belong to the project, each with the folder that was its checkout."""
        by_checkout: dict[str, list[_Fit]] = {}
        for fit in (fit for stray in strays for fit in self._best_fits(stray)):
            by_checkout.setdefault(fit.checkout, []).append(fit)
        placed = set()
        for checkout in sorted(by_checkout, key=len):
            for fit in self._members_of(checkout, by_checkout[checkout]):
                if (visit := (fit.stray.session, fit.stray.place)) not in placed:
                    placed.add(visit)
                    yield fit.stray, checkout

    def _members_of(self, checkout: str, fits: list[_Fit]) -> list[_Fit]:
        candidates = [fit for fit in fits if not self._is_foreign(fit.stray)]
        witnesses = (fit.stray for fit in fits if fit.present or checkout == fit.stray.folder)
        if not any(map(self._is_same_repository, witnesses)) and not self._files_agree(checkout, candidates):
            return []
        # Several projects may have had the path in turn, and then each session needs evidence of its own.
        is_contested = len(candidates) < len(fits) or any(fit.edited and not fit.present for fit in fits)
        return [fit for fit in candidates if not is_contested or fit.agreeing or self._is_same_repository(fit.stray)]

    def _is_same_repository(self, stray: Stray) -> bool:
        """Projects that grew from one template share their first commit, so a remote says more."""
        return stray.remotes <= self._remotes if stray.remotes else self._shares_first_commit(stray)

    def _is_foreign(self, stray: Stray) -> bool:
        return bool(stray.remotes) and stray.remotes.isdisjoint(self._remotes) and not self._shares_first_commit(stray)

    def _shares_first_commit(self, stray: Stray) -> bool:
        commits = stray.signatures - git.remotes(stray.signatures)
        return bool(commits) and not commits.isdisjoint(self._signatures)

    def _files_agree(self, checkout: str, fits: list[_Fit]) -> bool:
        """One file may have been copied, so it needs another sign: the project's name, or one of its own branches."""
        agreeing = {path: lines for fit in fits for path, lines in fit.agreeing.items() if _is_telling(path)}
        edited = {path for fit in fits for path in fit.edited if _is_telling(path)}
        if sum(agreeing.values()) < _FEWEST_LINES or 2 * len(agreeing) < len(edited):
            return False
        has_name = path_key(posixpath.basename(checkout)) == path_key(posixpath.basename(self._project.root))
        return len(agreeing) > 1 or has_name or any(self._project.has_own_branch(fit.stray.branch) for fit in fits)

    def _best_fits(self, stray: Stray) -> list[_Fit]:
        """A session may have begun in a subfolder of its checkout. Without edits, there is no telling."""
        fits = [self._fit(stray, folder) for folder in (stray.folder, *self._checkouts_above(stray.place))]
        if not any(fit.present for fit in fits):
            return fits
        return [max(fits, key=lambda fit: (len(fit.agreeing), len(fit.present)))]

    def _checkouts_above(self, place: Place) -> Iterator[str]:
        names = [] if place.checkout else place.path.split("/")
        for cut in range(len(names) - 1, 1, -1):
            if self._may_have(inside := "/".join(names[cut:])) and os.path.isdir(self._on_disk(inside)):
                yield "/".join(names[:cut])

    def _fit(self, stray: Stray, checkout: str) -> _Fit:
        written = {
            inside: lines for path, lines in stray.clues.lines.items() if (inside := relative_to(path, checkout))
        }
        held = {path: found for path in written if (found := self._lines_in(path)) is not None}
        shared = {path: len(found.intersection(written[path])) for path, found in held.items()}
        agreeing = {path: count for path, count in shared.items() if 2 * count >= len(written[path])}
        return _Fit(stray, checkout, set(written), set(held), agreeing)

    def _lines_in(self, path: str) -> set[int] | None:
        """The fingerprints of the project's file, or None if it has no such file."""
        if self._may_have(path) and path not in self._fingerprints:
            self._fingerprints[path] = _fingerprints_of(self._on_disk(path))
        return self._fingerprints.get(path)

    def _may_have(self, path: str) -> bool:
        """Spares the disk most questions about other projects' files."""
        return path.partition("/")[0] in self._top_names

    def _on_disk(self, path: str) -> str:
        return on_disk(f"{self._project.checkout}/{path}")

    @cached_property
    def _top_names(self) -> set[str]:
        return {entry.name for entry in Path(on_disk(self._project.checkout)).glob("*")}

    @cached_property
    def _remotes(self) -> set[str]:
        """Those that it once had too, and its own path, which is the remote of a local clone."""
        own = git.remote_signature(self._project.root)
        return {own} | git.remotes(self._known) | git.current_remotes(self._project.checkout)

    @cached_property
    def _signatures(self) -> frozenset[str]:
        return git.signatures(self._project.checkout, self._known)


def _is_telling(path: str) -> bool:
    return not _BOILERPLATE.search(path)


def _fingerprints_of(path: str) -> set[int] | None:
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return fingerprints(line_keys(decode_file(file.read(_LARGEST_FILE_BYTES), "replace")))
    except OSError:
        return set()
