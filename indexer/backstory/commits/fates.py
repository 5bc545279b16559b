"""What became of some edits: whether the checkout holds them, and if not, whether its history ever did."""

import posixpath
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TypeVar

from msgspec import Struct

from backstory.commits.footprints import Footprint, footprints_of, hashes_in, hashes_unwrapped
from backstory.commits.matching_edits import CLOCK_SLACK
from backstory.domain import Fate, Session
from backstory.library.library import Library
from backstory.library.threads import commits_of
from backstory.library.touches import project_file
from backstory.projects.checkouts import Project
from backstory.projects.repository import Repository
from backstory.projects.scope import Scope

Item = TypeVar("Item")

_FEWEST_LINES = 4
_PRESENT, _GONE, _LANDED = 0.7, 0.15, 0.5
_LEAST_MOVED = 0.2
"""Another file that holds less of an edit's lines holds them by coincidence."""
_MOST_VERSIONS, _MOST_SUBJECTS = 4, 20
_MOST_FILES_READ = 5000
_MEMORY_SECONDS = 60
"""Code may move without a commit."""


class _Sighting(Struct, frozen=True):
    """Where the lines of an edit are that its own file lacks, or has wrapped."""

    moved: frozenset[int]
    committed: frozenset[int]
    is_ignored: bool = False
    """Git ignores the file, so it was never meant to land."""


class Fates:
    """Keep it while the library is open, since it remembers what it has looked for."""

    def __init__(self, library: Library, scope: Scope) -> None:
        self._library, self._scope = library, scope
        self._checkouts: dict[Project, _Checkout] = {}

    def of_sessions(self, sessions: Sequence[Session]) -> list[Fate | None]:
        fates = self.of([footprints_of(self._library, session) for session in sessions])
        # What a session committed may be the work of scripts and subagents, and all that is recorded mere scratch.
        return [None if f is Fate.ABSENT and self._has_landed(s) else f for s, f in zip(sessions, fates, strict=True)]

    def of(self, works: Sequence[Sequence[Footprint]]) -> list[Fate | None]:
        """None where there is too little to go by, or no git."""
        located: dict[Project, dict[Footprint, str]] = defaultdict(dict)
        for footprint in {footprint for work in works for footprint in work}:
            if file := project_file(self._library, self._scope, footprint.path):
                located[file.project][footprint] = file.path
        shares: dict[Footprint, tuple[float, float] | None] = {}
        for project, paths in located.items():
            shares |= self._checkouts.setdefault(project, _Checkout(project)).shares(paths)
        return [_fate({each: shares[each] for each in work if each in shares}) for work in works]

    def _has_landed(self, session: Session) -> bool:
        subjects = [commit.subject for commit in commits_of(self._library, session) if commit.subject]
        return bool(subjects) and any(each.tells_of(subjects, session.started) for each in self._checkouts.values())


