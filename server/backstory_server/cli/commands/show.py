import click

from backstory_server.cli import options
from backstory_server.cli.opening import caught_up


@click.command("show")
@click.argument("session")
@click.option("--path", "path_only", is_flag=True, help="Print the path of the transcript's file instead.")
@options.everything
@options.workspace
def command(session: str, path_only: bool, everything: bool, workspace: str) -> None:
    """Print a session as Markdown. SESSION is its id, or the start of it."""
    with caught_up(workspace, everything) as history:
        found = history.library.session_by_prefix(session, history.scope)
        if path_only:
            click.echo(history.transcripts.locate(found).path)
        else:
            click.echo(history.hidden(history.transcripts.markdown(found)), nl=False)
