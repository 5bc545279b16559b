import click
from msgspec.structs import replace

from backstory.decisions.headlines import POSSIBLY_CHANGED, distilled_line, fate_note
from backstory.decisions.listing import ListOrder, fitting, listed
from backstory.decisions.lookup.criteria import Criteria
from backstory.decisions.lookup.subjects import by_subject
from backstory.domain.decisions import Decision, Mark
from backstory.errors import BadRequestError
from backstory.history import History
from backstory.indexing.steps.step import Phase
from backstory.notes.decision_log import decision_log
from backstory.notes.references import referred_to
from backstory.text.dates import day
from backstory.text.plain import counted
from backstory_server.cli import options
from backstory_server.cli.opening import caught_up
from backstory_server.cli.output import hidden, note, print_detail, print_json, print_session
from backstory_server.rows.decisions import decision_row


@click.command("decisions", cls=options.TextCommand, context_settings=options.TAKES_ANY_TEXT)
@click.argument("words", nargs=-1, metavar="[QUERY]")
@click.option(
    "--markdown", "as_log", is_flag=True, help="Print a decision log. It is complete unless --limit is given."
)
@click.option("--minor", is_flag=True, help="The minor decisions too.")
@click.option("--dismissed", is_flag=True, help="The dismissed decisions instead.")
@click.option(
    "--order",
    type=click.Choice([order.value for order in ListOrder]),
    help="Without search words. By default worth, grouped by subject; with --json, newest.",
)
@click.option(
    "--mark",
    type=(str, click.Choice([mark.value for mark in Mark])),
    metavar="HASH MARK",
    help="Mark the decision with that hash or citation as confirmed, dismissed, superseded or none.",
)
@click.option(
    "--by", "successor", metavar="HASH", help="With --mark HASH superseded: the decision that took its place."
)
@click.option("--restore", metavar="HASH", help="Bring a dismissed decision back.")
@options.no_vectors
@options.limit
@options.as_json
@options.everything
@options.workspace
def command(
    words: tuple[str, ...],
    as_log: bool,
    minor: bool,
    dismissed: bool,
    order: str | None,
    mark: tuple[str, str] | None,
    successor: str | None,
    restore: str | None,
    no_vectors: bool,
    limit: int,
    as_json: bool,
    everything: bool,
    workspace: str,
) -> None:
    """List the decisions that matter by subject, or search them.

    The query may hold "phrases", -word, agent:, branch:, file:, since:, before: and by:me.
    """
    if as_log + as_json + bool(mark) + (restore is not None) > 1:
        raise click.UsageError("Give only one of --markdown, --json, --mark and --restore.")
    if (mark or restore is not None) and (words or minor or dismissed or order):
        raise click.UsageError("--mark and --restore take no query, and none of --minor, --dismissed and --order.")
    if successor is not None and not (mark and mark[1] == Mark.SUPERSEDED):
        raise click.UsageError("--by goes with --mark HASH superseded.")
    criteria = Criteria.parse(" ".join(words), minor=minor, dismissed=dismissed)
    is_search = bool(criteria.query.text)
    if order and is_search:
        raise click.UsageError("--order takes no search words, whose best match comes first.")
    is_limited = click.get_current_context().get_parameter_source("limit") is not click.core.ParameterSource.DEFAULT
    with caught_up(workspace, everything, vectors=is_search and not no_vectors, also=Phase.DECISIONS) as history:
        if mark:
            _mark(history, mark[0], Mark(mark[1]), successor)
            return
        if restore is not None:
            _restore(history, restore)
            return
        ordered = ListOrder(order or (ListOrder.NEWEST if as_json or is_search else ListOrder.WORTH))
        decisions = listed(history.decisions, criteria, None if as_log and not is_limited else limit, ordered)
        if as_json:
            print_json([decision_row(history, decision) for decision in decisions])
            return
        sections = (
            by_subject(decisions, history.decisions.subjects()) if ordered is ListOrder.WORTH else {"": decisions}
        )
        if as_log:
            click.echo(history.hidden(decision_log(history.decisions, sections)), nl=False)
        else:
            _print_sections(history, sections)
            _note_the_rest(history, criteria, len(decisions), limit)


def _mark(history: History, reference: str, mark: Mark, successor: str | None) -> None:
    """Every decision with the hash gets the mark. Of several with the successor's, the newest is meant."""
    marked = referred_to(history.decisions, reference)
    later = None if successor is None else referred_to(history.decisions, successor)[-1].id
    for decision in [each for each in marked if each.id != later] or marked:
        history.mark(decision.id, mark, later)
        _print(history, history.decisions.find(decision.id) or decision)


def _restore(history: History, reference: str) -> None:
    dismissed = [each for each in referred_to(history.decisions, reference) if each.mark is Mark.DISMISSED]
    if not dismissed:
        raise BadRequestError(f"Decision {reference} is not dismissed.")
    for decision in dismissed:
        # It may have come back with a copy of it.
        if (history.decisions.find(decision.id) or decision).mark is Mark.DISMISSED:
            history.restore(decision.id)
        _print(history, history.decisions.find(decision.id) or decision)


def _print_sections(history: History, sections: dict[str, list[Decision]]) -> None:
    for number, (subject, decisions) in enumerate(sections.items()):
        if subject:
            click.secho("\n" * bool(number) + hidden(subject), bold=True, underline=True)
        for decision in decisions:
            _print(history, decision)


def _print(history: History, decision: Decision) -> None:
    decisions = history.decisions
    state = decision.mark if decision.mark is not Mark.NONE else "minor" * decision.is_minor
    facts = (f"{decision.kind} by {decision.by}", state, fate_note(decision.fate), decision.quote_hash)
    print_session(decisions.session_of(decision), *facts, time=decision.time)
    print_detail(_said(decision))
    if decision.distilled:
        print_detail(distilled_line(decision.distilled))
    laters = {"superseded": decisions.successor(decision), POSSIBLY_CHANGED: decisions.possible_change(decision)}
    for relation, later in laters.items():
        if later:
            print_detail(f"{relation.capitalize()}, by {later.quote_hash} of {day(later.time)}: {_said(later)}")


def _said(decision: Decision) -> str:
    return "Declined: " * decision.is_declined_suggestion + decision.statement


def _note_the_rest(history: History, criteria: Criteria, shown: int, limit: int) -> None:
    """A search that has hits is not asked for more."""
    if criteria.query.text and shown:
        return
    found = fitting(history.decisions, replace(criteria, minor=True))
    minor = 0 if criteria.minor else sum(decision.is_minor for decision in found)
    more = len(found) - minor - shown if shown == limit else 0
    if not found:
        note(_nothing(criteria))
    if more > 0:
        note(f"--limit {shown + more} lists {more:,} more.")
    if minor:
        note(f"--minor adds {counted(minor, 'minor decision')}.")


def _nothing(criteria: Criteria) -> str:
    kind = "dismissed decision" if criteria.dismissed else "decision"
    if criteria.query.text:
        return f"No {kind} seems to be about that."
    return f"No {kind} fits those filters." if criteria.query.is_filtered else f"No {kind}s were found in this history."