class _Checkout:
    def __init__(self, project: Project) -> None:
        self._repository = Repository(project.checkout)
        self._head: tuple[int, ...] = ()
        self._expiry = 0.0
        self._sightings: dict[Footprint, _Sighting] = {}

    def shares(self, paths: Mapping[Footprint, str]) -> dict[Footprint, tuple[float, float] | None]:
        """For each edit, how much of it is here, and how much is here or ever was. None if that is not known."""
        if not (head := self._repository.head_stamp()):
            return {}
        if head != self._head or time.monotonic() > self._expiry:
            self._head, self._sightings, self._expiry = head, {}, time.monotonic() + _MEMORY_SECONDS
        on_disk = cache(lambda path: hashes_in(self._repository.text_on_disk(path)))
        here = {each: each.sample & on_disk(path) for each, path in paths.items()}
        lacking = {each: path for each, path in paths.items() if len(here[each]) < _PRESENT * len(each.sample)}
        self._sightings |= self._look_for({each: path for each, path in lacking.items() if each not in self._sightings})

        def share(each: Footprint) -> tuple[float, float] | None:
            sighting = self._sightings.get(each) if each in lacking else _Sighting(frozenset(), frozenset())
            if sighting is None:
                return None
            present = here[each] | sighting.moved
            return len(present) / len(each.sample), len(present | sighting.committed) / len(each.sample)

        ignored = {each for each in lacking if each in self._sightings and self._sightings[each].is_ignored}
        return {each: share(each) for each in paths if each not in ignored}

    def tells_of(self, subjects: Sequence[str], since: float) -> bool:
        """Whether a message in HEAD's history holds one of them, as a squashed commit's does too."""
        asked = (f"--grep={subject}" for subject in subjects[-_MOST_SUBJECTS:])
        return bool(self._repository.log("-1", "--fixed-strings", *asked, f"--max-age={int(since)}", "HEAD"))

    def _look_for(self, paths: Mapping[Footprint, str]) -> dict[Footprint, _Sighting]:
        unseen = self._repository.unseen(set(paths.values())) if paths else set()
        paths = {each: path for each, path in paths.items() if path not in unseen}
        if not paths or (moved := self._moved(paths)) is None:
            return {}
        on_disk = cache(lambda path: hashes_unwrapped(self._repository.text_on_disk(path)))
        for each, path in paths.items():
            moved[each] |= each.sample & on_disk(path)
        versions = self._repository.versions(set(paths.values()), min(each.time for each in paths) - CLOCK_SLACK)
        first_blobs = {
            each: [blob for made, blob in versions.get(path, ()) if made >= each.time - CLOCK_SLACK][:_MOST_VERSIONS]
            for each, path in paths.items()
        }
        texts = self._repository.texts(blob for blobs in first_blobs.values() for blob in blobs)
        hashes = cache(lambda blob: hashes_in(texts.get(blob, "")))
        committed = {each: _union(each.sample & hashes(blob) for blob in blobs) for each, blobs in first_blobs.items()}
        ignored = self._repository.ignored(set(paths.values()))
        return {
            each: _Sighting(frozenset(moved[each]), committed[each], path in ignored) for each, path in paths.items()
        }

    def _moved(self, paths: Mapping[Footprint, str]) -> dict[Footprint, set[int]] | None:
        """The lines that are in other files of their kind. None if there are too many files to read."""
        kinds, since = _union(map(_kinds, paths.values())), min(each.time for each in paths) - CLOCK_SLACK
        listed = self._repository.files()
        files = [path for path in listed if _kinds(path) & kinds and self._repository.modified(path) >= since]
        if len(files) > _MOST_FILES_READ:
            return None
        owners: dict[int, list[Footprint]] = defaultdict(list)
        for each in paths:
            for hash in each.sample:
                owners[hash].append(each)
        moved: dict[Footprint, set[int]] = defaultdict(set)
        for file in files:
            held = owners.keys() & hashes_in(self._repository.text_on_disk(file))
            for each in {each for hash in held for each in owners[hash] if paths[each] != file}:
                shared = each.sample & held
                if len(shared) >= max(_LEAST_MOVED * len(each.sample), min(2, len(each.sample))):
                    moved[each] |= shared
        return moved


def _fate(shares: Mapping[Footprint, tuple[float, float] | None]) -> Fate | None:
    known = {each: share for each, share in shares.items() if share}
    total = sum(each.lines for each in known)
    if total < _FEWEST_LINES or len(known) < len(shares):
        return None
    present, ever = (sum(each.lines * share[n] for each, share in known.items()) / total for n in (0, 1))
    if present > _GONE:
        return Fate.PRESENT if present >= _PRESENT else Fate.PARTIAL
    return Fate.REWRITTEN if ever >= _LANDED else Fate.ABSENT


def _kinds(path: str) -> frozenset[str]:
    """A file may keep its extension or its name."""
    return frozenset(posixpath.splitext(posixpath.basename(path))) - {""}


def _union(sets: Iterable[frozenset[Item]]) -> frozenset[Item]:
    return frozenset().union(*sets)
