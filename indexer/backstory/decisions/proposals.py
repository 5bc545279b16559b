"""Whether a sentence proposes what an earlier decision turned down. A false alarm costs more than a missed one."""

from backstory.decisions import language, parts
from backstory.decisions.catalog import Decisions
from backstory.model import Decision

_NEAREST = 5
_SAME_IDEA = 0.6


def is_proposal(sentence: str, heading: str) -> bool:
    text = language.plain(sentence)
    is_worded_so = language.PROPOSAL.search(text) or language.PROPOSALS_TITLE.search(heading.lower())
    return bool(is_worded_so) and not language.NEGATION.search(text[: (parts.passed_over(sentence) or (None,))[0]])


def earlier_rejection(decisions: Decisions, sentence: str, surroundings: str) -> Decision | None:
    """For a sentence that `is_proposal`, with the paragraph and heading around it."""
    return None
