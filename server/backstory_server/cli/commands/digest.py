import click

from backstory.reviews.digest import digest_of
from backstory.reviews.journal import journal
from backstory.search.query.moments import parse_moment
from backstory.text.dates import day
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import note, print_json
from backstory_server.rows.reviews import stint_row


@click.command("digest")
@click.option("--since", default="1w", show_default=True, metavar="WHEN", help="A date, yesterday, or an age.")
@options.as_json
@options.workspace
def command(since: str, as_json: bool, workspace: str) -> None:
    """Tell what was done, by day and branch, in Markdown."""
    start = parse_moment(since.strip(), "--since ")
    with caught_up(workspace) as history:
        stints = digest_of(history.decisions, start, history.redactor)
        if as_json:
            print_json([stint_row(history, stint) for stint in stints])
        else:
            click.echo(journal(stints, history.redactor), nl=False)
        if not stints:
            latest = history.library.sessions(history.scope, 1)
            note("No session was active in that time." + "".join(f" The last was on {day(s.updated)}." for s in latest))
