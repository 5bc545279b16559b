import sys
from pathlib import Path

import click

from backstory.domain import Session
from backstory.status.diagnosis import alias_advice
from backstory.status.moves import Move
from backstory.text.plain import counted, one_line
from backstory.text.titles import shown_title
from backstory.transfer.importing import ImportReport, import_from
from backstory_server.cli import options
from backstory_server.cli.consent import confirmed
from backstory_server.cli.opening import catch_up, open_history
from backstory_server.cli.output import note, print_session, progress_bars, short_id

_LISTED = 10


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--no-forget", is_flag=True, help="Forget nothing that the other side has forgotten.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before forgetting.")
@options.workspace
def command(path: Path, no_forget: bool, yes: bool, workspace: str) -> None:
    """Merge a backup, another machine's library or an export into the library. PATH is left as it is."""
    with open_history(workspace) as history, progress_bars() as report:
        outcome = import_from(history, path, report, lambda here: not no_forget and (yes or _may_forget(here)))
    with open_history(workspace) as history:
        catch_up(history)
        root = history.scope.projects[0].root
    _print(outcome, root)
    if outcome.problems:
        raise click.ClickException(f"{counted(len(outcome.problems), 'file')} could not be imported.")


def _may_forget(sessions: list[Session]) -> bool:
    """A script that merges machines must reach the same library on each, so only a person is asked."""
    if not sessions or not sys.stdin.isatty():
        return True
    for session in sessions[:_LISTED]:
        print_session(session)
    return confirmed(
        f"The other side has forgotten {counted(len(sessions), 'session')} that you have. Forget here too?"
    )


def _print(outcome: ImportReport, root: str) -> None:
    others = {
        "extended": outcome.extended,
        "here already": outcome.unchanged,
        "left out as forgotten here": outcome.forgotten_here,
        "left out as excluded": outcome.excluded,
    }
    counts = (f"{count:,} {label}" for label, count in others.items() if count)
    click.echo(", ".join([f"Imported {counted(outcome.added, 'new session')}", *counts]) + ".")
    for session in outcome.forgotten:
        note(f"{short_id(session)} “{shown_title(session)}” loses what was forgotten there.")
    for old, new in outcome.matched.items():
        click.echo(one_line(f"{old} is the same repository as {new}."))
    for old in outcome.homeless[:_LISTED]:
        note(f"No project here matches {old}, so only --all lists its sessions. {alias_advice(Move(old, root))}")
    if (more := len(outcome.homeless) - _LISTED) > 0:
        note(f"The same goes for {counted(more, 'more folder')}.")
    for folder in outcome.namesakes:
        note(f"{folder} is another repository here than it was there, and now lists the sessions of both.")
    for problem in outcome.problems:
        note(problem)
