import os

import click

from backstory.errors import BackstoryError
from backstory.history import History
from backstory.library.touches import ProjectFile
from backstory.projects.repository import Repository
from backstory.provenance.lines.tracing import reason_to_skip
from backstory.provenance.why import SessionTouch, saved_text
from backstory.reviews.commit_stories import commit_story, first_project
from backstory.text.dates import day
from backstory.text.plain import counted, printable, split_lines
from backstory_server.cli import cards, completing, options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import note, print_detail, print_json, print_session, short_id
from backstory_server.cli.targets import Target, target_of
from backstory_server.rows.credits import file_row, inferred_row, lines_rows, story_row
from backstory_server.rows.reviews import contribution_row


@click.command("why")
@click.argument("typed", metavar="[FILE[:LINE[-LINE]] | FOLDER | REV]", required=False, shell_complete=completing.files)
@click.option("--commit", "revision", metavar="REV", help="The sessions that led to this commit.")
@click.option("--lines", "every_line", is_flag=True, help="List the whole file, with the session behind each line.")
@click.option("--inferred", is_flag=True, help="With --lines: credit lines with no recorded edit by their commits.")
@options.limit
@options.as_json
@options.workspace
def command(
    typed: str | None, revision: str | None, every_line: bool, inferred: bool, limit: int, as_json: bool, workspace: str
) -> None:
    """Show the sessions behind a file, some of its lines, a folder or a commit."""
    if (typed is None) == (revision is None):
        raise click.UsageError("Name a file, a folder or a commit, and only one of them.")
    target = None if typed is None else target_of(typed, workspace)
    if every_line and (target is None or target.lines or os.path.isdir(target.path)):
        raise click.UsageError("--lines lists a whole file. Give either that, or a line, folder or commit, not both.")
    if inferred and not every_line:
        raise click.UsageError("--inferred goes with --lines.")
    if target and (every_line or target.lines) and not os.path.isfile(target.path):
        raise BackstoryError(f"There is no file {target.name}.")
    with caught_up(workspace) as history:
        if target is None or _is_a_revision(history, target):
            _show_commit(history, revision or typed or "", limit, as_json)
            return
        file, text = history.provenance.file(target.path), saved_text(target.path)
        if os.path.isdir(target.path) and (folder := history.provenance.folder(target.path)):
            _show_visits(history, history.provenance.why_folder(folder), target, limit, as_json)
        elif file is None:
            _show_nothing(f"{target.name} is not part of this workspace. Name its project with --workspace.", as_json)
        elif (every_line or target.lines) and (reason := reason_to_skip(text)):
            _show_nothing(f"The lines of {target.name} are not credited, since {reason}.", as_json)
        elif target.lines:
            _show_stories(history, file, text, target.lines, limit, as_json)
        elif every_line:
            _show_lines(history, file, text, inferred, as_json)
        else:
            _show_visits(history, history.provenance.why_file(file, text), target, limit, as_json)


def _is_a_revision(history: History, target: Target) -> bool:
    return not target.exists and bool(Repository(first_project(history.scope).checkout).hash_of(target.name))


def _show_nothing(reason: str, as_json: bool) -> None:
    note(reason)
    if as_json:
        print_json([])


def _show_commit(history: History, revision: str, limit: int, as_json: bool) -> None:
    story = commit_story(history.decisions, first_project(history.scope), revision)
    rows = [contribution_row(history, story.commit, chapter) for chapter in story.chapters[:limit]]
    if as_json:
        print_json(rows)
        return
    cards.print_commit(story.commit.redacted(history.redactor))
    for chapter, row in zip(story.chapters, rows, strict=False):
        cards.print_chapter(chapter, row)
    note(
        "Sessions are matched to a commit by content and time."
        if rows
        else "No saved session is known to have led to it."
    )


def _show_visits(history: History, visits: list[SessionTouch], target: Target, limit: int, as_json: bool) -> None:
    if not visits and not target.exists and (folder := history.provenance.folder(target.path)):
        visits = history.provenance.why_folder(folder)
    if not visits and not target.exists:
        raise BackstoryError(f"{target.name} is no file, folder or commit here, and no session touched it.")
    rows = [file_row(history, visit) for visit in visits[:limit]]
    if as_json:
        print_json(rows)
        return
    for visit, row in zip(visits, rows, strict=False):
        print_session(visit.session, row.action, time=visit.touch.time)
        print_detail(row.request)
    if not visits:
        note(f"No session touched {target.name}.")


def _show_stories(history: History, file: ProjectFile, text: str, lines: range, limit: int, as_json: bool) -> None:
    if lines.start >= (count := len(_lines(text))):
        raise BackstoryError(f"{file.path} has only {counted(count, 'line')}.")
    stories, inferred = history.provenance.account(file, text, lines[: count - lines.start])
    stories, inferred = stories[:limit], inferred[: max(limit - len(stories), 0)]
    if as_json:
        guesses = (inferred_row(history, each, suspect) for each in inferred for suspect in each.suspects)
        print_json([*(story_row(history, story) for story in stories), *guesses][:limit])
        return
    for story in stories:
        cards.print_story(history, story)
    for each in inferred:
        cards.print_inferred(history, each, "no recorded edit")
    if not stories and not any(each.suspects for each in inferred):
        which = f"lines {lines.start + 1} to {lines.stop}" if len(lines) > 1 else f"line {lines.stop}"
        note(f"No session is known to have written {which} of {file.path}.")


def _show_lines(history: History, file: ProjectFile, text: str, inferred: bool, as_json: bool) -> None:
    provenance, lines = history.provenance, _lines(text)
    spans = provenance.lines(file, text)
    guesses = provenance.inferred(file, text, range(len(lines)), provenance.trail(file)) if inferred else []
    if as_json:
        print_json(lines_rows(spans, guesses))
        return
    credits = [(s.first, s.last, s.author.session, day(s.author.touch.time)) for s in spans]
    credits += ((s.first, s.last, suspect.session, "inferred") for s in guesses for suspect in s.suspects[:1])
    labels = {
        line: f"{short_id(session)} {when}" for first, last, session, when in credits for line in range(first, last + 1)
    }
    width = max(map(len, labels.values()), default=0)
    for number, line in enumerate(lines):
        label = click.style(labels.get(number, "").ljust(width), fg="cyan")
        click.echo(f"{label} {click.style(f'{number + 1:>{len(str(len(lines)))}}', dim=True)}  {printable(line)}")
    if labels:
        click.echo()
    for session in dict.fromkeys(session for _, _, session, _ in credits):
        print_session(session)


def _lines(text: str) -> list[str]:
    """A last line break opens no line."""
    lines = split_lines(text)
    return lines if lines[-1] else lines[:-1]
