"""The statements in a text that are worded or placed like decisions, whoever made them and whatever came of them."""

from collections.abc import Iterator

from msgspec import Struct

from backstory.decisions import wording
from backstory.decisions.extract import evidence
from backstory.decisions.extract.evidence import Sign
from backstory.text.prose import Block, Span, blocks, sentence_spans

LONGEST_QUOTE = 600
_LONGEST_TEXT = 60_000
_SHORT_SENTENCE = 60


class Statement(Struct, frozen=True):
    start: int
    end: int
    signs: set[Sign]
    headings: tuple[str, ...]
    problem: str
    """What the text has said, just before, that this is the remedy for."""
    is_recommendation: bool


def statements(text: str) -> Iterator[Statement]:
    problem = ""
    for block in blocks(text[:_LONGEST_TEXT]):
        spans = sentence_spans(text, block.start, block.end)
        passage = _Passage(block, spans, [wording.plain(text[span.start : span.end]) for span in spans])
        for number, span in enumerate(spans):
            sentence, plain = text[span.start : span.end], passage.plain[number]
            if len(sentence) <= LONGEST_QUOTE and evidence.is_statement(sentence):
                signs, suggests = passage.signs_for(number), bool(wording.RECOMMENDATION.search(plain))
                if signs or suggests:
                    signs |= evidence.signs_against(plain) | evidence.signs_of_section(block)
                    quote = passage.quote(number, signs)
                    yield Statement(quote.start, quote.end, signs, block.headings, problem, suggests)
            if not problem and (passage.is_background or wording.PROBLEM.search(plain)):
                problem = sentence


class _Passage:
    """A block's sentences, which are judged in the light of their neighbours."""

    def __init__(self, block: Block, spans: list[Span], plain: list[str]) -> None:
        self._block, self._spans, self.plain = block, spans, plain
        self.is_background = bool(block.headings and wording.BACKGROUND_TITLE.match(block.headings[-1].lower()))

    def signs_for(self, number: int) -> set[Sign]:
        signs = evidence.signs_for(self.plain[number])
        if number == 0:
            signs |= evidence.signs_of_place(self._block, self.plain[0])
        is_wanted = bool(signs & {Sign.INTENT, Sign.COMMITMENT}) and (number > 0 or self._block.number > 0)
        if self._answers_a_problem(number) or (self.is_background and is_wanted):
            signs.add(Sign.REMEDY)
        if self._is_justified(number) or self._is_curt_refusal(number, signs):
            signs = (signs - {Sign.EXPLANATION}) | {Sign.REASON}
        if self._answers_a_problem(number) and Sign.REASON not in signs:
            signs.add(Sign.EXPLANATION)
        is_description = self.is_background and signs and not signs & {Sign.REMEDY, Sign.RESTRICTION, Sign.INTENT}
        return signs | {Sign.DESCRIPTION} if is_description else signs

    def quote(self, number: int, signs: set[Sign]) -> Span:
        """The sentence, with the one before it if it leans on that, and with what follows if that explains it."""
        first = last = number
        leans_back = self.plain[number].startswith(("this ", "these ", "that ", "it ", "instead,"))
        if number and (leans_back or self._answers_a_problem(number)) and self._fits(number - 1, last):
            first -= 1
        wanted = len(self._spans) - 1 if signs & {Sign.LISTED, Sign.RULED_OUT} else number
        wanted = max(wanted, number + (self._is_justified(number) or self._is_curt_refusal(number, signs)))
        while last < wanted and self._fits(first, last + 1):
            last += 1
        return Span(self._spans[first].start, self._spans[last].end)

    def _fits(self, first: int, last: int) -> bool:
        return self._spans[last].end - self._spans[first].start <= LONGEST_QUOTE

    def _answers_a_problem(self, number: int) -> bool:
        sentence, before = self.plain[number], self.plain[:number]
        is_named_so = before and wording.THE_FIX.match(sentence)
        return bool(is_named_so or (wording.REMEDY.match(sentence) and any(map(wording.PROBLEM.search, before))))

    def _is_justified(self, number: int) -> bool:
        return number + 1 < len(self.plain) and bool(wording.JUSTIFICATION.match(self.plain[number + 1]))

    def _is_curt_refusal(self, number: int, signs: set[Sign]) -> bool:
        """What follows "Don't do X." is nearly always why."""
        is_followed = number + 1 < len(self.plain) and not self.plain[number + 1].endswith("?")
        return Sign.REFUSAL in signs and is_followed and len(self.plain[number]) < _SHORT_SENTENCE
