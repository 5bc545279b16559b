"""Leave out of a quote what was said for the moment alone: "Done." before it, and "Let me check." after it."""

from itertools import dropwhile

from backstory.decisions import wording
from backstory.decisions.extract.candidates import Candidate, Shape, is_prose
from backstory.text.prose import Span, sentence_spans


def trimmed(text: str, candidate: Candidate) -> Span:
    """All of the candidate if nothing else would be left."""
    sentences = sentence_spans(text, candidate.start, candidate.end)
    said = list(dropwhile(lambda each: wording.FORMALITY.fullmatch(_plain(text, each)), sentences))
    while said and candidate.shape is not Shape.LIST and wording.NEXT_MOVE.match(_plain(text, said[-1])):
        said.pop()
    if said and is_prose(text[said[0].start : said[-1].end]):
        return Span(said[0].start, said[-1].end)
    return Span(candidate.start, candidate.end)


def _plain(text: str, span: Span) -> str:
    return wording.plain(text[span.start : span.end])
