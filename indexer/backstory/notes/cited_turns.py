"""What a citation points to."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import astuple

from backstory.citations import Citation, citations_in
from backstory.decisions.catalog import Decisions
from backstory.domain import Role, Session, Turn
from backstory.domain.decisions import Decision
from backstory.library.library import Library
from backstory.sources import agent_name
from backstory.text import markdown
from backstory.text.plain import shorten

_CITED_CHARACTERS, _NEIGHBOUR_CHARACTERS, _LEAD_IN = 900, 300, 200


class CitedTurn(Struct, frozen=True):
    session: Session
    turn: Turn
    decision: Decision | None

    @property
    def offset(self) -> int:
        return 0 if self.decision is None or self.turn.is_retired else self.decision.start


def resolve(decisions: Decisions, citation: Citation) -> CitedTurn | None:
    """A decision that is no longer found falls back to its turn."""
    found = decisions.library.find_turn(citation.session, citation.turn)
    if found is None or decisions.library.is_excluded(found[0], decisions.scope):
        return None
    (session, turn), decision = found, decisions.find(citation.decision) if citation.decision else None
    if decision and decision.quote not in turn.text:
        wordings = decisions.library.wordings_of(session, turn)
        turn = next((each for each in wordings if decision.quote in each.text), turn)
    return CitedTurn(session, turn, decision)


def all_cited(decisions: Decisions, lines: Sequence[str]) -> set[Citation]:
    """To cite a quote is also to cite the decision that it overlaps or restates."""
    written = {cited.citation for cited in citations_in(lines)}
    return written | {Citation(*astuple(decisions.listed_id(each.decision))) for each in written if each.decision}


def exchange(library: Library, source: CitedTurn) -> list[str]:
    """Markdown lines: the cited turn, between what the other side said before it and after it."""
    session, turn = source.session, source.turn
    thread = [each for each in library.turns(session) if each.subagent == turn.subagent]
    place = next((number for number, each in enumerate(thread) if each.id == turn.id), None)
    if place is None:
        thread, place = [], 0

    def is_reply(each: Turn) -> bool:
        return each.role is not turn.role and not each.call and bool(each.text) and each.rewound <= turn.rewound

    before, after = next(filter(is_reply, reversed(thread[:place])), None), next(filter(is_reply, thread[place:]), None)
    start = turn.text.rfind("\n", 0, source.offset) + 1
    start = start if source.offset - start <= _LEAD_IN else source.offset
    said = [
        (before, shorten(before.text, _NEIGHBOUR_CHARACTERS) if before else ""),
        (turn, "… " * bool(start) + shorten(turn.text[start:], _CITED_CHARACTERS)),
        (after, shorten(after.text, _NEIGHBOUR_CHARACTERS) if after else ""),
    ]
    return [line for each, text in said if each for line in ("", _speaker(session, each), *markdown.block_quote(text))]


def _speaker(session: Session, turn: Turn) -> str:
    if turn.is_retired:
        return "**Misread by an earlier version of Backstory**, and no longer part of the transcript"
    if turn.subagent:
        return "**Task for the subagent**" if turn.role is Role.USER else "**Subagent**"
    return "**You**" if turn.role is Role.USER else f"**{agent_name(session.agent)}**"
