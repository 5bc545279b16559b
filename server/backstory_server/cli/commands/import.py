from pathlib import Path

import click

from backstory.diagnosis import alias_advice
from backstory.indexing.indexer import Indexer
from backstory.library.moves import Move
from backstory.text import counted, one_line
from backstory.transfer.importing import Outcome, import_from
from backstory_server.cli import options
from backstory_server.cli.opening import open_history
from backstory_server.cli.output import note, progress_bars, short_id

_LISTED = 10


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@options.workspace
def command(path: Path, workspace: str) -> None:
    """Merge a backup, another machine's library or an export into the library. PATH is left as it is."""
    with open_history(workspace) as history, progress_bars() as report:
        outcome = import_from(history, path, report)
    with open_history(workspace) as history, progress_bars() as report:
        Indexer(history, report).update_keywords()
        root = history.scope.projects[0].root
    _print(outcome, root)
    if outcome.problems:
        raise click.ClickException(f"{counted(len(outcome.problems), 'file')} could not be imported.")


def _print(outcome: Outcome, root: str) -> None:
    others = {
        "extended": outcome.extended,
        "here already": outcome.unchanged,
        "left out as forgotten here": outcome.forgotten_here,
        "left out as excluded": outcome.excluded,
    }
    counts = (f"{count:,} {label}" for label, count in others.items() if count)
    click.echo(", ".join([f"Imported {counted(outcome.added, 'new session')}", *counts]) + ".")
    for session in outcome.forgotten:
        note(f"{short_id(session)} “{session.title}” loses what was forgotten there.")
    for old, new in outcome.matched.items():
        click.echo(one_line(f"{old} is the same repository as {new}."))
    for old in outcome.homeless[:_LISTED]:
        note(f"No project here matches {old}, so only --all lists its sessions. {alias_advice(Move(old, root))}")
    if (more := len(outcome.homeless) - _LISTED) > 0:
        note(f"The same goes for {counted(more, 'more folder')}.")
    for problem in outcome.problems:
        note(problem)
