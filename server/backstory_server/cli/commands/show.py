import sys

import click

from backstory.citations import citations_in
from backstory.domain import Session
from backstory.errors import BadRequestError
from backstory.history import History
from backstory.transcripts.structure import openings
from backstory_server.cli import completing, options
from backstory_server.cli.opening import caught_up


@click.command("show")
@click.argument("session", shell_complete=completing.sessions)
@click.option("--turn", metavar="ID", help="Begin at this turn, which a hit of `search` names.")
@click.option("--path", "path_only", is_flag=True, help="Print the path of the transcript's file instead.")
@click.option("--no-pager", is_flag=True, help="Print it all at once, even to a terminal.")
@options.everything
@options.workspace
def command(session: str, turn: str | None, path_only: bool, no_pager: bool, everything: bool, workspace: str) -> None:
    """Print a session as Markdown.

    SESSION is its id or the start of it, or a citation: backstory:SESSION#TURN, with or without its link around it.
    """
    if cited := next(citations_in([session]), None):
        session, turn = cited.citation.session, turn or cited.citation.turn
    elif "#" in session:
        session, _, turn = session.partition("#")
    with caught_up(workspace, everything) as history:
        found = history.library.session_by_prefix(session.strip().removeprefix("backstory:"), history.scope)
        found, place = _place(history, found, turn.partition("/")[0]) if turn else (found, None)
        if path_only:
            location = history.transcripts.locate(found, place)
            click.echo(f"{location.path}:{location.line + 1}" if turn else location.path)
            return
        number = history.library.number_of(found, place) if place else None
        text = history.transcripts.markdown(found)
        text = history.hidden(text if number is None else _from_turn(text, number))
    if sys.stdout.isatty() and not no_pager:
        click.echo_via_pager(text.removesuffix("\n"))
    else:
        click.echo(text, nl=False)


def _place(history: History, session: Session, turn: str) -> tuple[Session, str | None]:
    found = history.library.find_turn(session.id, turn)
    if found is None:
        raise BadRequestError(f"Session {session.id} has no turn {turn}.")
    return found[0], history.library.place_of(*found)


def _from_turn(transcript: str, number: int) -> str:
    """With the title and the facts above it."""
    lines = transcript.split("\n")
    return "\n".join([*lines[:3], "", "…", "", *lines[openings(lines)[number] :]])
