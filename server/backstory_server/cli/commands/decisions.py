import click

from backstory.domain import Decision, Mark
from backstory.errors import BackstoryError
from backstory.history import History
from backstory.indexing.steps.step import Phase
from backstory.notes.decision_log import decision_log
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import note, print_detail, print_json, print_session
from backstory_server.rows.decisions import decision_row, listed_decisions


@click.command("decisions", cls=options.TextCommand, context_settings=options.TAKES_ANY_TEXT)
@click.argument("words", nargs=-1, metavar="[QUERY]")
@click.option(
    "--markdown", "as_log", is_flag=True, help="Print a decision log. It is complete unless --limit is given."
)
@click.option(
    "--mark",
    type=(str, click.Choice([mark.value for mark in Mark])),
    metavar="HASH MARK",
    help="Mark the decision with that hash as confirmed, dismissed, superseded or none.",
)
@options.no_vectors
@options.limit
@options.as_json
@options.everything
@options.workspace
def command(
    words: tuple[str, ...],
    as_log: bool,
    mark: tuple[str, str] | None,
    no_vectors: bool,
    limit: int,
    as_json: bool,
    everything: bool,
    workspace: str,
) -> None:
    """List what was decided, newest first, or search it."""
    if as_log + as_json + bool(mark) > 1 or (mark and words):
        raise click.UsageError("Give only one of --markdown, --json and --mark, and no query with --mark.")
    is_limited = click.get_current_context().get_parameter_source("limit") is not click.core.ParameterSource.DEFAULT
    with caught_up(workspace, everything, vectors=bool(words) and not no_vectors, also=Phase.DECISIONS) as history:
        history.decisions.register.refresh()
        if mark:
            _mark(history, mark[0], Mark(mark[1]))
            return
        limit = history.decisions.register.size if as_log and not is_limited else limit
        decisions = listed_decisions(history, " ".join(words), limit)
        if as_json:
            print_json([decision_row(history, decision) for decision in decisions])
        elif as_log:
            click.echo(history.hidden(decision_log(history.decisions, decisions)), nl=False)
        elif not decisions:
            note("No decision seems to be about that." if words else "No decisions were found in this history.")
        else:
            for decision in decisions:
                _print(history, decision)


def _mark(history: History, quote_hash: str, mark: Mark) -> None:
    """The same words in several sessions have one hash, and all get the mark."""
    found = (entry.finding.decision for entry in history.decisions.register)
    marked = [decision for decision in found if decision.quote_hash == quote_hash]
    if not marked:
        raise BackstoryError(f"No decision of this workspace has the hash {quote_hash!r}.")
    for decision in marked:
        history.mark(decision.id, mark)
        _print(history, history.decisions.find(decision.id) or decision)


def _print(history: History, decision: Decision) -> None:
    state = decision.mark if decision.mark is not Mark.NONE else "seems superseded" * decision.is_superseded
    facts = (f"{decision.kind} by {decision.by}", state, decision.quote_hash)
    print_session(history.decisions.session_of(decision), *facts, time=decision.time)
    print_detail("Declined: " * decision.is_declined_suggestion + decision.statement)
