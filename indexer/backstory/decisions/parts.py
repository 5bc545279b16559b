"""Take a decision's statement apart. Every part is a piece of the statement, verbatim."""

import hashlib
import re
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from backstory.decisions import wording
from backstory.domain import Choice, Kind, Session, Turn
from backstory.domain.decisions import Decider, Decision, Verdict
from backstory.text.prose import Span, sentence_spans

LONGEST_ANSWER = 600
"""With its question, whose start is left out beyond this. Citations in people's notes depend on it."""

_END_OF_PHRASE = re.compile(
    r"[,;:!?—–\n]|(?<!\w)\(|\.(?:\s|$)|\s--?\s"
    r"|\s(?:because|since|so|to avoid|as (?:we|it)|which|but|for|here|anymore)\b"
)
_WRAPPING = re.compile(r"\r?\n(?=[ \t]*[a-z])")
_PASSED_OVER = re.compile(r"(?:, |\(|[—–] ?)not (?!just|only|yet)")
_REPLACED = re.compile(
    r"\b(?:replac|swap)\w* ([^.;]{1,100}?) (?:with|for|by)\b"
    r"|\b(?:switch|mov|migrat|convert|chang)\w* [^.;]{0,60}?\bfrom ([^.;]{1,60}?) (?:to|→) "
)
_CONTRAST_AT_END = re.compile(r"(?:instead of|rather than|as opposed to|in place of|not)\s*$", re.IGNORECASE)
_WORD = re.compile(r"\w\S*")
_LABEL = re.compile(r"(?:\*\*`[^\n]*?\*\*|\*\*[^\s*]+\*\*|`[^`\n]+`)(?: \([^)\n]*\))? (?:[—–]|--)")
_PRONOUNS = frozenset({"it", "this", "that", "these", "those", "them", "both"})
_IN_ITS_BRACKETS = re.compile(r"^(?:[^()]|\([^()]*\))*")
_LONGEST_PHRASE = 120
_LONGEST_LEAD_IN = 6


def quoted_decision(session: Session, turn: Turn, start: int, end: int) -> Decision:
    """What a piece of a turn says by itself, given that it is a decision."""
    quote = turn.text[start:end]
    decision = Decision(
        session=session.id,
        turn=turn.id,
        quote=quote,
        quote_hash=quote_hash(quote),
        start=start,
        kind=Verdict.REJECTED if is_refusal(quote) else Verdict.CHOSEN,
        by=Decider.USER if turn.is_prompt and turn.kind is not Kind.PLAN else Decider.AGENT,
        time=turn.time or session.started,
        confidence=1.0,
        reason=_reason_in(quote),
        alternative=alternative_in(quote),
    )
    for choice, question, answer in reversed(list(located_choices(turn))):
        question_end = question + len(choice.question)
        if start < question_end and answer < end:
            return replace(
                decision,
                question=turn.text[start:question_end],
                answer=turn.text[answer:end],
                other_options=choice.alternatives,
                alternative=listed(choice.alternatives),
            )
    return decision


def turned_down(suggestion: Decision) -> Decision:
    alternative = suggested_in(suggestion.quote)
    return replace(suggestion, kind=Verdict.REJECTED, alternative=alternative, is_declined_suggestion=True)


def located_choices(turn: Turn) -> Iterator[tuple[Choice, int, int]]:
    """Each with where its question and its answer start in the turn's text."""
    end = 0
    for choice in turn.choices:
        question = turn.text.find(choice.question, end)
        answer = turn.text.find(choice.answer, question + len(choice.question))
        if question >= 0 and answer >= 0:
            end = answer + len(choice.answer.rstrip())
            yield choice, question, answer


def answered_question(text: str, question: int, answer: int, choice: Choice) -> Span:
    """Given where the two start. A long question loses its first sentences or, if it is only one, its first words."""
    end = answer + len(choice.answer.rstrip())
    sentences = (each.start for each in sentence_spans(text, question, question + len(choice.question)))
    words = (word.start() for word in _WORD.finditer(text, question, answer))
    return Span(next((start for start in chain(sentences, words) if end - start <= LONGEST_ANSWER), answer), end)


