import sys

import click

from backstory.search.query.parsing import MAX_QUERY_CHARACTERS, parse_query
from backstory.text.error_lines import excerpt
from backstory.text.plain import counted, decode_file, one_line, printable
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import DETAIL_INDENT, hidden, note, print_detail, print_json, print_session
from backstory_server.rows.hits import Explanation, HitRow, hit_row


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

    QUERY may be a pasted error, or hold "phrases", -word, agent:, branch:, file:, since:, before:, by:me, in:errors
    and in:commands. A - before any filters reads it from standard input.
    """
    is_piped = words[0] == "-" and all(":" in word for word in words[1:])
    query = parse_query(f"{' '.join(words[1:])}\n{_piped()}" if is_piped else " ".join(words))
    with caught_up(workspace, everything, vectors=not no_vectors) as history:
        from backstory.search.results import results_of

        results = results_of(history.searcher, query, 1 if first else limit)
        hits, rows = results.hits, [hit_row(history, hit, explain=explain) for hit in results.hits]
    for remark in results.remarks:
        note(remark)
    if as_json:
        print_json(rows)
    elif first:
        click.echo("".join(f"{one_line(row.session)}\n" for row in rows), nl=False)
    else:
        if rows and rows[0].explanation:
            _print_reading(rows[0].explanation)
        for hit, row in zip(hits, rows, strict=True):
            facts = (row.project * everything, "weak match" * row.weak, f"turn {row.turn}")
            print_session(hit.passage.session, *facts)
            _print_passage(row)
            if row.explanation:
                parts = " + ".join(f"{name} {value}" for name, value in row.explanation.signals.items() if value)
                print_detail(f"relevance {row.relevance:.2f}: {parts}")
    if results.shown and not first:
        note(f"{results.shown}. --limit shows more.")


def _piped() -> str:
    """A long log is cut to the lines that would have been saved of it."""
    text = decode_file(sys.stdin.buffer.read(), "replace")
    return text if len(text) <= MAX_QUERY_CHARACTERS / 2 else excerpt(text)


def _print_passage(row: HitRow) -> None:
    if row.invocation:
        for line in printable(hidden(row.invocation.command)).split("\n"):
            click.echo(f"{DETAIL_INDENT}{line}")
        print_detail(f"Succeeded {counted(row.invocation.uses, 'time')}.")
        return
    print_detail(row.snippet, row.highlights)
    for label, text in row.fix.summary if row.fix else ():
        print_detail(f"{label}: {text}")


def _print_reading(explanation: Explanation) -> None:
    for typed, meant in explanation.read_as.items():
        click.echo(f"“{typed}” was read as “{meant}”.")
    for typed in explanation.unknown:
        related = explanation.related.get(typed)
        click.echo(f"“{typed}” occurs nowhere" + (f"; related stems count: {', '.join(related)}." if related else "."))
