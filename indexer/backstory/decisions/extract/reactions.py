"""What the conversation around a statement says of it: who made it, and whether anyone took it up."""

from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from backstory.decisions import parts, wording
from backstory.decisions.extract.evidence import Sign
from backstory.decisions.extract.statements import LONGEST_QUOTE, Statement, statements
from backstory.decisions.terms import overlap, terms_of
from backstory.domain import Action, Kind, Outcome, Role, Turn
from backstory.text.plain import shorten
from backstory.text.prose import blocks, sentences

_LONGEST_TYPED_MESSAGE = 4000
_OPENING = 80


class Sequel(Struct, frozen=True):
    """What followed a turn, up to the user's next word."""

    edited: list[str]
    edits_at_once: bool
    """Before the agent said anything else."""
    reply: Turn | None
    """If it is to this turn."""
    is_approved: bool
    """The call that came next was allowed, which for a plan is its approval."""

    @classmethod
    def of(cls, following: Sequence[Turn]) -> Self:
        edited: dict[str, None] = {}
        reply, is_last_word, edits_at_once = None, True, False
        for turn in following:
            if turn.is_prompt:
                reply = turn if is_last_word else None
                break
            if turn.call and turn.call.outcome not in (Outcome.FAILED, Outcome.REJECTED):
                edited |= {touch.path: None for touch in turn.call.touches if touch.action is not Action.READ}
            edits_at_once |= is_last_word and bool(edited)
            is_last_word &= turn.call is not None
        call = following[0].call if following else None
        return cls(list(edited), edits_at_once, reply, call is not None and call.outcome is Outcome.APPLIED)


def signs_of_reaction(turn: Turn, statement: Statement, before: Turn | None, sequel: Sequel) -> set[Sign] | None:
    """None if nobody took the statement up."""
    said = turn.text[statement.start : statement.end]
    if turn.kind is Kind.PLAN:
        return {Sign.APPROVED} if turn.role is Role.USER or sequel.is_approved or sequel.edited else None
    if turn.role is Role.ASSISTANT:
        return _of_the_agent(said, statement, sequel)
    if len(turn.text) > _LONGEST_TYPED_MESSAGE or turn.text.startswith("/"):
        return set()
    dissents = turn.kind is Kind.REJECTION or (before and wording.DISSENT.match(wording.plain(turn.text[:_OPENING])))
    overrules = (dissents and statement.start < LONGEST_QUOTE) or (
        Sign.REFUSAL in statement.signs and refused(said, before)
    )
    return {Sign.USER, Sign.OVERRULED} if overrules else {Sign.USER}


def refused(refusal: str, before: Turn | None) -> str:
    """The last sentence of the agent's that the refusal names or, if it names nothing, that suggests something."""
    text = before.text[-_LONGEST_TYPED_MESSAGE:] if before and not before.call and not before.is_prompt else ""
    named = terms_of(parts.alternative_in(refusal))
    for said in reversed([each for block in blocks(text) for each in sentences(text[block.start : block.end])]):
        if overlap(named, terms_of(said)) >= 0.5 if named else wording.RECOMMENDATION.search(wording.plain(said)):
            return shorten(said, LONGEST_QUOTE)
    return ""


def _of_the_agent(said: str, statement: Statement, sequel: Sequel) -> set[Sign] | None:
    reply = sequel.reply.text if sequel.reply else ""
    opening = wording.plain(reply[:_OPENING])
    if statement.is_recommendation and wording.DECLINE.match(opening):
        # A refusal that names its object is a decision in the user's own words.
        return None if any(Sign.REFUSAL in each.signs for each in statements(reply)) else {Sign.DECLINED}
    if wording.DISSENT.match(opening):
        return None
    if statement.is_recommendation:
        return {Sign.ACCEPTED} if wording.ASSENT.match(opening) else {Sign.ACTED_ON} if sequel.edited else None
    if sequel.edits_at_once:
        return {Sign.ACTED_ON}
    return {Sign.UNFULFILLED} if wording.ANNOUNCEMENT.search(wording.plain(said)) else set()
