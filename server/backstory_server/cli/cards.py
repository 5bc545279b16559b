"""Print why a line or a commit is as it is."""

import click

from backstory.decisions.headlines import fate_note
from backstory.domain.decisions import Verdict
from backstory.history import History
from backstory.projects.repository import GitCommit
from backstory.provenance.why import InferredLines, LineStory, SessionTouch
from backstory.reviews.chapters import Chapter
from backstory.text.dates import day
from backstory.text.plain import one_line
from backstory.text.titles import shown_title
from backstory_server.cli.output import hidden, print_detail, print_session, short_id
from backstory_server.rows.reviews import ContributionRow

_QUOTE_CHARACTERS = 400
_MOST_SUSPECTS = 3


def print_story(history: History, story: LineStory) -> None:
    author, reason = story.author, story.reason
    commit = f"commit {reason.commit.hash[:7]}" if reason.commit else ""
    print_session(author.session, commit, f"confidence {story.confidence:.2f}", time=author.touch.time)
    for label, text in reason.labelled():
        print_detail(f"{label}: {text}")
    if reason.commit and reason.commit.subject:
        print_detail(f"Commit: {reason.commit.subject}")
    if moved := story.moved_from:
        print_detail(f"Moved from {moved.path}, where it was written in: {_named(moved.author)}")
        for label, text in moved.reason.labelled():
            print_detail(f"{label} then: {text}")
    for visit in story.earlier:
        print_detail(f"Earlier: {_named(visit)}")
    if story.older:
        print_inferred(history, story.older, "had the line before that edit")


def print_inferred(history: History, lines: InferredLines, note: str) -> None:
    print_commit(lines.commit, note)
    for suspect in lines.suspects[:_MOST_SUSPECTS]:
        contribution = suspect.contribution
        print_session(suspect.session, "inferred from the commit", time=contribution.time)
        if request := history.provenance.request(contribution.turn_key):
            print_detail(f"Asked: {request}")


def print_commit(commit: GitCommit, *facts: str) -> None:
    details = click.style(" · ".join((day(commit.authored), *facts)), dim=True)
    click.echo(f"{click.style(commit.short_hash, fg='yellow')}   {one_line(hidden(commit.subject), 200)}  {details}")
    print_detail(one_line(commit.body, _QUOTE_CHARACTERS))


def print_chapter(chapter: Chapter, row: ContributionRow) -> None:
    print_session(chapter.session, row.action, time=chapter.contribution.time)
    for request in row.requests:
        print_detail(f"Asked: {request.text}")
    for decision in row.decisions:
        label = "Rejected" if decision.kind is Verdict.REJECTED else "Decided"
        note = f" ({fate_note(decision.fate)})" if decision.fate else ""
        print_detail(f"{label}{note}: {one_line(decision.text, _QUOTE_CHARACTERS)}")


def _named(visit: SessionTouch) -> str:
    return f"{short_id(visit.session)} {shown_title(visit.session)} ({day(visit.touch.time)})"
