"""Why a commit was made."""

from msgspec import Struct

from backstory.commits.contributions import Tracer
from backstory.decisions.catalog import Decisions
from backstory.errors import BadRequestError
from backstory.projects.checkouts import Project
from backstory.projects.repository import GitCommit, Repository
from backstory.projects.scope import Scope
from backstory.reviews.chapters import Chapter, chapters_of

MOST_REQUESTS, MOST_DECISIONS = 3, 5


class CommitStory(Struct, frozen=True):
    commit: GitCommit
    chapters: list[Chapter]
    """The likeliest first."""


def commit_story(decisions: Decisions, project: Project, revision: str) -> CommitStory:
    tracer = Tracer(decisions.library, decisions.scope, project)
    commit = tracer.repository.required_commit(revision)
    return CommitStory(commit, chapters_of(decisions, tracer.of_commits([commit]))[0])


def first_project(scope: Scope) -> Project:
    """The first that is a git repository, if one is."""
    if not scope.projects:
        raise BadRequestError("Open a project's folder first.")
    return max(scope.projects, key=lambda project: bool(Repository(project.checkout).head_stamp()))
