"""The statements in a text that are worded or placed like decisions, whoever made them and whatever came of them."""

from collections.abc import Iterator

from msgspec import Struct

from backstory.decisions import evidence, language
from backstory.decisions.evidence import Sign
from backstory.decisions.outline import Block, Span, blocks, sentences

LONGEST_QUOTE = 600
_LONGEST_TEXT = 60_000
_SHORT_SENTENCE = 45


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
        spans = sentences(text, block.start, block.end)
        plain = [language.plain(text[span.start : span.end]) for span in spans]
        is_background = bool(block.headings and language.BACKGROUND_TITLE.match(block.headings[-1].lower()))
        for number, span in enumerate(spans):
            sentence = text[span.start : span.end]
            if len(sentence) <= LONGEST_QUOTE and evidence.is_statement(sentence):
                signs = evidence.signs_for(plain[number])
                signs |= evidence.signs_of_place(block, plain[0]) if number == 0 else set()
                if is_background and number + (block.number > 0) and signs & {Sign.INTENT, Sign.COMMITMENT}:
                    signs.add(Sign.REMEDY)
                is_recommendation = bool(language.RECOMMENDATION.search(plain[number]))
                if signs or is_recommendation or _is_justified(plain, number):
                    yield _statement(block, spans, plain, number, signs, problem, is_recommendation)
            if not problem and (is_background or language.PROBLEM.search(plain[number])):
                problem = sentence


def _statement(
    block: Block,
    spans: list[Span],
    plain: list[str],
    number: int,
    signs: set[Sign],
    problem: str,
    is_recommendation: bool,
) -> Statement:
    """A sentence, with the one before it if it leans on that, and the one after it if that gives the reason."""
    start, end = spans[number].start, spans[number].end
    leans_back = number > 0 and plain[number].startswith(("this ", "these ", "that ", "it ", "instead,"))
    if leans_back and end - spans[number - 1].start <= LONGEST_QUOTE:
        start = spans[number - 1].start
    if number + 1 < len(spans) and spans[number + 1].end - start <= LONGEST_QUOTE:
        is_curt_refusal = Sign.REFUSAL in signs and end - start < _SHORT_SENTENCE
        if _is_justified(plain, number) or is_curt_refusal:
            end = spans[number + 1].end
            signs = (signs - {Sign.EXPLANATION}) | {Sign.REASON}
    signs = signs | evidence.signs_against(plain[number]) | evidence.signs_of_section(block)
    return Statement(start, end, signs, block.headings, problem, is_recommendation)


def _is_justified(plain: list[str], number: int) -> bool:
    return number + 1 < len(plain) and bool(language.JUSTIFICATION.match(plain[number + 1]))
