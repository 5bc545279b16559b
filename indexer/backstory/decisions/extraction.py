"""Find the decisions in a conversation, from the wording of each turn and from what happened next."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from backstory.decisions import evidence, language, parts
from backstory.decisions.evidence import Sign
from backstory.decisions.outline import blocks, sentences
from backstory.decisions.statements import LONGEST_QUOTE, Statement, statements
from backstory.decisions.terms import overlap, terms_of
from backstory.model import Action, Choice, Decider, Decision, Kind, Outcome, Role, Session, Turn, Verdict
from backstory.system import relative_to
from backstory.text import shorten

REACH = 40
"""What is found in a turn depends on no turn that is further from it than this."""

_LEAST_CONFIDENCE = 0.5
_REPLIED_TO = {Sign.ACCEPTED, Sign.DECLINED}
_MOST_FILES = 5
_LONGEST_TYPED_MESSAGE = 4000
_FILE_NAME = re.compile(r"(?<![\w./@-])(?:[\w.-]+/)*[\w-][\w.-]*\.[a-z]{1,5}\b(?![(\w])")
_DECLINING_ANSWER = re.compile(r"(?:no|none|neither|don'?t|do not|skip)\b", re.IGNORECASE)


class _Sequel(Struct, frozen=True):
    """What followed a turn, up to the user's next word."""

    edited: list[str]
    edits_at_once: bool
    """Before the agent said anything else."""
    reply: Turn | None
    is_last_word: bool
    """The user's reply is to this turn."""
    is_approved: bool


def decisions_in(session: Session, root: str, turns: Sequence[Turn], number: int) -> Iterator[Decision]:
    """Those of one turn of the main thread. Paths are given relative to `root`."""
    turn = turns[number]
    if turn.call or not turn.text:
        return
    if turn.kind is Kind.ANSWER:
        yield from _answered_questions(session, turn)
        return
    found = list(statements(turn.text))
    if not found:
        return
    sequel = _sequel(turns[number + 1 : number + 1 + REACH], root)
    before = turns[number - 1] if number else None
    for statement in found:
        setting = _setting(session, turn, statement, before, sequel)
        if setting is None:
            continue
        signs = statement.signs | setting
        signs -= {Sign.HEDGED, Sign.DESCRIPTION} if signs & _REPLIED_TO else set()
        if evidence.confidence(signs) < _LEAST_CONFIDENCE:
            continue
        decision = replace(
            selected_decision(session, turn, statement.start, statement.end),
            confidence=evidence.confidence(signs),
            evidence=evidence.phrases(signs),
        )
        concerned = _files_concerned(" ".join((decision.quote, *statement.headings[-1:])), sequel.edited)
        problem = "" if statement.problem in decision.quote else statement.problem
        decision = replace(decision, files=concerned, context=shorten(problem, LONGEST_QUOTE))
        if Sign.DECLINED in signs and sequel.reply:
            yield _declined(decision, sequel.reply)
        elif Sign.ACCEPTED in signs:
            yield replace(decision, by=Decider.USER)
        elif Sign.USER in signs and decision.kind is Verdict.REJECTED:
            yield _with_what_was_refused(decision, before)
        else:
            yield decision


def selected_decision(session: Session, turn: Turn, start: int, end: int) -> Decision:
    """What a piece of a turn says by itself, given that it is a decision."""
    quote = turn.text[start:end]
    return Decision(
        session=session.id,
        turn=turn.id,
        quote=quote,
        quote_hash=parts.quote_hash(quote),
        start=start,
        kind=Verdict.REJECTED if parts.is_refusal(quote) else Verdict.CHOSEN,
        by=Decider.USER if turn.is_prompt and turn.kind is not Kind.PLAN else Decider.AGENT,
        time=turn.time or session.started,
        confidence=1.0,
        reason=parts.reason_in(quote),
        alternative=parts.alternative_in(quote),
    )


def _answered_questions(session: Session, turn: Turn) -> Iterator[Decision]:
    end = 0
    for choice in turn.choices:
        start = turn.text.find(choice.question, end)
        answer = turn.text.find(choice.answer, start + len(choice.question))
        if start < 0 or answer < 0 or _is_procedure(choice):
            continue
        end = answer + len(choice.answer.rstrip())
        yield replace(
            selected_decision(session, turn, min(max(start, end - LONGEST_QUOTE), answer), end),
            kind=Verdict.REJECTED if _DECLINING_ANSWER.match(choice.answer) else Verdict.CHOSEN,
            confidence=evidence.confidence({Sign.ANSWER}),
            evidence=evidence.phrases({Sign.ANSWER}),
            reason="" if choice.reason.strip() == choice.answer.strip() else choice.reason,
            alternative=parts.BETWEEN_ALTERNATIVES.join(choice.alternatives),
        )


