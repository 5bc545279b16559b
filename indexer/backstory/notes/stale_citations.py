"""Where a document has fallen out of step with the decisions, and how to mend it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

from msgspec import Struct
from msgspec.structs import replace

from backstory.citations import Citation, Cited, decision_link
from backstory.decisions.catalog import Decisions
from backstory.domain.decisions import Decision
from backstory.notes import comments, quotes
from backstory.notes.comments import Syntax
from backstory.notes.note import TextPosition
from backstory.text.plain import BYTE_ORDER_MARK

_NOTED = ", since superseded"
_REST_OF_A_RECORD = re.compile(r", decided by the \w+(?:, concerning `[^`]+`(?:, `[^`]+`)*)?")


class Outdated(Struct, frozen=True):
    """A citation of a decision that the user superseded, or that was possibly changed."""

    cited: Cited
    decision: Decision
    current: Decision | None
    """What stands in its place, by the user's word."""
    possible_change: Decision | None


class Rewrite(Struct, frozen=True):
    start: TextPosition
    end: TextPosition
    text: str


def outdated_citation(
    decisions: Decisions, lines: Sequence[str], cited: Cited, all_cited: set[Citation]
) -> Outdated | None:
    """A document that also cites the later decision, or notes the change, tells the whole story."""
    decision = decisions.find(cited.citation.decision) if cited.citation.decision else None
    if decision is None or lines[cited.line].startswith(_NOTED, cited.end) or decisions.is_excluded(decision):
        return None
    last, change = decisions.current(decision), decisions.possible_change(decision)
    current = None if last is decision or last.is_superseded else last
    later = current or change
    is_told = Citation.of(later) in all_cited if later else not decision.is_superseded
    return None if is_told else Outdated(cited, decision, current, change)


def updated(
    decisions: Decisions, lines: Sequence[str], outdated: Outdated, current: Decision, syntax: Syntax | None
) -> Rewrite:
    """What was inserted is replaced in the same form. Words that the user has changed are kept, and followed up."""
    cited, new_link = outdated.cited, decision_link(decisions.session_of(current), current)
    old_link = lines[cited.line][cited.start : cited.end]
    forms: list[Callable[[Decision, str], list[str]]] = [quotes.record, quotes.quote, quotes.inline_quote]
    if syntax:
        forms = [partial(comments.record_comment, syntax), partial(comments.quote_comment, syntax)]
    # It may have been inserted before it was distilled, or by the first release, which inserted no leads.
    undistilled = replace(outdated.decision, distilled=None)
    for inserted, form in product((outdated.decision, undistilled, replace(undistilled, lead="")), forms):
        old = form(inserted, old_link)
        if start := _start_of(old, lines, cited.line):
            margin = lines[start[0]][: start[1]].removeprefix(BYTE_ORDER_MARK)
            indent = "".join(each if each == "\t" else " " for each in margin)
            first, *rest = form(current, new_link)
            text = "\n".join([first, *(indent + line if line else "" for line in rest)])
            return Rewrite(start, (cited.line, lines[cited.line].index(old[-1]) + len(old[-1])), text)
    (sequel,) = quotes.inline_quote(current, new_link)
    # After the sequel, who decided and on which files would seem to be said of the current decision.
    tail = _REST_OF_A_RECORD.match(lines[cited.line], cited.end)
    end = (cited.line, tail.end() if tail else cited.end)
    return Rewrite(end, end, f", superseded by {syntax.defused(sequel) if syntax else sequel}")


def noted(cited: Cited) -> Rewrite:
    """For a superseded decision with no successor to cite."""
    end = (cited.line, cited.end)
    return Rewrite(end, end, _NOTED)


def _start_of(block: list[str], lines: Sequence[str], last: int) -> TextPosition | None:
    """Where the block starts, if it stands unchanged and ends on the line `last`."""
    first = last - len(block) + 1
    if first < 0 or block[0] not in lines[first] or block[-1] not in lines[last]:
        return None
    is_whole = not block[1:] or (
        lines[first].rstrip().endswith(block[0].rstrip())
        and [line.strip() for line in lines[first + 1 : last + 1]] == [line.strip() for line in block[1:]]
    )
    return (first, lines[first].rindex(block[0])) if is_whole else None
