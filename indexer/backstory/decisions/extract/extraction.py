"""Find the decisions in a conversation, from the wording of each turn and from what happened next."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from backstory.decisions import parts
from backstory.decisions.extract import evidence
from backstory.decisions.extract.answers import answered_questions
from backstory.decisions.extract.evidence import Sign
from backstory.decisions.extract.reactions import Sequel, refused, signs_of_reaction
from backstory.decisions.extract.statements import LONGEST_QUOTE, statements
from backstory.decisions.terms import terms_of
from backstory.domain import Decider, Decision, Kind, Session, Turn, Verdict
from backstory.system import relative_to
from backstory.text.plain import shorten

REACH = 40
"""What is found in a turn depends on no turn that is further from it than this."""

_LEAST_CONFIDENCE = 0.5
_MOST_FILES = 5
_FILE_NAME = re.compile(r"(?<![\w.-])[\w-][\w.-]*\.[a-z]{1,5}\b")


def decisions_in(session: Session, root: str, turns: Sequence[Turn], number: int) -> Iterator[Decision]:
    """Those of one turn of the main thread. Paths are given relative to `root`."""
    turn = turns[number]
    if turn.call or not turn.text:
        return
    before, following = turns[number - 1] if number else None, turns[number + 1 : number + 1 + REACH]
    if turn.kind is Kind.ANSWER:
        edited = Sequel.of(following).edited
        yield from (_with_files(each, "", edited, root) for each in answered_questions(session, turn))
        return
    sequel = None
    for statement in statements(turn.text):
        sequel = sequel or Sequel.of(following)
        reaction = signs_of_reaction(turn, statement, before, sequel)
        signs = statement.signs | (reaction or set())
        signs -= {Sign.USER} if session.automated else set()
        signs -= {Sign.HEDGED, Sign.DESCRIPTION} if signs & {Sign.ACCEPTED, Sign.DECLINED} else set()
        if reaction is None or evidence.confidence(signs) < _LEAST_CONFIDENCE:
            continue
        decision = parts.quoted_decision(session, turn, statement.start, statement.end)
        decision = replace(
            decision,
            confidence=evidence.confidence(signs),
            evidence=evidence.phrases(signs),
            is_argued_in_a_plan={Sign.APPROVED, Sign.REASON} <= signs,
            context="" if statement.problem in decision.quote else shorten(statement.problem, LONGEST_QUOTE),
        )
        edited = sequel.edited
        if sequel.reply and Sign.DECLINED in signs:
            decision = _declined(decision, sequel.reply)
        elif sequel.reply and Sign.ACCEPTED in signs:
            decision = replace(decision, by=Decider.USER)
            edited = Sequel.of(following[following.index(sequel.reply) + 1 :]).edited
        elif Sign.RULED_OUT in signs and decision.kind is Verdict.CHOSEN:
            decision = _turned_down(decision)
        elif Sign.USER in signs and decision.kind is Verdict.REJECTED:
            decision = _with_what_was_refused(decision, before)
        yield _with_files(decision, " ".join(statement.headings[-1:]), edited, root)


def _declined(suggestion: Decision, reply: Turn) -> Decision:
    reason = shorten(reply.text, LONGEST_QUOTE) if evidence.is_statement(reply.text) else ""
    return replace(_turned_down(suggestion), by=Decider.USER, reason=reason)


def _turned_down(suggestion: Decision) -> Decision:
    alternative = parts.suggested_in(suggestion.quote)
    return replace(suggestion, kind=Verdict.REJECTED, alternative=alternative, is_declined_suggestion=True)


def _with_what_was_refused(refusal: Decision, before: Turn | None) -> Decision:
    """The agent's sentence says more of the idea than "don't do that" does, so it becomes the context."""
    proposal = refused(refusal.quote, before)
    alternative = refusal.alternative if terms_of(refusal.alternative) else parts.suggested_in(proposal)
    return replace(refusal, context=proposal, alternative=alternative)


def _with_files(decision: Decision, heading: str, edited: list[str], root: str) -> Decision:
    """Of the files that were edited next, those that it names, or else the first few."""
    paths = [inside for path in edited if (inside := relative_to(path, root))]
    names = set(_FILE_NAME.findall(f"{decision.quote} {heading}"))
    named = [path for path in paths if posixpath.basename(path) in names]
    return replace(decision, files=tuple(named or paths)[:_MOST_FILES])
