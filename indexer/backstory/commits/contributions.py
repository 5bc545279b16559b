"""Which sessions led to a commit."""

import math
from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from backstory.commits.circumstances import committers, namers
from backstory.commits.matching_edits import EditMatcher, MatchedEdit, Revised
from backstory.library.library import Library, StoredTurn
from backstory.projects.checkouts import Project
from backstory.projects.repository import FileChange, GitCommit, Repository
from backstory.projects.scope import Scope

_LEAST_SHARE, _OF_ONE_FILE, _MANY_LINES = 0.03, 0.25, 200
_WORTH_OF_COMMITTING = 0.15


class Evidence(StrEnum):
    """What ties a session to a commit."""

    EDITS = "edits"
    COMMAND = "command"
    NAMES = "names"


class Contribution(Struct, frozen=True):
    session_key: int
    turn_key: int
    turn_id: str
    time: float
    """Those three are of its largest edit, or else of the turn that is the evidence."""
    evidence: Evidence
    files: tuple[str, ...] = ()
    edits: tuple[MatchedEdit, ...] = ()
    """Oldest first."""
    share: float = 0
    """How much of the change its edits hold, from 0 to 1. Every file weighs the same."""
    has_committed: bool = False

    @property
    def weight(self) -> int:
        return sum(edit.weight for edit in self.edits)

    @property
    def account(self) -> str:
        """The evidence, in words for the user."""
        if self.evidence is not Evidence.EDITS:
            return "made the commit" if self.has_committed else "named its files shortly before"
        part = "nearly all" if self.share >= 0.9 else "most" if self.share > 0.5 else "part"
        return f"wrote {part} of it" + ", and made the commit" * self.has_committed


class Origins(Struct, frozen=True, eq=False):
    """Where a commit comes from or, if `commit` is None, the uncommitted changes."""

    commit: GitCommit | None
    changes: list[FileChange]
    contributions: list[Contribution]
    """The likeliest first."""


class Tracer:
    """For one state of the library."""

    def __init__(self, library: Library, scope: Scope, project: Project) -> None:
        self._library, self._scope, self.repository = library, scope, Repository(project.checkout)
        self._matcher = EditMatcher(library, scope, project, self.repository)

    def of_commits(self, commits: Sequence[GitCommit]) -> list[Origins]:
        changes = self.repository.changes(commits)
        matches = self._matcher.matches([Revised(changes[c.hash], c.authored, c.committed) for c in commits])
        return [
            self._origins(commit, changes[commit.hash], edits) for commit, edits in zip(commits, matches, strict=True)
        ]

    def of_uncommitted(self) -> Origins:
        changes = self.repository.uncommitted()
        (edits,) = self._matcher.matches([Revised(changes, math.inf, math.inf)])
        return Origins(None, changes, _ranked(edits, len(changes), {}))

    def _origins(self, commit: GitCommit, changes: list[FileChange], edits: list[MatchedEdit]) -> Origins:
        found = _ranked(edits, len(changes), committers(self._library, self._scope, commit))
        if not found and not commit.is_a_bots:
            named = sorted(namers(self._library, self._scope, commit, changes), key=lambda each: -len(each[1]))
            found = [_at(stored, Evidence.NAMES, files) for stored, files in named]
        return Origins(commit, changes, found)


def _ranked(edits: list[MatchedEdit], file_count: int, commands: dict[int, StoredTurn]) -> list[Contribution]:
    by_session: dict[int, list[MatchedEdit]] = defaultdict(list)
    for edit in sorted(edits, key=lambda edit: edit.touch.time):
        by_session[edit.touch.session_key].append(edit)
    writers = (_of_edits(own, file_count, key in commands) for key, own in by_session.items())
    found = [each for each in writers if each.has_committed or _is_substantial(each)]
    found += (_at(stored, Evidence.COMMAND) for key, stored in commands.items() if key not in by_session)
    total = sum(edit.weight for edit in edits) or 1

    def likelihood(each: Contribution) -> float:
        return (each.weight / total + each.share) / 2 + _WORTH_OF_COMMITTING * each.has_committed

    return sorted(found, key=likelihood, reverse=True)


def _is_substantial(each: Contribution) -> bool:
    return each.share >= _LEAST_SHARE or each.weight >= _MANY_LINES or any(e.share >= _OF_ONE_FILE for e in each.edits)


def _of_edits(edits: list[MatchedEdit], file_count: int, has_committed: bool) -> Contribution:
    main = max(edits, key=lambda edit: edit.weight).touch
    files, share = tuple(sorted({edit.path for edit in edits})), sum(edit.share for edit in edits) / file_count
    place = main.session_key, main.turn_key, main.turn_id, main.time
    return Contribution(*place, Evidence.EDITS, files, tuple(edits), share, has_committed)


def _at(stored: StoredTurn, evidence: Evidence, files: Sequence[str] = ()) -> Contribution:
    place = stored.session_key, stored.key, stored.turn.id, stored.turn.time or 0
    return Contribution(*place, evidence, tuple(files), has_committed=evidence is Evidence.COMMAND)
