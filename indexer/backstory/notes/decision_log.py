"""A decision log: one Markdown document with a record per decision."""

from collections.abc import Iterable, Iterator, Mapping

from backstory.citations import decision_link
from backstory.decisions.catalog import Decisions
from backstory.decisions.headlines import POSSIBLY_CHANGED, fate_note, headline
from backstory.domain.decisions import Decision
from backstory.notes import quotes
from backstory.text import markdown
from backstory.text.dates import day
from backstory.text.titles import DISTILLED

_TITLE_CHARACTERS = 80


def decision_log(decisions: Decisions, sections: Mapping[str, Iterable[Decision]]) -> str:
    """`sections` are by subject. One without a name gets no heading."""
    lines = ["# Decisions"]
    for subject, listed in sections.items():
        lines += ("", f"## {markdown.literal(subject)}") if subject else ()
        for decision in listed:
            title = f"{day(decision.time)}: {_heading(decision)}"
            lines += ("", f"{'###' if subject else '##'} {title}", "", *full_record(decisions, decision))
    return "\n".join([*lines, ""])


def full_record(decisions: Decisions, decision: Decision) -> list[str]:
    """The record, and what became of the decision."""
    lines = quotes.record(decision, decision_link(decisions.session_of(decision), decision))
    return [*lines, *(line for fate in _fate(decisions, decision) for line in ("", fate))]


def _heading(decision: Decision) -> str:
    if decision.distilled:
        return markdown.literal(decision.distilled.statement, 2 * _TITLE_CHARACTERS) + DISTILLED
    return markdown.literal(headline(decision), _TITLE_CHARACTERS)


def _fate(decisions: Decisions, decision: Decision) -> Iterator[str]:
    def quoted(later: Decision) -> str:
        return quotes.inline_quote(later, decision_link(decisions.session_of(later), later))[0]

    if decision.is_superseded:
        current = decisions.current(decision)
        yield "**Superseded**" if current is decision else f"**Superseded** by {quoted(current)}"
    if change := decisions.possible_change(decision):
        yield f"**{POSSIBLY_CHANGED.capitalize()}:** {quoted(change)}"
    if note := fate_note(decision.fate):
        yield f"**{note.capitalize()}.**"
