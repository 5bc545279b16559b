from pathlib import Path

import click

from backstory.text.plain import counted
from backstory.transfer.export import export
from backstory.transfer.layout import INDEX
from backstory_server.cli import completing, options
from backstory_server.cli.opening import caught_up


@click.command("export")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
@click.argument("sessions", nargs=-1, metavar="[SESSION]...", shell_complete=completing.sessions)
@options.everything
@options.workspace
def command(folder: Path, sessions: tuple[str, ...], everything: bool, workspace: str) -> None:
    """Write each session, or only those named, into DIR as Markdown and as JSON."""
    with caught_up(workspace, everything) as history:
        chosen = dict.fromkeys(history.library.session_by_prefix(id, history.scope) for id in sessions)
        count = export(history, folder, list(chosen))
    click.echo(f"Exported {counted(count, 'session')}. Start at {folder / INDEX}.")