def reason_for(choice: Choice) -> str:
    """The chosen option's description, unless that only repeats it."""
    return "" if choice.reason.strip() == choice.answer.strip() else choice.reason


def listed(options: tuple[str, ...]) -> str:
    return "; ".join(options)


def quote_hash(quote: str) -> str:
    return hashlib.blake2b(" ".join(quote.split()).encode(errors="replace"), digest_size=4).hexdigest()


def is_refusal(statement: str) -> bool:
    """Whether its point is what not to do."""
    return _refusal(wording.plain(statement)) is not None


def passed_over(statement: str) -> tuple[int, int] | None:
    """Where the statement names what it turns down."""
    text = wording.plain(_WRAPPING.sub(lambda found: " " * len(found[0]), statement))
    cue = _refusal(text) or wording.CONTRAST.search(text) or _PASSED_OVER.search(text)
    if cue is None:
        replaced = _REPLACED.search(text)
        return replaced.span(replaced.lastindex or 0) if replaced else None
    if cue[0].startswith("in favo"):
        return None
    end = _END_OF_PHRASE.search(text, cue.end())
    phrase = text[cue.end() : end.start() if end else None][:_LONGEST_PHRASE]
    return cue.end(), cue.end() + len(_IN_ITS_BRACKETS.findall(phrase)[0])


def affirmed(statement: str) -> str:
    """The statement without what it sets itself against: "X" of "X rather than Y"."""
    span = None if is_refusal(statement) else passed_over(statement)
    if span is None:
        return statement
    before = _CONTRAST_AT_END.sub("", statement[: span[0]])
    return f"{before} {statement[span[1] :]}"


def alternative_in(statement: str) -> str:
    span = passed_over(statement)
    named = _tidy(statement[span[0] : span[1]]) if span else ""
    return "" if named.lower() in _PRONOUNS else named


def suggested_in(suggestion: str) -> str:
    """What is suggested, without "I recommend" before it and its reason after it."""
    text = wording.plain(suggestion)
    opening = wording.RECOMMENDATION.search(text)
    start = opening.end() if opening else 0
    ends = (cue.search(text, start) for cue in (wording.REASON, wording.WEAK_REASON, wording.CONTRAST))
    first_sentence = next(iter(sentence_spans(suggestion, start)), None)
    end = min((cue.start() for cue in ends if cue), default=len(text))
    return _tidy(suggestion[start : min(end, first_sentence.end) if first_sentence else end])


def _reason_in(statement: str) -> str:
    """From the word that introduces it, or else the sentence that follows the statement proper."""
    text = wording.plain(statement)
    spans = sentence_spans(statement)
    cue = wording.REASON.search(text)
    if len(spans) > 1 and is_refusal(statement) and not (cue and cue.start() < spans[0].end):
        return statement[spans[1].start :]
    if cue:
        end = next((span.end for span in spans if span.end >= cue.end()), len(statement))
        is_leading = not text[: cue.start()].strip() and "," in text
        return _tidy(statement[cue.start() : text.index(",") if is_leading else end])
    if len(spans) > 1 and wording.JUSTIFICATION.match(text[spans[-1].start :]):
        return statement[spans[-1].start :]
    # In "`retry.py` — waits longer", the dash only follows a label.
    if cue := wording.WEAK_REASON.search(text, label.end() if (label := _LABEL.match(statement)) else 0):
        return _tidy(statement[cue.start() :].lstrip(" —–-"))
    return ""


def _refusal(text: str) -> re.Match[str] | None:
    """One that is the main clause, and no afterthought."""
    cue = wording.REFUSAL.search(text) or wording.OMISSION.search(text)
    lead_in = text[: cue.start() + 1] if cue else ""
    is_afterthought = wording.REASON.search(lead_in) or wording.CONTRAST.search(lead_in)
    return cue if len(lead_in.split()) <= _LONGEST_LEAD_IN and not is_afterthought else None


def _tidy(piece: str) -> str:
    piece = piece.strip(" *:,;.")
    return piece[:-1] if piece.count(")") > piece.count("(") and piece.endswith(")") else piece
