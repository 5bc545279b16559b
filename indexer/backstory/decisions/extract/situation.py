"""The conversation around a message: who spoke, what came before, and what came of it."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Self

from msgspec import Struct

from backstory.decisions import wording
from backstory.domain import MAY_HAVE_HAPPENED, Action, Kind, Outcome, Role, Session, Turn

REACH = 40
"""What is found in a turn depends on no turn that is further from it than this."""

_OPENING = 80


class Voice(StrEnum):
    USER = "user"
    PLAN = "plan"
    """One that was approved."""
    WORKING = "working"
    """The agent, between its calls."""
    REPORTING = "reporting"
    """The agent, as it hands back to the user."""


class Reaction(StrEnum):
    """How the user's reply begins."""

    NONE = "none"
    ASSENT = "assent"
    REFUSAL = "refusal"
    """A plain no."""
    DISSENT = "dissent"
    OTHER = "other"

    @classmethod
    def of(cls, reply: Turn | None) -> "Reaction":
        if reply is None:
            return cls.NONE
        opening = wording.plain(reply.text[:_OPENING])
        cues = {cls.ASSENT: wording.ASSENT, cls.REFUSAL: wording.DECLINE, cls.DISSENT: wording.DISSENT}
        return next((reaction for reaction, cue in cues.items() if cue.match(opening)), cls.OTHER)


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
            if turn.call and turn.call.outcome in MAY_HAVE_HAPPENED:
                edited |= {touch.path: None for touch in turn.call.touches if touch.action is not Action.READ}
            edits_at_once |= is_last_word and bool(edited)
            is_last_word &= turn.call is not None
        call = following[0].call if following else None
        return cls(list(edited), edits_at_once, reply, call is not None and call.outcome is Outcome.APPLIED)


class Situation(Struct, frozen=True):
    turn: Turn
    voice: Voice
    before: Turn | None
    following: Sequence[Turn]
    sequel: Sequel
    reaction: Reaction

    @property
    def agent_said(self) -> str:
        """The message that the user is replying to."""
        before = self.before
        is_reply = self.voice is Voice.USER and before and not before.call and not before.is_prompt
        return before.text if before and is_reply else ""

    @property
    def edited_after_reply(self) -> list[str]:
        reply = self.sequel.reply
        return Sequel.of(self.following[self.following.index(reply) + 1 :]).edited if reply else []


def situation_of(session: Session, turns: Sequence[Turn], number: int) -> Situation | None:
    """None for a turn in which nothing can be decided: a call, a program's prompt, or a plan that nobody approved."""
    turn = turns[number]
    if turn.call or not turn.text or turn.kind is Kind.COMPACTION:
        return None
    following = turns[number + 1 : number + 1 + REACH]
    sequel = Sequel.of(following)
    if turn.kind is Kind.PLAN:
        is_rewritten = sequel.reply is not None and sequel.reply.kind is Kind.PLAN
        if not (turn.role is Role.USER or ((sequel.is_approved or sequel.edited) and not is_rewritten)):
            return None
        voice = Voice.PLAN
    elif turn.role is Role.USER:
        if session.automated and turn.kind is not Kind.ANSWER:
            return None
        voice = Voice.USER
    else:
        voice = Voice.WORKING if following and not sequel.reply else Voice.REPORTING
    reaction = Reaction.of(sequel.reply if voice is Voice.REPORTING else None)
    return Situation(turn, voice, turns[number - 1] if number else None, following, sequel, reaction)
