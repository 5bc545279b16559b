from itertools import islice

import click

from backstory.distillation.distiller import Distiller
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up


@click.command("distil")
@click.argument("named", metavar="[SESSION]...", nargs=-1)
@click.option("--limit", type=click.IntRange(0, 1 << 31), metavar="N", help="At most N sessions, newest first.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@options.everything
@options.workspace
def command(named: tuple[str, ...], limit: int | None, yes: bool, everything: bool, workspace: str) -> None:
    """Have your language model give sessions titles, summaries, topics and decisions."""
    with caught_up(workspace, everything) as history:
        library, scope = history.library, history.scope
        sessions = [library.session_by_prefix(each, scope) for each in named] or library.sessions(scope)
        distiller = Distiller(history.config, library, scope)
        estimates = list(islice(distiller.estimates(sessions), limit))
        print(len(estimates), sum(e.prompts for e in estimates), sum(e.tokens for e in estimates))
        for estimate in estimates:
            for _ in distiller.distil(estimate.session):
                pass
        print(distiller.report)
