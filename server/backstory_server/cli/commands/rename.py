import click

from backstory_server.cli import completing, options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import print_session


@click.command("rename")
@click.argument("prefix", metavar="SESSION", shell_complete=completing.sessions)
@click.argument("words", nargs=-1, required=True, metavar="TITLE")
@options.everything
@options.workspace
def command(prefix: str, words: tuple[str, ...], everything: bool, workspace: str) -> None:
    """Give a session a title of your own. An empty one takes it back."""
    with caught_up(workspace, everything) as history:
        session = history.library.session_by_prefix(prefix, history.scope)
        history.rename(session, " ".join(words))
        print_session(history.library.session(session.id) or session)
