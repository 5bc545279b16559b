"""The sessions behind a branch."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from backstory.commits.contributions import Origins, Tracer
from backstory.decisions.catalog import Decisions
from backstory.errors import BadRequestError
from backstory.projects.branches import CommitRange, span_of
from backstory.projects.checkouts import Project
from backstory.reviews.chapters import Chapter, chapters_of

_EXPLAINED = 0.25
"""Below this share, a change to a file is mostly not what the sessions recorded."""


class Review(Struct, frozen=True):
    span: CommitRange
    origins: list[Origins]
    """Oldest first, and last those of the uncommitted changes."""
    chapters: list[list[Chapter]]
    """For each of the origins."""

    @property
    def files(self) -> set[str]:
        return {change.path for each in self.origins for change in each.changes}

    def unexplained_files(self) -> list[str]:
        """Those that no recorded edit wrote, where a session wrote others beside them or none is committed yet."""
        explained = {path for each in self.origins for path in _explained(each)}
        traced = (each for each in self.origins if any(c.edits for c in each.contributions) or each.commit is None)
        written = (change for each in traced for change in each.changes if change.after not in ("", change.before))
        return sorted({change.path for change in written} - explained)


def review_of(decisions: Decisions, project: Project, typed: str) -> Review:
    tracer = Tracer(decisions.library, decisions.scope, project)
    span = span_of(tracer.repository, typed)
    origins = tracer.of_commits(span.commits)
    if span.with_uncommitted and (uncommitted := tracer.of_uncommitted()).changes:
        origins.append(uncommitted)
    if not origins:
        found = (
            f"{span.tip} has no commit that {span.base} lacks"
            if span.base
            else f"{span.tip} has no base to compare with"
        )
        raise BadRequestError(
            f"There is nothing to review: {found}{', and nothing is uncommitted' * span.with_uncommitted}. "
            "Name a range, such as HEAD~5..HEAD."
        )
    return Review(span, origins, chapters_of(decisions, origins))


def _explained(origins: Origins) -> Iterator[str]:
    shares: dict[str, float] = defaultdict(float)
    for edit in (edit for contribution in origins.contributions for edit in contribution.edits):
        shares[edit.path] += edit.share
    return (path for path, share in shares.items() if share >= _EXPLAINED)
