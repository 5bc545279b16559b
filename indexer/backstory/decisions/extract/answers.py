"""What the user answers: to a multiple-choice question, to options laid out in prose, or to a recommendation."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from backstory.decisions import parts, wording
from backstory.decisions.extract.candidates import LONGEST_QUOTE, Candidate, is_prose, is_question
from backstory.decisions.extract.leads import last_question
from backstory.decisions.extract.options import Menu, Option
from backstory.decisions.extract.situation import Reaction, Situation
from backstory.decisions.extract.trimming import trimmed
from backstory.domain import Choice, Session, Turn
from backstory.domain.decisions import Decider, Decision, Verdict
from backstory.text.plain import shorten
from backstory.text.prose import sentences

_DECLINING_ANSWER = re.compile(r"(?:no|none|neither|don'?t|do not|skip)\b", re.IGNORECASE)


def answered_questions(session: Session, turn: Turn) -> Iterator[Decision]:
    for choice, question, answer in parts.located_choices(turn):
        if _is_procedure(choice) or is_question(choice.answer):
            continue
        quote = parts.answered_question(turn.text, question, answer, choice)
        yield replace(
            parts.quoted_decision(session, turn, quote.start, quote.end),
            kind=Verdict.REJECTED if _DECLINING_ANSWER.match(choice.answer) else Verdict.CHOSEN,
            evidence=("the user answered a question",),
            reason=parts.reason_for(choice),
            alternative=parts.listed(choice.alternatives),
            other_options=choice.alternatives,
            is_minor=_is_go_ahead(choice),
        )


def picked_option(session: Session, turn: Turn, menu: Menu, option: Option) -> Decision | None:
    """None if it only says what to do with the branch."""
    if wording.VERSION_CONTROL.match(wording.plain(option.title)):
        return None
    others = tuple(other.title for other in menu.options if other is not option)
    return replace(
        parts.quoted_decision(session, turn, option.start, option.end),
        kind=Verdict.CHOSEN,
        by=Decider.USER,
        evidence=("the user picked this option",),
        lead=last_question(turn.text[: menu.options[0].start]) or last_question(turn.text),
        alternative=parts.listed(others),
        other_options=others,
    )


def answered_recommendation(session: Session, situation: Situation, candidate: Candidate) -> Decision | None:
    """None unless the user said a plain yes or no."""
    reply = situation.sequel.reply.text if situation.sequel.reply else ""
    quote = trimmed(situation.turn.text, candidate)
    decision = replace(parts.quoted_decision(session, situation.turn, quote.start, quote.end), by=Decider.USER)
    if situation.reaction is Reaction.ASSENT:
        return replace(decision, evidence=("the user accepted the recommendation",))
    # A refusal that names its object is a decision in the user's own words.
    if situation.reaction is not Reaction.REFUSAL or (parts.is_refusal(reply) and is_prose(reply)):
        return None
    reason = shorten(reply, LONGEST_QUOTE) if is_prose(reply) else ""
    return replace(parts.turned_down(decision), evidence=("the user declined the suggestion",), reason=reason)


def _is_procedure(choice: Choice) -> bool:
    """Leave to go on, or what to do with the branch, decides nothing about the project."""
    question = wording.plain(choice.question)
    proposes_nothing = all(map(is_question, sentences(question)))
    is_routine = proposes_nothing or bool(wording.HOUSEKEEPING.search(question))
    return bool(wording.VERSION_CONTROL.match(wording.plain(choice.answer))) or (_is_go_ahead(choice) and is_routine)


def _is_go_ahead(choice: Choice) -> bool:
    question, answer = wording.plain(choice.question), wording.plain(choice.answer)
    return bool(wording.ASSENT.match(answer) and wording.GO_AHEAD.search(f"{question} {answer}"))
