"""Quote a hit to a reader who sees nothing around it. Passages are cut by size, so one may start anywhere."""

import re

from backstory.search.analysis import matching_spans, tokens
from backstory.search.searcher import Hit
from backstory.text.prose import Span, sentence_spans
from backstory.text.thoughts import thoughts

_LINE = re.compile(r"\S.*")


def whole_passage(hit: Hit, limit: int) -> str:
    """The thought that holds most of its matches. If they are in code or a table, the lines from the best one on."""
    passage, turn = hit.passage, hit.passage.turn
    if turn is None or turn.call:
        return passage.text
    text, terms = turn.text, hit.terms

    def worth(span: Span) -> tuple[int, int]:
        start, end = max(span.start, passage.start), min(span.end, passage.end)
        return len(matched_terms(text[start:end], terms)) if start < end else -1, end - start

    lines = [Span(*line.span()) for line in _LINE.finditer(text) if line.start() < passage.end]
    fitting = (Span(each.start, each.end) for each in thoughts(text) if each.end - each.start <= limit)
    thought, line = max(fitting, key=worth, default=Span(0, 0)), max(lines, key=worth, default=Span(0, 0))
    if not lines or worth(thought)[0] >= worth(line)[0] / 2:
        return text[thought.start : thought.end]
    start = max(sentence_spans(text, line.start, line.end), key=worth).start
    return "… " * bool(start) + text[start : lines[-1].end]


def matched_terms(text: str, wanted: frozenset[str]) -> frozenset[str]:
    matches = " ".join({text[start:end] for start, end in matching_spans(text, wanted)})
    return wanted.intersection(term for token in tokens(matches) for term in token.terms())
