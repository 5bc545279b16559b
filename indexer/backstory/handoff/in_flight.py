"""Where each file that some sessions edited stands today: by git if there is git, and else by their transcripts."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from msgspec import Struct

from backstory.commits.fates import Fates
from backstory.commits.footprints import footprints_of
from backstory.domain import Fate, Turn
from backstory.handoff.work import Work
from backstory.library.library import Library
from backstory.projects.repository import Repository
from backstory.projects.scope import Scope


class FileState(StrEnum):
    UNCOMMITTED = "has uncommitted changes"
    NO_COMMIT_RECORDED = "no commit since"
    ABSENT = "Edits that are not in this checkout"
    REWRITTEN = "Edited, and since rewritten"
    CLEAN = "Edited, with nothing left to commit"
    UNKNOWN = "Edited"
    COMMIT_RECORDED = "Edited before a commit"

    @property
    def is_in_flight(self) -> bool:
        return self in (FileState.UNCOMMITTED, FileState.NO_COMMIT_RECORDED)


class EditedFile(Struct, frozen=True):
    path: str
    state: FileState
    work: Work
    last_edit: Turn


def files_of(library: Library, scope: Scope, fates: Fates, works: Sequence[Work]) -> Iterator[EditedFile]:
    """Each once, the last edited first."""
    repositories = [Repository(project.checkout) for project in scope.projects]
    has_git = bool(repositories) and all(repository.head_stamp() for repository in repositories)
    uncommitted = {change.path for repository in repositories for change in repository.uncommitted()}
    listed = {path for repository in repositories for path in repository.files()}
    seen: set[str] = set()
    committed_since = False
    for work in reversed(works):
        paths, footprints = [path for path in work.files if path not in seen], footprints_of(library, work.session)
        found = fates.of([[each for each in footprints if each.path.endswith(f"/{path}")] for path in paths])
        for path, fate in zip(paths, found, strict=True):
            turn, committed = work.files[path]
            recorded = FileState.COMMIT_RECORDED if committed or committed_since else FileState.NO_COMMIT_RECORDED
            yield EditedFile(
                path, _by_git(fate, path in uncommitted, path in listed) if has_git else recorded, work, turn
            )
        seen |= work.files.keys()
        committed_since |= any(turn.call and turn.call.commits for turn in work.turns)


def _by_git(fate: Fate | None, has_changes: bool, is_listed: bool) -> FileState:
    if fate and fate.is_gone:
        return FileState[fate.name]
    if has_changes:
        return FileState.UNCOMMITTED
    return FileState.CLEAN if is_listed else FileState.UNKNOWN
