import click

from backstory.context import context_of_file, context_of_query, context_of_sessions
from backstory.handoff.pack import DEFAULT_BUDGET
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up, use_vectors
from backstory_server.cli.output import note
from backstory_server.paths import named_file


@click.command("context")
@click.argument("sessions", nargs=-1, metavar="[SESSION]...")
@click.option("--query", metavar="TEXT", help="Cover the sessions that are most about this.")
@click.option("--file", metavar="PATH", help="Cover the latest sessions that edited this file.")
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    default=DEFAULT_BUDGET,
    show_default=True,
    metavar="TOKENS",
    help="The most to print, counting a token as three bytes.",
)
@options.no_vectors
@options.everything
@options.workspace
def command(
    sessions: tuple[str, ...], query: str | None, file: str | None, budget: int, no_vectors: bool, everything: bool, workspace: str
) -> None:
    """Print a hand-off for a new agent session. By default it covers the latest real work."""
    if sum(map(bool, (sessions, query, file))) > 1:
        raise click.UsageError("Give sessions, --query or --file, and only one of them.")
    with caught_up(workspace, everything) as history:
        if query:
            if not no_vectors:
                use_vectors(history)
            pack = context_of_query(history, query, budget)
        elif file:
            pack = context_of_file(history, named_file(file, workspace), budget)
        else:
            pack = context_of_sessions(history, sessions, budget)
    if not pack:
        note("No session to hand over was found.")
    click.echo(pack, nl=False)
