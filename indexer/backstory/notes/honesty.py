"""Where a document has fallen out of step with the decisions, and how to mend it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec import Struct

from backstory.decisions import proposals
from backstory.decisions.catalog import Decisions
from backstory.model import Decision
from backstory.notes import comments, quotes
from backstory.notes.citations import Citation, Cited, citations_in, decision_link
from backstory.notes.comments import Syntax
from backstory.notes.note import Note
from backstory.prose import sentence_spans
from backstory.text import BYTE_ORDER_MARK

Point = tuple[int, int]
"""A line, and a column in code points."""


class Outdated(Struct, frozen=True):
    cited: Cited
    decision: Decision
    current: Decision | None


class Reproposal(Struct, frozen=True):
    start: Point
    end: Point
    rejection: Decision


class Replacement(Struct, frozen=True):
    start: Point
    end: Point
    text: str


def outdated_citation(decisions: Decisions, cited: Cited, all_cited: set[Citation]) -> Outdated | None:
    """A document that also cites the current decision tells the whole story."""
    decision = decisions.find(cited.citation.decision) if cited.citation.decision else None
    if decision is None or not decision.is_superseded:
        return None
    current = decisions.current(decision)
    if current is decision:
        return Outdated(cited, decision, None)
    return None if Citation.of(current) in all_cited else Outdated(cited, decision, current)


def updated(
    decisions: Decisions, lines: Sequence[str], outdated: Outdated, current: Decision, syntax: Syntax | None
) -> Replacement:
    """What was inserted is replaced in the same form. Words that the user has changed are kept, and followed up."""
    cited, new_link = outdated.cited, decision_link(decisions.session_of(current), current)
    old_link = lines[cited.line][cited.start : cited.end]
    forms: list[Callable[[Decision, str], list[str]]] = [quotes.record, quotes.quote, quotes.inline_quote]
    if syntax:
        forms = [partial(comments.record_comment, syntax), partial(comments.quote_comment, syntax)]
    for form in forms:
        old = form(outdated.decision, old_link)
        if start := _start_of(old, lines, cited.line):
            margin = lines[start[0]][: start[1]].removeprefix(BYTE_ORDER_MARK)
            indent = "".join(each if each == "\t" else " " for each in margin)
            first, *rest = form(current, new_link)
            text = "\n".join([first, *(indent + line if line else "" for line in rest)])
            return Replacement(start, (cited.line, lines[cited.line].index(old[-1]) + len(old[-1])), text)
    (sequel,) = quotes.inline_quote(current, new_link)
    end = (cited.line, cited.end)
    return Replacement(end, end, f", superseded by {syntax.defused(sequel) if syntax else sequel}")


def reproposals(decisions: Decisions, note: Note, line: int | None = None) -> Iterator[Reproposal | None]:
    """At most one for each paragraph, or for that at `line`. None follows each costly step that found nothing."""
    cited = {found.citation for found in citations_in(note.lines)}
    for first, last, heading in note.paragraphs():
        if line is not None and not first <= line <= last:
            continue
        text = "\n".join(note.lines[first : last + 1])
        for span in sentence_spans(text, note.text_column(first), len(text.rstrip())):
            proposal = proposals.proposal_in(" ".join(text[span.start : span.end].split()), heading)
            if proposal is None:
                continue
            rejection = proposals.earlier_rejection(decisions, proposal, f"{heading} {text}")
            if rejection and Citation.of(rejection) not in cited:
                yield Reproposal(_point(text, span.start, first), _point(text, span.end, first), rejection)
                break
            yield None


def _start_of(block: list[str], lines: Sequence[str], last: int) -> Point | None:
    """Where the block starts, if it stands unchanged and ends on the line `last`."""
    first = last - len(block) + 1
    if first < 0 or block[0] not in lines[first] or block[-1] not in lines[last]:
        return None
    is_whole = not block[1:] or (
        lines[first].rstrip().endswith(block[0].rstrip())
        and [line.strip() for line in lines[first + 1 : last + 1]] == [line.strip() for line in block[1:]]
    )
    return (first, lines[first].rindex(block[0])) if is_whole else None


def _point(text: str, offset: int, first_line: int) -> Point:
    return first_line + text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset) - 1
