"""Make a part of a model's answer. Whatever the transcript does not bear out is dropped."""

import re
import time
from typing import Any

from msgspec import Struct

from backstory.decisions.requoting import as_quotable
from backstory.distillation.asking import shaped
from backstory.distillation.stretches import Stretch
from backstory.domain import Turn
from backstory.domain.decisions import Decider, Paraphrase, Verdict
from backstory.library.distilled import DistilledDecision, Part
from backstory.text.plain import one_line
from backstory.text.prose import Span

_MOST_DECISIONS = 50
_SHORTEST_QUOTE = 6
_COPIED_LOOSELY = re.compile(r"[\s*`\\\"'‘’“”]")
"""What models change in copying. The quote that is kept is the transcript's own text."""


class _Entry(Struct):
    title: str
    topics: list[str]
    decisions: list[Any]
    wanted: str | None = None
    outcome: str | None = None
    open: str | None = None


class _Claim(Struct):
    turn: str
    quote: str
    statement: str
    reason: str | None = None
    passed_over: str | None = None
    kind: str | None = None
    by: str | None = None
    grade: str | None = None


def checked_part(stretch: Stretch, model: str, answer: Any) -> Part:
    """Raises `ValueError` if the answer is malformed. The part has yet to be cleaned."""
    entry = shaped(answer, _Entry)
    if not any(map(str.isalnum, one_line(entry.title))):
        raise ValueError("It has no title.")
    decisions = list(filter(None, (_decision(stretch, model, each) for each in entry.decisions[:_MOST_DECISIONS])))
    return Part(
        pieces=stretch.pieces,
        position=stretch.position,
        context=stretch.context,
        model=model,
        time=time.time(),
        title=_text(entry.title),
        wanted=_text(entry.wanted),
        outcome=_text(entry.outcome),
        open=_text(entry.open),
        topics=tuple(map(_text, entry.topics)),
        decisions=tuple(decisions),
        dropped=len(entry.decisions) - len(decisions),
    )


def _decision(stretch: Stretch, model: str, claimed: Any) -> DistilledDecision | None:
    try:
        claim = shaped(claimed, _Claim)
    except ValueError:
        return None
    turn = stretch.turns.get(claim.turn.strip("[] "))
    span = _located(claim.quote, turn) if turn else None
    if turn is None or span is None or not one_line(claim.statement):
        return None
    span = as_quotable(turn, span)
    return DistilledDecision(
        turn.id,
        turn.text[span.start : span.end],
        Paraphrase(model, _text(claim.statement), _text(claim.reason), _text(claim.passed_over)),
        Verdict.REJECTED if claim.kind == Verdict.REJECTED else Verdict.CHOSEN,
        Decider.USER if claim.by == Decider.USER and not stretch.session.automated else Decider.AGENT,
        is_minor=claim.grade == "minor",
    )


def _located(quote: str, turn: Turn) -> Span | None:
    offsets = [offset for offset, letter in enumerate(turn.text) if not _COPIED_LOOSELY.match(letter)]
    text, wanted = _COPIED_LOOSELY.sub("", turn.text), _COPIED_LOOSELY.sub("", quote)
    first = text.find(wanted)
    if first < 0 or not wanted or len(wanted) < min(_SHORTEST_QUOTE, len(text)):
        return None
    return Span(offsets[first], offsets[first + len(wanted) - 1] + 1)


def _text(text: str | None) -> str:
    """JSON can spell half a character, which nothing could store."""
    return (text or "").encode(errors="ignore").decode()
