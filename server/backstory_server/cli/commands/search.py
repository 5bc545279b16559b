import click

from backstory.search.query import parse_query
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up, use_vectors
from backstory_server.cli.output import note, print_detail, print_json, print_session
from backstory_server.rows import hit_row


@click.command("search", cls=options.TextCommand, context_settings=options.TAKES_ANY_TEXT)
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@click.option("--first", is_flag=True, help="Print only the best session's id.")
@options.no_vectors
@options.limit
@options.as_json
@options.everything
@options.workspace
def command(
    words: tuple[str, ...], first: bool, no_vectors: bool, limit: int, as_json: bool, everything: bool, workspace: str
) -> None:
    """Find sessions by keyword and by meaning.

    QUERY may hold "phrases", -word, agent:, branch:, file:, since:, before: and by:me.
    """
    query = parse_query(" ".join(words))
    with caught_up(workspace, everything) as history:
        if not no_vectors:
            use_vectors(history)
        hits = history.searcher.search(query, 1 if first else limit)
        rows = [hit_row(history, hit) for hit in hits]
        if as_json:
            print_json(rows)
        elif not hits:
            note("Nothing in this history seems to be about that.")
        elif first:
            click.echo(rows[0].session)
        else:
            for hit, row in zip(hits, rows, strict=True):
                print_session(hit.passage.session, row.project if everything else "")
                print_detail(row.snippet, row.highlights)
