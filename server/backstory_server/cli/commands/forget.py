from contextlib import suppress

import click
from msgspec.structs import replace

from backstory.indexing.indexer import Indexer
from backstory.library import erasure
from backstory.library.salvage import set_aside_libraries
from backstory.projects import Scope
from backstory.search.query import parse_moment
from backstory.text import counted
from backstory_server.cli import options
from backstory_server.cli.opening import open_history
from backstory_server.cli.output import note, print_session, progress_bars

_SHOWN = 10


@click.command("forget")
@click.argument("sessions", nargs=-1, metavar="[SESSION]...")
@click.option(
    "--project", type=click.Path(file_okay=False), metavar="DIR", help="Every session of this project so far."
)
@click.option("--before", metavar="DATE", help="The sessions that ended before this date.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@options.everything
@options.workspace
def command(
    sessions: tuple[str, ...], project: str | None, before: str | None, yes: bool, everything: bool, workspace: str
) -> None:
    """Remove sessions from every file of Backstory's, for good. The agent's own files are not touched."""
    if bool(sessions) == bool(project or before) or (project and everything):
        raise click.UsageError("Name sessions, or else give --project DIR or --before DATE.")
    end = parse_moment(before, "--before ") if before else float("inf")
    with open_history(project or workspace, everything) as history:
        library = history.library
        # Only a session that is known can be kept from coming back.
        with progress_bars() as report:
            indexer = Indexer(history, report)
            indexer.update_keywords()
        # An excluded project is hidden, but what was saved of it earlier is still there.
        scope = Scope(history.scope.folders, replace(history.config.settings, exclude=()))
        named = {session.key: session for session in (library.session_by_prefix(id, scope) for id in sessions)}
        chosen = list(named.values()) or [session for session in library.sessions(scope) if session.updated < end]
        if not chosen:
            note("No session is to be forgotten.")
            return
        if not yes:
            for session in chosen[:_SHOWN]:
                print_session(session)
            if not _agrees(f"Forget {counted(len(chosen), 'session')}? This cannot be undone."):
                raise click.ClickException("Nothing was forgotten. Answer y, or pass --yes.")
        erasure.forget(library, chosen)
        indexer.update_keywords()
        if erasure.traces_since(library):
            note("Another process is reading the library, so its traces there go when Backstory next indexes.")
        for aside in set_aside_libraries(history.config.folders):
            note(f"The damaged library that was set aside may still hold them. Delete it yourself: {aside}")
    click.echo(f"Forgot {counted(len(chosen), 'session')}.")


def _agrees(question: str) -> bool:
    with suppress(click.Abort):
        return click.confirm(question, err=True)
    return False
