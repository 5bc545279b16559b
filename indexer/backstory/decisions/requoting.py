"""Find a quote again by its hash, so that marks and citations outlive the extractor that picked it."""

import re
from collections.abc import Iterator
from itertools import takewhile

from msgspec.structs import replace

from backstory.decisions import parts
from backstory.decisions.extract.candidates import LONGEST_QUOTE, candidates
from backstory.decisions.extract.options import menu_in
from backstory.domain import Decision, Session, Turn
from backstory.library.marks import SavedMark
from backstory.text.prose import Span, blocks, sentence_spans


def requoted(session: Session, turn: Turn, quote_hash: str, saved: SavedMark | None = None) -> Decision | None:
    """A quote is an answer, a candidate, an option, a run of one block's sentences or, if marked, any selection."""
    for span in _as_long_as(turn, saved) if saved else _quotable(turn):
        if parts.quote_hash(turn.text[span.start : span.end]) == quote_hash:
            return _with_description(parts.quoted_decision(session, turn, span.start, span.end), turn)
    return None


def _as_long_as(turn: Turn, saved: SavedMark) -> Iterator[Span]:
    # Redacting a secret further up moves the quote.
    for start in (saved.start, *(word.start() for word in re.finditer(r"\S+", turn.text))):
        quote = turn.text[start : start + saved.length]
        if quote == quote.strip():
            yield Span(start, start + saved.length)


def _quotable(turn: Turn) -> Iterator[Span]:
    for choice, question, answer in parts.located_choices(turn):
        end = answer + len(choice.answer.rstrip())
        yield Span(min(max(question, end - parts.LONGEST_ANSWER), answer), end)
    yield from (Span(each.start, each.end) for each in candidates(turn.text))
    yield from (Span(each.start, each.end) for menu in filter(None, [menu_in(turn.text)]) for each in menu.options)
    for block in blocks(turn.text):
        sentences = sentence_spans(turn.text, block.start, block.end)
        for number, first in enumerate(sentences):
            runs = (Span(first.start, sentences[last].end) for last in range(number, len(sentences)))
            yield from takewhile(lambda run: run.end - run.start <= LONGEST_QUOTE, runs)


def _with_description(decision: Decision, turn: Turn) -> Decision:
    """That of the chosen option is an answer's reason."""
    for choice, _, answer in parts.located_choices(turn):
        if decision.is_answer and decision.start <= answer < decision.start + len(decision.quote):
            return replace(decision, reason="" if choice.reason.strip() == choice.answer.strip() else choice.reason)
    return decision
