import click
from msgspec.structs import replace

from backstory.domain import Session
from backstory.history import History
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import note, print_detail, print_json, print_session
from backstory_server.rows.sessions import list_row


@click.command("list", cls=options.TextCommand, context_settings=options.TAKES_ANY_TEXT)
@click.argument("filters", nargs=-1, metavar="[FILTER]...")
@options.limit
@options.as_json
@options.everything
@options.workspace
def command(filters: tuple[str, ...], limit: int, as_json: bool, everything: bool, workspace: str) -> None:
    """List sessions, newest first.

    The filters are those of search: "phrases", -word, agent:, branch:, file:, since:, before:, by:me and in:.
    """
    with caught_up(workspace, everything) as history:
        sessions = (
            _passing(history, " ".join(filters), limit) if filters else history.library.sessions(history.scope, limit)
        )
        rows = [list_row(history, session) for session in sessions]
        if as_json:
            print_json(rows)
            return
        for session, row in zip(sessions, rows, strict=True):
            print_session(session, session.branch, row.project if everything else "")
            print_detail("Distilled: " * row.summary_is_distilled + row.summary)
        if not sessions and not filters:
            note("No sessions found. `backstory status` shows where Backstory looked.")


def _passing(history: History, filters: str, limit: int) -> list[Session]:
    # These bring numpy, which a plain list does without.
    from backstory.search.query.parsing import parse_query
    from backstory.search.results import results_of

    query = parse_query(filters)
    if query.text != " ".join(query.phrases):
        raise click.UsageError(f"“{query.text}” is no filter. `backstory search` takes words.")
    results = results_of(history.searcher, replace(query, text=""), limit)
    for remark in results.remarks:
        note(remark)
    return [hit.passage.session for hit in results.hits]
