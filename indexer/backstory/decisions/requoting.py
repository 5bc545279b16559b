"""Find a quote again by its hash, so that marks and citations outlive the extractor that picked it."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from msgspec.structs import replace

from backstory.decisions import parts
from backstory.decisions.extract.candidates import LONGEST_QUOTE, candidates
from backstory.decisions.extract.options import menu_in
from backstory.decisions.extract.trimming import trimmed
from backstory.domain import Session, Turn
from backstory.domain.decisions import Decision
from backstory.library.library import Library
from backstory.library.marks import SavedMark
from backstory.text.prose import Span, blocks, sentence_spans

_LINE = re.compile(r"\S(?:.*\S)?")


def requoted(session: Session, turn: Turn, quote_hash: str, saved: SavedMark | None = None) -> Decision | None:
    """A quote is an answer, a candidate, an option, a run of sentences and lines or, if marked, any selection."""
    for span in _as_long_as(turn, saved) if saved else _quotable(turn):
        if parts.quote_hash(turn.text[span.start : span.end]) == quote_hash:
            return quoted(session, turn, span)
    return None


def requoted_as_cited(
    library: Library, session: Session, turn: Turn, quote_hash: str, saved: SavedMark | None
) -> Decision | None:
    """Also in the words that a correction took out of the turn. Such a quote starts past its end, to overlap none."""
    for wording in library.wordings_of(session, turn):
        if found := requoted(session, wording, quote_hash, saved):
            return found if wording is turn else replace(found, start=len(turn.text) + found.start)
    return None


def quoted(session: Session, turn: Turn, span: Span) -> Decision:
    return _with_description(parts.quoted_decision(session, turn, span.start, span.end), turn)


def as_quotable(turn: Turn, span: Span) -> Span:
    """The nearest quote that can be found again. Within a very long sentence there is none, and the span is cut."""
    for asked in _answered_questions(turn):
        if asked.start < span.end and span.start < asked.end <= asked.start + LONGEST_QUOTE:
            return asked
    starts, ends = _bounds(turn.text)
    start = max(each for each in starts if each <= span.start)
    in_reach = [each for each in ends if span.start < each <= start + LONGEST_QUOTE]
    if not in_reach:
        return Span(span.start, span.start + len(turn.text[span.start : span.end][:LONGEST_QUOTE].rstrip()))
    return Span(start, next((each for each in in_reach if each >= span.end), in_reach[-1]))


def _as_long_as(turn: Turn, saved: SavedMark) -> Iterator[Span]:
    # Redacting a secret further up moves the quote.
    for start in (saved.start, *(word.start() for word in re.finditer(r"\S+", turn.text))):
        quote = turn.text[start : start + saved.length]
        if quote == quote.strip():
            yield Span(start, start + saved.length)


def _quotable(turn: Turn) -> Iterator[Span]:
    yield from _answered_questions(turn)
    yield from _as_the_first_release_cut_them(turn)
    for candidate in candidates(turn.text):
        yield from (Span(candidate.start, candidate.end), trimmed(turn.text, candidate))
    yield from (Span(each.start, each.end) for menu in filter(None, [menu_in(turn.text)]) for each in menu.options)
    starts, ends = _bounds(turn.text)
    for start in starts:
        in_reach = ends[bisect_right(ends, start) : bisect_right(ends, start + LONGEST_QUOTE)]
        yield from (Span(start, end) for end in in_reach)


def _answered_questions(turn: Turn) -> Iterator[Span]:
    for choice, question, answer in parts.located_choices(turn):
        yield parts.answered_question(turn.text, question, answer, choice)


def _as_the_first_release_cut_them(turn: Turn) -> Iterator[Span]:
    """It began a long question anywhere, even within a word, and such citations are in people's notes."""
    for choice, question, answer in parts.located_choices(turn):
        end = answer + len(choice.answer.rstrip())
        yield Span(min(max(question, end - parts.LONGEST_ANSWER), answer), end)


def _bounds(text: str) -> tuple[list[int], list[int]]:
    """Where a quote may start, and where it may end: at a sentence or, outside prose too, at a line."""
    spans = [span for block in blocks(text) for span in sentence_spans(text, block.start, block.end)]
    spans += (Span(*line.span()) for line in _LINE.finditer(text))
    return sorted({span.start for span in spans}), sorted({span.end for span in spans})


def _with_description(decision: Decision, turn: Turn) -> Decision:
    """That of the chosen option is an answer's reason."""
    for choice, _, answer in parts.located_choices(turn):
        if decision.is_answer and decision.start <= answer < decision.start + len(decision.quote):
            return replace(decision, reason=parts.reason_for(choice))
    return decision
