import click

from backstory.search.query.parsing import parse_query
from backstory.text.plain import one_line
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import note, print_detail, print_json, print_session
from backstory_server.rows.hits import Explanation, hit_row


@click.command("search", cls=options.TextCommand, context_settings=options.TAKES_ANY_TEXT)
@click.argument("words", nargs=-1, required=True, metavar="QUERY")
@click.option("--first", is_flag=True, help="Print only the best session's id.")
@click.option("--explain", is_flag=True, help="Show why each hit ranks where it does.")
@options.no_vectors
@options.limit
@options.as_json
@options.everything
@options.workspace
def command(
    words: tuple[str, ...],
    first: bool,
    explain: bool,
    no_vectors: bool,
    limit: int,
    as_json: bool,
    everything: bool,
    workspace: str,
) -> None:
    """Find sessions by keyword and by meaning.

    QUERY may hold "phrases", -word, agent:, branch:, file:, since:, before: and by:me.
    """
    query = parse_query(" ".join(words))
    with caught_up(workspace, everything, vectors=not no_vectors) as history:
        hits = history.searcher.search(query, 1 if first else limit)
        rows = [hit_row(history, hit, explain=explain) for hit in hits]
    if not hits:
        note("Nothing in this history seems to be about that.")
    elif hits[0].is_weak:
        note("Nothing matches closely. This may never have been discussed; the nearest sessions follow.")
    if as_json:
        print_json(rows)
    elif first:
        click.echo("".join(f"{one_line(row.session)}\n" for row in rows), nl=False)
    else:
        if rows and rows[0].explanation:
            _print_reading(rows[0].explanation)
        for hit, row in zip(hits, rows, strict=True):
            print_session(hit.passage.session, row.project if everything else "", "weak match" if row.weak else "")
            print_detail(row.snippet, row.highlights)
            if row.explanation:
                parts = " + ".join(f"{name} {value}" for name, value in row.explanation.signals.items() if value)
                print_detail(f"relevance {row.relevance:.2f}: {parts}")


def _print_reading(explanation: Explanation) -> None:
    for typed, meant in explanation.read_as.items():
        click.echo(f"“{typed}” was read as “{meant}”.")
    for typed in explanation.unknown:
        related = explanation.related.get(typed)
        click.echo(f"“{typed}” occurs nowhere" + (f"; related stems count: {', '.join(related)}." if related else "."))
