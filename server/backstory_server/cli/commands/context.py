import click

from backstory.handoff.pack import DEFAULT_BUDGET
from backstory.pack_subjects import context_pack_of
from backstory_server.cli import completing, options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import note
from backstory_server.paths import named_file


@click.command("context")
@click.argument("sessions", nargs=-1, metavar="[SESSION]...", shell_complete=completing.sessions)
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
    sessions: tuple[str, ...],
    query: str | None,
    file: str | None,
    budget: int,
    no_vectors: bool,
    everything: bool,
    workspace: str,
) -> None:
    """Print a hand-off for a new agent session. By default it covers the latest real work."""
    with caught_up(workspace, everything, vectors=bool(query) and not no_vectors) as history:
        pack = context_pack_of(history, budget, sessions, query, named_file(file, workspace) if file else None)
    if not pack:
        note("No session to hand over was found.")
    click.echo(pack, nl=False)
