import os
import re

import click

from backstory.errors import BackstoryError
from backstory.history import History
from backstory.library.touches import ProjectFile
from backstory.provenance.lines.tracing import reason_to_skip
from backstory.provenance.why import LineStory, saved_text
from backstory.text.dates import day
from backstory.text.plain import counted, printable, split_lines
from backstory.text.titles import shown_title
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import note, print_detail, print_json, print_session, short_id
from backstory_server.paths import named_file
from backstory_server.rows.credits import file_row, lines_row, story_row

_WITH_LINE = re.compile(r"(.+?):(\d{1,9})(?::\d+)?:?")


@click.command("why")
@click.argument("target", metavar="FILE[:LINE]")
@click.option("--lines", "every_line", is_flag=True, help="List the whole file, with the session behind each line.")
@options.limit
@options.as_json
@options.workspace
def command(target: str, every_line: bool, limit: int, as_json: bool, workspace: str) -> None:
    """Show the sessions that edited or read FILE, or the one that wrote LINE."""
    with_line = None if os.path.exists(named_file(target, workspace)) else _WITH_LINE.fullmatch(target)
    name, line = (with_line[1], int(with_line[2])) if with_line else (target, None)
    path = named_file(name, workspace)
    if every_line and line is not None:
        raise click.UsageError("Give either a line or --lines, not both.")
    if line == 0:
        raise click.UsageError("Lines count from 1.")
    if os.path.isdir(path):
        raise click.UsageError(f"{name} is a folder. Name a file.")
    if (every_line or line) and not os.path.isfile(path):
        raise BackstoryError(f"There is no file {name}.")
    with caught_up(workspace) as history:
        file, text = history.provenance.file(path), saved_text(path)
        if file is None:
            _show_nothing(f"{name} is not part of this workspace. Name its project with --workspace.", as_json)
        elif (every_line or line) and (reason := reason_to_skip(text)):
            _show_nothing(f"The lines of {name} are not credited, since {reason}.", as_json)
        elif line:
            _show_line(history, file, text, line, limit, as_json)
        elif every_line:
            _show_lines(history, file, text, as_json)
        else:
            _show_file(history, file, text, limit, as_json)


def _show_nothing(reason: str, as_json: bool) -> None:
    note(reason)
    if as_json:
        print_json([])


def _show_file(history: History, file: ProjectFile, text: str, limit: int, as_json: bool) -> None:
    visits = history.provenance.why_file(file, text)
    rows = [file_row(history, visit) for visit in visits[:limit]]
    if as_json:
        print_json(rows)
        return
    for visit, row in zip(visits, rows, strict=False):
        print_session(visit.session, row.action, time=visit.touch.time)
        print_detail(row.request)
    if not visits:
        note(f"No session touched {file.path}.")


def _show_line(history: History, file: ProjectFile, text: str, line: int, limit: int, as_json: bool) -> None:
    if line > (count := len(_lines(text))):
        raise BackstoryError(f"{file.path} has only {counted(count, 'line')}.")
    stories = history.provenance.why_line(file, text, line - 1)
    if as_json:
        print_json([story_row(history, story) for story in stories[:limit]])
        return
    for story in stories[:limit]:
        _print_story(story)
    if not stories:
        note(f"No session is known to have written line {line} of {file.path}.")


def _print_story(story: LineStory) -> None:
    author, reason = story.author, story.reason
    commit = f"commit {reason.commit.hash[:7]}" if reason.commit else ""
    print_session(author.session, commit, f"confidence {story.confidence:.2f}", time=author.touch.time)
    for label, text in reason.labelled():
        print_detail(f"{label}: {text}")
    for visit in story.earlier:
        print_detail(f"Earlier: {short_id(visit.session)} {shown_title(visit.session)} ({day(visit.touch.time)})")


def _show_lines(history: History, file: ProjectFile, text: str, as_json: bool) -> None:
    spans = history.provenance.lines(file, text)
    if as_json:
        print_json([lines_row(span) for span in spans])
        return
    labels = {
        line: f"{short_id(span.author.session)} {day(span.author.touch.time)}"
        for span in spans
        for line in range(span.first, span.last + 1)
    }
    lines, width = _lines(text), max(map(len, labels.values()), default=0)
    for number, line in enumerate(lines):
        label = click.style(labels.get(number, "").ljust(width), fg="cyan")
        click.echo(f"{label} {click.style(f'{number + 1:>{len(str(len(lines)))}}', dim=True)}  {printable(line)}")
    if spans:
        click.echo()
    for session in dict.fromkeys(span.author.session for span in spans):
        print_session(session)


def _lines(text: str) -> list[str]:
    """A last line break opens no line."""
    lines = split_lines(text)
    return lines if lines[-1] else lines[:-1]
