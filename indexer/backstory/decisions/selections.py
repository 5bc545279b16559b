"""Make a decision of any piece of a turn."""

import re

from backstory.decisions.catalog import Decisions
from backstory.decisions.links import linking
from backstory.decisions.parts import quoted_decision
from backstory.domain import Session, Turn
from backstory.domain.decisions import Decision, Mark
from backstory.errors import BadRequestError
from backstory.library.marks import save_mark

_LONGEST_SELECTION = 2000
_NOT_AS_WRITTEN = re.compile(r"[\s\\`~]")
"""A transcript escapes punctuation, and rewrites fences and their indentation."""
_NOT_AS_RENDERED = re.compile(r"^ *(?:\d+[.)] |```\w*)|\]\([^\s()]*\)|[\s\\`~*_#>|+\[\]-]", re.MULTILINE)
_INLINE_MARKUP = re.compile(r"`[^`\n]+`|(\*\*?|~~)(?=\S)[^\n]+?\1|\[[^\[\]\n]+\]\([^\s()]*\)")


def mark_selection(decisions: Decisions, session: Session, turn: Turn, selected: str, before: str) -> Decision:
    """`selected` is the turn's text as a transcript shows it, without the quote marks, and `before` precedes it."""
    start, end = _span(turn, selected, before, _NOT_AS_WRITTEN)
    start -= selected.lstrip().startswith("`") and turn.text.endswith("`", 0, start)
    end += selected.rstrip().endswith("`") and turn.text.startswith("`", end)
    return _confirm(decisions, session, turn, start, end)


def mark_rendered(decisions: Decisions, session: Session, turn: Turn, selected: str) -> Decision:
    """`selected` is from the turn's rendered Markdown, which lacks the markup."""
    start, end = _span(turn, selected, "", _NOT_AS_RENDERED)
    for first, last in (found.span() for found in _INLINE_MARKUP.finditer(turn.text)):
        if first < start < last:
            start = first
        if first < end < last:
            end = last
    return _confirm(decisions, session, turn, start, end)


def _span(turn: Turn, selected: str, before: str, ignored: re.Pattern[str]) -> tuple[int, int]:
    if len(selected) > _LONGEST_SELECTION:
        raise BadRequestError(f"A decision can be at most {_LONGEST_SELECTION:,} characters long. Select its words.")
    skipped = {offset for found in ignored.finditer(turn.text) for offset in range(*found.span())}
    offsets = [offset for offset in range(len(turn.text)) if offset not in skipped]
    text, wanted = ignored.sub("", turn.text), ignored.sub("", selected)
    first = text.find(wanted, len(ignored.sub("", before)))
    first = first if first >= 0 else text.find(wanted)
    if not wanted or first < 0 or turn.call:
        raise BadRequestError("Select text from within one message to mark it as a decision.")
    return offsets[first], offsets[first + len(wanted) - 1] + 1


def _confirm(decisions: Decisions, session: Session, turn: Turn, start: int, end: int) -> Decision:
    decision = quoted_decision(session, turn, start, end)
    save_mark(decisions.library, decision, Mark.CONFIRMED)
    decisions.register.refresh()
    linking.relink(decisions, session)
    return decisions.find(decision.id) or decision
