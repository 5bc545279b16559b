"""Which recorded edits a change to a file consists of."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct

from backstory.commits.writings import SignedLine, Writing, bare, unwrapped, weight_of
from backstory.domain import Action
from backstory.library.fingerprints import line_keys
from backstory.library.library import Library
from backstory.library.renames import recorded_touches
from backstory.library.touches import ProjectFile, Touch, hunks_of
from backstory.projects.checkouts import Project
from backstory.projects.repository import ON_DISK, FileChange, Repository
from backstory.projects.scope import Scope

CLOCK_SLACK = 5
"""An edit and its commit may be one call, and git drops the fractions of a second."""

_WHOLE_EDIT, _LEAST_WEIGHT = 0.8, 6
_ENOUGH_NEWS, _SHORTEST_WRAPPED = 60, 40


class Revised(Struct, frozen=True):
    """Files that were changed together, by a commit or since the last one."""

    changes: Sequence[FileChange]
    authored: float
    committed: float


class MatchedEdit(Struct, frozen=True):
    path: str
    touch: Touch
    share: float
    """Of the change to that file."""
    weight: int


class EditMatcher:
    """For one state of the library."""

    def __init__(self, library: Library, scope: Scope, project: Project, repository: Repository) -> None:
        self._library, self._scope, self._project, self._repository = library, scope, project, repository
        self._edits: dict[str, list[Touch]] = {}
        self._writings: dict[Touch, Writing] = {}

    def matches(self, revisions: Sequence[Revised]) -> Iterator[list[MatchedEdit]]:
        """For each revision in turn. Only the files that some session had edited by then are read."""
        edited = [[(c, edits) for c in each.changes if (edits := self._before(c, each))] for each in revisions]
        texts = self._repository.texts(blob for files in edited for c, _ in files for blob in (c.before, c.after))
        for files in edited:
            yield [match for change, edits in files for match in self._of_file(change, edits, texts)]

    def _before(self, change: FileChange, revision: Revised) -> list[Touch]:
        """The likeliest first. An amended commit may hold later edits, and a rebased one only seems to."""
        edits = {touch for path in (change.path, change.former_path) for touch in self._edits_of(path)}
        earlier = (touch for touch in edits if touch.time <= max(revision.committed, revision.authored) + CLOCK_SLACK)
        return sorted(earlier, key=lambda t: (t.time > revision.authored + CLOCK_SLACK, -t.time, -t.turn_key))

    def _of_file(self, change: FileChange, edits: list[Touch], texts: dict[str, str]) -> Iterator[MatchedEdit]:
        text = self._repository.text_on_disk(change.path) if change.after == ON_DISK else texts.get(change.after, "")
        before, after = line_keys(texts.get(change.before, "")), line_keys(text)
        changed = Writing.between(before, after).lines
        if not changed or not change.after:
            yield from _without_lines(change, edits)
            return
        difference, unclaimed = _Difference(changed, before, after), set(changed)
        for touch in edits:
            writing = self._writing(touch)
            shared = writing.among(changed) | difference.wrapped(writing)
            if (claimed := shared & unclaimed) and difference.holds(writing, shared):
                unclaimed -= claimed
                yield MatchedEdit(change.path, touch, weight_of(claimed) / difference.weight, weight_of(claimed))
            if not unclaimed:
                return

    def _edits_of(self, path: str) -> list[Touch]:
        if path not in self._edits:
            touches = recorded_touches(self._library, self._scope, ProjectFile(self._project, path))
            self._edits[path] = [touch for touch in touches if touch.action is not Action.READ]
        return self._edits[path]

    def _writing(self, touch: Touch) -> Writing:
        if touch not in self._writings:
            self._writings[touch] = Writing.of_hunks(hunks_of(self._library, touch))
        return self._writings[touch]


class _Difference:
    """Between two versions of a file."""

    def __init__(self, changed: frozenset[SignedLine], before: list[bytes], after: list[bytes]) -> None:
        self._changed, self._before, self._after, self.weight = changed, set(before), after, weight_of(changed)
        other_side = {True: self._before, False: set(after)}
        self._news = {(is_added, key) for is_added, key in changed if key not in other_side[is_added]}
        self._enough = max(min(_ENOUGH_NEWS, weight_of(self._news) / 2), _LEAST_WEIGHT)

    def wrapped(self, writing: Writing) -> set[SignedLine]:
        """The added lines into which a formatter broke the edit's."""
        long = (key for is_added, key in writing.lines - self._changed if is_added and len(key) >= _SHORTEST_WRAPPED)
        return {(True, piece) for key in long for piece in self._runs.get(bare(key), ())} & self._changed

    @cached_property
    def _runs(self) -> dict[bytes, Sequence[bytes]]:
        return dict(unwrapped([key for key in self._after if (True, key) in self._changed]))

    def holds(self, writing: Writing, shared: set[SignedLine]) -> bool:
        """Beyond coincidence: it has the whole edit, or enough of its lines that are new to the file or gone."""
        # What the edit took out may itself have been written since the earlier version.
        visible = weight_of(line for line in writing.lines if line[0] or line[1] in self._before)
        is_whole = writing.lines == self._changed or weight_of(shared) >= max(_WHOLE_EDIT * visible, _LEAST_WEIGHT)
        return is_whole or weight_of(shared & self._news) >= self._enough


def _without_lines(change: FileChange, edits: list[Touch]) -> list[MatchedEdit]:
    """A file that was deleted or moved, or made empty."""
    signs = {
        Action.DELETE: not change.after,
        Action.MOVE: change.path != change.former_path,
        Action.CREATE: not change.before,
    }
    return [MatchedEdit(change.path, touch, 1, _LEAST_WEIGHT) for touch in edits if signs.get(touch.action)][:1]
