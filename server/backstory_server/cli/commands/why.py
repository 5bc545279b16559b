import os

import click

from backstory.library.touches import project_file
from backstory.provenance.files import file_history, request_behind
from backstory.system import real_path
from backstory.text import iso_time, one_line
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import note, print_detail, print_json, print_session
from backstory_server.rows import SessionRow


class FileRow(SessionRow):
    turn: str
    action: str
    date: str
    request: str


@click.command("why")
@click.argument("file")
@options.limit
@options.as_json
@options.workspace
def command(file: str, limit: int, as_json: bool, workspace: str) -> None:
    """Show the sessions that edited or read FILE."""
    with caught_up(workspace) as history:
        path = real_path(file if os.path.exists(file) else os.path.join(workspace, file))
        found = project_file(history.library, history.scope, path)
        visits = file_history(history.library, history.scope, found)[:limit] if found else []
        rows = [
            FileRow.of(
                history,
                visit.session,
                turn=visit.touch.turn_id,
                action="edited" if visit.edited else "read",
                date=iso_time(visit.touch.time),
                request=one_line(request_behind(history.library, visit.touch), 200),
            )
            for visit in visits
        ]
        if as_json:
            print_json(rows)
            return
        for visit, row in zip(visits, rows, strict=True):
            print_session(visit.session, row.action, time=visit.touch.time)
            print_detail(row.request)
        if not visits:
            note(f"No session touched {file}.")