def _setting(
    session: Session, turn: Turn, statement: Statement, before: Turn | None, sequel: _Sequel
) -> set[Sign] | None:
    """What the conversation adds to a statement's own signs, or None if nobody took it up."""
    if turn.kind is Kind.PLAN:
        is_approved = turn.role is Role.USER or sequel.is_approved or bool(sequel.edited)
        return {Sign.APPROVED} if is_approved else None
    if turn.role is Role.USER:
        if session.automated or len(turn.text) > _LONGEST_TYPED_MESSAGE or turn.text.startswith("/"):
            return set()
        objects = before is not None and (language.DISSENT.match(language.plain(turn.text[:40])) is not None)
        objects |= Sign.REFUSAL in statement.signs and bool(
            _refused(turn.text[statement.start : statement.end], before)
        )
        is_overruling = (turn.kind is Kind.REJECTION or objects) and statement.start < LONGEST_QUOTE
        return {Sign.USER, Sign.OVERRULED} if is_overruling else {Sign.USER}
    return _reception(turn, statement, sequel)


def _reception(turn: Turn, statement: Statement, sequel: _Sequel) -> set[Sign] | None:
    """What became of something that the agent said."""
    reply = sequel.reply.text if sequel.reply and sequel.is_last_word else ""
    opening = language.plain(reply[:80])
    if statement.is_recommendation and language.DECLINE.match(opening):
        # A refusal that names its object is a decision in the user's own words.
        return None if any(Sign.REFUSAL in said.signs for said in statements(reply)) else {Sign.DECLINED}
    if language.DISSENT.match(opening):
        return None
    if statement.is_recommendation and language.ASSENT.match(opening):
        return {Sign.ACCEPTED}
    if sequel.edits_at_once or (sequel.edited and statement.is_recommendation):
        return {Sign.ACTED_ON}
    if statement.is_recommendation:
        return None
    is_announcement = language.ANNOUNCEMENT.search(language.plain(turn.text[statement.start : statement.end]))
    return {Sign.UNFULFILLED} if is_announcement else set()


def _sequel(following: Sequence[Turn], root: str) -> _Sequel:
    edited: dict[str, None] = {}
    reply, is_last_word, edits_at_once = None, True, False
    for turn in following:
        if turn.is_prompt:
            reply = turn
            break
        if turn.call and turn.call.outcome not in (Outcome.FAILED, Outcome.REJECTED):
            paths = (relative_to(touch.path, root) for touch in turn.call.touches if touch.action is not Action.READ)
            edited |= dict.fromkeys(filter(None, paths))
        edits_at_once |= is_last_word and bool(edited)
        is_last_word &= turn.call is not None
    outcome = following[0].call.outcome if following and following[0].call else None
    return _Sequel(list(edited), edits_at_once, reply, is_last_word, outcome is Outcome.APPLIED)


def _declined(suggestion: Decision, reply: Turn) -> Decision:
    proposal = parts.suggested_in(suggestion.quote)
    reason = shorten(reply.text, LONGEST_QUOTE) if evidence.is_statement(reply.text) else ""
    return replace(
        suggestion,
        kind=Verdict.REJECTED,
        by=Decider.USER,
        reason=reason,
        alternative=proposal,
        is_declined_suggestion=True,
    )


def _with_what_was_refused(refusal: Decision, before: Turn | None) -> Decision:
    """The agent's sentence says more of the idea than "don't do that" does, so it becomes the context."""
    proposal = _refused(refusal.quote, before)
    alternative = refusal.alternative if terms_of(refusal.alternative) else parts.suggested_in(proposal)
    return replace(refusal, context=proposal, alternative=alternative)


def _refused(refusal: str, before: Turn | None) -> str:
    """The last sentence of the agent's that the refusal names or, if it names nothing, that suggests something."""
    text = before.text[-_LONGEST_TYPED_MESSAGE:] if before and not before.call and not before.is_prompt else ""
    named = terms_of(parts.alternative_in(refusal))
    for span in reversed([span for block in blocks(text) for span in sentences(text, block.start, block.end)]):
        said = text[span.start : span.end]
        if overlap(named, terms_of(said)) >= 0.5 if named else language.RECOMMENDATION.search(language.plain(said)):
            return shorten(said, LONGEST_QUOTE)
    return ""


def _files_concerned(text: str, edited: list[str]) -> tuple[str, ...]:
    """Of the files that were edited next, those that the text names, or else the first few."""
    names = {posixpath.basename(name) for name in _FILE_NAME.findall(text)}
    return tuple([path for path in edited if posixpath.basename(path) in names] or edited)[:_MOST_FILES]


def _is_procedure(choice: Choice) -> bool:
    """Leave to go on, or what to do with the branch, decides nothing about the project."""
    question, answer = language.plain(choice.question), language.plain(choice.answer)
    proposes_nothing = all(question[span.end - 1] == "?" for span in sentences(question, 0, len(question)))
    is_go_ahead = language.GO_AHEAD.search(question) and language.ASSENT.match(answer)
    return bool(
        language.VERSION_CONTROL.match(answer)
        or (is_go_ahead and (proposes_nothing or language.HOUSEKEEPING.search(question)))
    )
