"""`backstory/review` and `backstory/commit`: the sessions behind a branch, and behind one commit."""

from msgspec import Struct

from backstory.errors import BadRequestError
from backstory.history import History
from backstory.projects.checkouts import Project
from backstory.reviews.commit_stories import commit_story, first_project
from backstory.reviews.description import described
from backstory.system import canonical_path
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.rows.reviews import ContributionRow, contribution_row


class ReviewParams(Struct):
    range: str = ""
    folder: str | None = None
    """The URI of the repository, or of anything in it."""


class CommitParams(Struct):
    revision: str
    folder: str | None = None


class Description(Struct):
    text: str


def review(context: Context, params: ReviewParams) -> Description:
    history = context.history
    return Description(described(history.decisions, _project(history, params.folder), params.range, history.redactor))


def commit(context: Context, params: CommitParams) -> list[ContributionRow]:
    history = context.history
    story = commit_story(history.decisions, _project(history, params.folder), params.revision)
    return [contribution_row(history, story.commit, chapter) for chapter in story.chapters]


def _project(history: History, uri: str | None) -> Project:
    if uri is None:
        return first_project(history.scope)
    if folder := history.provenance.folder(canonical_path(uri)):
        return folder.project
    raise BadRequestError(f"{canonical_path(uri)} is not part of this workspace.")


FEATURE = Feature(
    methods=(Route("backstory/review", review, ReviewParams), Route("backstory/commit", commit, CommitParams))
)
