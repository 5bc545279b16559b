from pathlib import Path

import click

from backstory.text.plain import counted
from backstory.transfer.backup import back_up
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.everything
@options.workspace
def command(file: Path, everything: bool, workspace: str) -> None:
    """Copy the whole library, with every project that it holds, into FILE.

    New sessions of this workspace are saved first, or with --all those of every project.
    """
    with caught_up(workspace, everything) as history:
        count = back_up(history, file)
    click.echo(f"Backed up {counted(count, 'session')} to {file}.")
