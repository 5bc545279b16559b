from pathlib import Path

import click

from backstory.export import INDEX, export
from backstory.text import counted
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up


@click.command("export")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
@options.everything
@options.workspace
def command(folder: Path, everything: bool, workspace: str) -> None:
    """Write each session into DIR as Markdown and as JSON."""
    with caught_up(workspace, everything) as history:
        count = export(history, folder)
    click.echo(f"Exported {counted(count, 'session')}. Start at {folder / INDEX}.")
