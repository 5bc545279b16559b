import click

from backstory_server.cli import options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import note, print_detail, print_json, print_session
from backstory_server.rows.sessions import list_row


@click.command("list")
@options.limit
@options.as_json
@options.everything
@options.workspace
def command(limit: int, as_json: bool, everything: bool, workspace: str) -> None:
    """List sessions, newest first."""
    with caught_up(workspace, everything) as history:
        sessions = history.library.sessions(history.scope, limit)
        rows = [list_row(history, session) for session in sessions]
        if as_json:
            print_json(rows)
            return
        for session, row in zip(sessions, rows, strict=True):
            print_session(session, session.branch, row.project if everything else "")
            print_detail("Distilled: " * row.summary_is_distilled + row.summary)
        if not sessions:
            note("No sessions found. `backstory status` shows where Backstory looked.")
