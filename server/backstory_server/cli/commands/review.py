import click

from backstory.reviews.commit_stories import first_project
from backstory.reviews.description import described
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up


@click.command("review")
@click.argument("typed", metavar="[RANGE]", default="")
@options.workspace
def command(typed: str, workspace: str) -> None:
    """Describe a branch from the sessions behind it, in Markdown.

    RANGE is such as main..HEAD. By default it is the current branch, with its uncommitted changes.
    """
    with caught_up(workspace) as history:
        click.echo(described(history.decisions, first_project(history.scope), typed, history.redactor), nl=False)
