"""A decision log: one Markdown document with a record per decision."""

from collections.abc import Iterable

from backstory.citations import decision_link
from backstory.decisions.catalog import Decisions
from backstory.decisions.headlines import headline
from backstory.domain import Decision
from backstory.notes import quotes
from backstory.text import markdown
from backstory.text.dates import day

_TITLE_CHARACTERS = 80


def decision_log(decisions: Decisions, listed: Iterable[Decision]) -> str:
    lines = ["# Decisions"]
    for decision in listed:
        title = markdown.literal(headline(decision), _TITLE_CHARACTERS)
        lines += ("", f"## {day(decision.time)}: {title}", "", *full_record(decisions, decision))
    return "\n".join([*lines, ""])


def full_record(decisions: Decisions, decision: Decision) -> list[str]:
    """The record, and what became of the decision."""
    lines = quotes.record(decision, decision_link(decisions.session_of(decision), decision))
    if (current := decisions.current(decision)) is not decision:
        (successor,) = quotes.inline_quote(current, decision_link(decisions.session_of(current), current))
        return [*lines, "", f"**Superseded** by {successor}"]
    return [*lines, "", "**Superseded**"] if decision.is_superseded else lines
