"""Find the decisions in a conversation, from the wording of each turn and from what happened next."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from backstory.decisions import evidence, language, parts
from backstory.decisions.evidence import Sign
from backstory.decisions.statements import LONGEST_QUOTE, Statement, statements
from backstory.model import Action, Decider, Decision, Kind, Outcome, Role, Session, Turn, Verdict
from backstory.system import relative_to
from backstory.text import shorten

REACH = 40
"""What is found in a turn depends on no turn that is further from it than this."""

_LEAST_CONFIDENCE = 0.5
_MOST_FILES = 5
_LONGEST_TYPED_MESSAGE = 4000
_FILE_NAME = re.compile(r"(?<![\w./@-])(?:[\w.-]+/)*[\w-][\w.-]*\.[a-z]{1,5}\b(?![(\w])")
_DECLINING_ANSWER = re.compile(r"(?:no|none|neither|don'?t|do not|skip)\b", re.IGNORECASE)


class _Sequel(Struct, frozen=True):
    """What followed a turn, up to the user's next word."""

    edited: list[str]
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
        yield from _answers(session, turn)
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
        signs -= {Sign.HEDGED, Sign.DESCRIPTION} if Sign.ACCEPTED in signs else set()
        if evidence.confidence(signs) >= _LEAST_CONFIDENCE:
            by = Decider.USER if signs & {Sign.USER, Sign.ACCEPTED} else Decider.AGENT
            context = statement.problem if statement.problem not in turn.text[statement.start : statement.end] else ""
            yield _decision(session, turn, statement, signs, by, context, sequel.edited)


def selected_decision(session: Session, turn: Turn, start: int, end: int) -> Decision:
    """A piece of a turn that the user says is a decision."""
    by = Decider.USER if turn.is_prompt and turn.kind is not Kind.PLAN else Decider.AGENT
    return _decision(session, turn, Statement(start, end, set(), (), "", False), set(), by, "", [])


def _setting(
    session: Session, turn: Turn, statement: Statement, before: Turn | None, sequel: _Sequel
) -> set[Sign] | None:
    """What the conversation adds to a statement's own signs, or None if nobody took it up."""
    if turn.kind is Kind.PLAN:
        is_approved = turn.role is Role.USER or sequel.is_approved or bool(sequel.edited)
        return {Sign.APPROVED} if is_approved else None
    if turn.role is Role.USER:
        if session.automated or len(turn.text) > _LONGEST_TYPED_MESSAGE:
            return set()
        objects = before is not None and (language.DISSENT.match(language.plain(turn.text[:40])) is not None)
        is_overruling = (turn.kind is Kind.REJECTION or objects) and statement.start < LONGEST_QUOTE
        return {Sign.USER, Sign.OVERRULED} if is_overruling else {Sign.USER}
    reply = language.plain(sequel.reply.text[:80]) if sequel.reply and sequel.is_last_word else ""
    if language.DISSENT.match(reply):
        return None
    if statement.is_recommendation:
        if language.ASSENT.match(reply):
            return {Sign.ACCEPTED}
        return {Sign.ACTED_ON} if sequel.edited else None
    return {Sign.ACTED_ON} if sequel.edited else set()


def _sequel(following: Sequence[Turn], root: str) -> _Sequel:
    edited: dict[str, None] = {}
    reply, is_last_word = None, True
    for turn in following:
        if turn.is_prompt:
            reply = turn
            break
        if turn.call and turn.call.outcome not in (Outcome.FAILED, Outcome.REJECTED):
            paths = (relative_to(touch.path, root) for touch in turn.call.touches if touch.action is not Action.READ)
            edited |= dict.fromkeys(filter(None, paths))
        is_last_word &= turn.call is not None
    call = following[0].call if following else None
    return _Sequel(list(edited), reply, is_last_word, call is not None and call.outcome is Outcome.APPLIED)


def _decision(
    session: Session, turn: Turn, statement: Statement, signs: set[Sign], by: Decider, context: str, edited: list[str]
) -> Decision:
    quote = turn.text[statement.start : statement.end]
    return Decision(
        session=session.id,
        turn=turn.id,
        quote=quote,
        quote_hash=parts.quote_hash(quote),
        start=statement.start,
        kind=Verdict.REJECTED if parts.is_refusal(quote) else Verdict.CHOSEN,
        by=by,
        time=turn.time or session.started,
        confidence=evidence.confidence(signs),
        evidence=evidence.phrases(signs),
        context=shorten(context, LONGEST_QUOTE),
        reason=parts.reason_in(quote),
        alternative=parts.alternative_in(quote),
        files=_files_concerned(" ".join((quote, *statement.headings[-1:])), edited),
    )


def _files_concerned(text: str, edited: list[str]) -> tuple[str, ...]:
    """Of the files that were edited next, those that the text names, or else the first few."""
    names = {posixpath.basename(name) for name in _FILE_NAME.findall(text)}
    return tuple([path for path in edited if posixpath.basename(path) in names] or edited)[:_MOST_FILES]


def _answers(session: Session, turn: Turn) -> Iterator[Decision]:
    start = 0
    for choice in turn.choices:
        start = turn.text.find(choice.question, start)
        answer = turn.text.find(choice.answer, start + len(choice.question))
        if start < 0 or answer < 0:
            start = 0
            continue
        end = answer + len(choice.answer)
        signs = {Sign.ANSWER} | ({Sign.HOUSEKEEPING} & evidence.signs_against(language.plain(choice.question)))
        quote = turn.text[max(start, end - LONGEST_QUOTE) : end]
        yield Decision(
            session=session.id,
            turn=turn.id,
            quote=quote,
            quote_hash=parts.quote_hash(quote),
            start=end - len(quote),
            kind=Verdict.REJECTED if _DECLINING_ANSWER.match(choice.answer) else Verdict.CHOSEN,
            by=Decider.USER,
            time=turn.time or session.started,
            confidence=evidence.confidence(signs),
            evidence=evidence.phrases(signs),
            reason=choice.reason,
            alternative=parts.BETWEEN_ALTERNATIVES.join(choice.alternatives),
        )
        start = end
