"""What `why` answers, of files, lines, folders and commits."""

import os
from collections.abc import Iterator

from backstory.citations import Citation
from backstory.errors import BadRequestError
from backstory.handoff import inert
from backstory.handoff.labels import with_fate
from backstory.history import History
from backstory.projects.repository import GitCommit
from backstory.provenance.lines.tracing import reason_to_skip
from backstory.provenance.reasons.reason import Reason
from backstory.provenance.why import InferredLines, LineStory, SessionTouch, saved_text
from backstory.reviews.commit_stories import commit_story, first_project
from backstory.system import on_disk
from backstory.text.plain import split_lines
from backstory_server.mcp.answers import ENTRY_CHARACTERS, cited_entry
from backstory_server.rows.reviews import contribution_row


def of_path(history: History, path: str, line: int | None, last_line: int | None, limit: int) -> str:
    provenance, is_folder = history.provenance, os.path.isdir(on_disk(path))
    file = provenance.folder(path) if is_folder else provenance.file(path)
    if file is None:
        raise BadRequestError(f"{path} is not part of this workspace.")
    if line is None:
        visits = provenance.why_folder(file) if is_folder else provenance.why_file(file, saved_text(path))
        if not visits and not os.path.exists(on_disk(path)):
            raise BadRequestError(f"There is no file {path}, and no session touched one of that name.")
        entries = (
            _visit(visit, f"{visit.action}: {provenance.request(visit.touch.turn_key)}") for visit in visits[:limit]
        )
        return "\n".join(entries) or f"No session touched that {'folder' if is_folder else 'file'}."
    if not os.path.isfile(on_disk(path)):
        raise BadRequestError(f"There is no file {path}.")
    first, last = sorted((line, last_line or line))
    text = saved_text(path)
    if reason := reason_to_skip(text):
        return f"The lines of that file are not credited, since {reason}."
    stories, inferred = provenance.account(file, text, range(first - 1, max(min(last, len(split_lines(text))), first)))
    told = [
        *(_story(history, story) for story in stories),
        *(_inferred(history, each, "No edit is recorded.") for each in inferred),
    ][:limit]
    return "\n".join(line for lines in told for line in lines) or "No session is known to have written that line."


def of_commit(history: History, revision: str, limit: int) -> str:
    story = commit_story(history.decisions, first_project(history.scope), revision)
    lines = [_commit(story.commit.redacted(history.redactor))]
    lines += ["These sessions are matched to it by content and time, which is an inference."] * bool(story.chapters)
    for chapter in story.chapters[:limit]:
        row, time = contribution_row(history, story.commit, chapter), chapter.contribution.time
        lines.append(cited_entry(chapter.session, Citation(row.session, row.turn), time, row.action))
        lines += (_detail("Asked", request.text) for request in row.requests)
        lines += (_detail(with_fate(each.kind.capitalize(), each.fate), each.text) for each in row.decisions)
    return "\n".join(lines if story.chapters else [*lines, "No saved session is known to have led to it."])


def _story(history: History, story: LineStory) -> Iterator[str]:
    commit = story.reason.commit
    yield _visit(story.author, f"confidence {story.confidence:.2f}" + (f", commit {commit.hash}" if commit else ""))
    yield from _reason(story.reason)
    if commit and commit.subject:
        yield _detail("Commit", commit.subject)
    if moved := story.moved_from:
        yield _visit(moved.author, f"wrote it first, in {moved.path}, from where it was moved")
        yield from _reason(moved.reason)
    if story.older:
        yield from _inferred(history, story.older, "The line is older than that edit.")


def _inferred(history: History, lines: InferredLines, note: str) -> Iterator[str]:
    yield f"{note} {_commit(lines.commit)}"
    for suspect in lines.suspects:
        contribution = suspect.contribution
        citation, request = (
            Citation(suspect.session.id, contribution.turn_id),
            history.provenance.request(contribution.turn_key),
        )
        yield cited_entry(suspect.session, citation, contribution.time, f"inferred from that commit: {request}")


def _commit(commit: GitCommit) -> str:
    message = " · ".join(filter(None, (commit.subject, commit.body)))
    return f"Commit {commit.short_hash} says: {inert.line(message, ENTRY_CHARACTERS)}"


def _visit(visit: SessionTouch, text: str) -> str:
    return cited_entry(visit.session, Citation(visit.session.id, visit.touch.turn_id), visit.touch.time, text)


def _reason(reason: Reason) -> Iterator[str]:
    return (_detail(label, text) for label, text in reason.labelled())


def _detail(label: str, text: str) -> str:
    return f"  - {label}: {inert.line(text, ENTRY_CHARACTERS)}"
