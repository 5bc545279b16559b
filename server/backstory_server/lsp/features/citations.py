"""Citations are live: hover shows the exchange, and links and go-to-definition open the turn."""

from collections.abc import Iterator

from lsprotocol import types

from backstory.citations import Cited, citation_at, citations_in
from backstory.decisions.headlines import POSSIBLY_CHANGED, distilled_line
from backstory.domain.decisions import Decision, Mark
from backstory.history import History
from backstory.notes.cited_turns import CitedTurn, exchange, resolve
from backstory.notes.quotes import decider, verdict
from backstory.sources import agent_name
from backstory.text import markdown
from backstory.text.dates import day
from backstory.transcripts.files import Location
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route, markdown_hover
from backstory_server.lsp.links import lsp_location, transcript_link

_ELSEWHERE = (
    "This conversation is not in your Backstory library. "
    "If a teammate held it, they can `backstory export` it for you to `backstory import`."
)


def hover(context: Context, params: types.HoverParams) -> types.Hover | None:
    cited = _cited_at(context, params.position)
    if cited is None:
        return None
    source = resolve(context.history.decisions, cited.citation)
    text = _card(context.history, source) if source else _ELSEWHERE
    return markdown_hover(text, context.document.range(cited.line, cited.start, cited.end))


def definition(context: Context, params: types.DefinitionParams) -> types.Location | None:
    cited = _cited_at(context, params.position)
    source = resolve(context.history.decisions, cited.citation) if cited else None
    return lsp_location(_location(context.history, source)) if source else None


def links(context: Context) -> Iterator[types.DocumentLink]:
    for cited in citations_in(context.document.lines):
        if source := resolve(context.history.decisions, cited.citation):
            target = _location(context.history, source)
            place = context.document.range(cited.line, cited.start, cited.end)
            yield types.DocumentLink(place, f"{target.path.as_uri()}#L{target.line + 1}", "Open the conversation")


def _cited_at(context: Context, position: types.Position) -> Cited | None:
    return citation_at(context.document.lines, *context.document.point(position))


def _location(history: History, source: CitedTurn) -> Location:
    return history.transcripts.locate_text(source.session, source.turn, source.offset)


def _card(history: History, source: CitedTurn) -> str:
    session, turn, decision = source.session, source.turn, source.decision
    link = transcript_link(history, session, history.library.place_of(session, turn))
    facts = [link, agent_name(session.agent), day(turn.time or session.started)]
    standing = [line for each in _standing(history, decision) for line in ("", each)] if decision else []
    return "\n".join([" · ".join(facts), *standing, *exchange(history.library, source)])


def _standing(history: History, decision: Decision) -> Iterator[str]:
    """A quote that is neither extracted nor marked has none."""
    decisions = history.decisions
    if (current := decisions.current(decision)) is not decision:
        yield f"**Superseded** on {_dated_quote(history, current)}"
    elif decision.mark in (Mark.SUPERSEDED, Mark.DISMISSED):
        yield f"You marked this decision as **{decision.mark}**."
    elif decision.evidence:
        source = "You confirmed this." if decision.mark is Mark.CONFIRMED else "This was picked out automatically."
        yield f"{verdict(decision)} by {decider(decision)}. {source}"
    if decision.distilled:
        yield markdown.inline(distilled_line(decision.distilled))
    if change := decisions.possible_change(decision):
        yield f"**{POSSIBLY_CHANGED.capitalize()}**, on {_dated_quote(history, change)}"


def _dated_quote(history: History, decision: Decision) -> str:
    link = transcript_link(history, history.decisions.session_of(decision), decision.turn, day(decision.time))
    return f"{link}: “{markdown.inline(decision.statement, 300)}”"


FEATURE = Feature(
    order=10, hover=hover, document_links=links, methods=(Route(types.TEXT_DOCUMENT_DEFINITION, definition),)
)
