"""Make a decision of any piece of a turn."""

import re

from backstory.decisions.catalog import Decisions
from backstory.decisions.links import linking
from backstory.decisions.parts import quoted_decision
from backstory.domain import Decision, Mark, Session, Turn
from backstory.errors import BadRequestError
from backstory.library.marks import save_mark

_LONGEST_SELECTION = 2000
_NOT_AS_RENDERED = re.compile(r"[\s\\`~]")
"""A transcript escapes punctuation, and rewrites fences and their indentation."""


def mark_selection(decisions: Decisions, session: Session, turn: Turn, selected: str, before: str) -> Decision:
    """`selected` is the turn's text as a transcript shows it, without the quote marks, and `before` precedes it."""
    offsets = [offset for offset, letter in enumerate(turn.text) if not _NOT_AS_RENDERED.match(letter)]
    text, wanted = _NOT_AS_RENDERED.sub("", turn.text), _NOT_AS_RENDERED.sub("", selected)
    if len(selected) > _LONGEST_SELECTION:
        raise BadRequestError(f"A decision can be at most {_LONGEST_SELECTION:,} characters long.")
    first = text.find(wanted, len(_NOT_AS_RENDERED.sub("", before)))
    first = first if first >= 0 else text.find(wanted)
    if not wanted or first < 0:
        raise BadRequestError("Select text from within one message to mark it as a decision.")
    start, end = offsets[first], offsets[first + len(wanted) - 1] + 1
    start -= selected.lstrip().startswith("`") and turn.text.endswith("`", 0, start)
    end += selected.rstrip().endswith("`") and turn.text.startswith("`", end)
    decision = quoted_decision(session, turn, start, end)
    save_mark(decisions.library, decision, Mark.CONFIRMED)
    decisions.register.refresh()
    linking.relink(decisions, session)
    return decisions.find(decision.id) or decision
