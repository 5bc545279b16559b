"""A decision on one line."""

from msgspec.structs import replace

from backstory.domain import Fate
from backstory.domain.decisions import Decision, Paraphrase, Verdict
from backstory.text.plain import one_line
from backstory.text.prose import without_emphasis

POSSIBLY_CHANGED = "possibly changed later"
"""How every front words an inferred reversal."""

_DECLINED = "Declined: "
_INTRODUCTION_CHARACTERS = 40


def headline(decision: Decision) -> str:
    """For lists and menus, which cut long lines: an answer comes before its question, and no reason is added."""
    if decision.is_answer:
        return f"{without_emphasis(decision.answer)} ({without_emphasis(decision.question)})"
    if (lead := without_emphasis(decision.lead)).endswith(":"):
        # All items of a list have this lead, and must still differ once the line is cut.
        decision = replace(decision, lead=one_line(lead, _INTRODUCTION_CHARACTERS))
    return (_DECLINED if decision.is_declined_suggestion else "") + without_emphasis(decision.whole_quote)


def decision_line(decision: Decision) -> str:
    """For a reader who sees nothing else of it: with its reason, and with what it turned down."""
    statement = without_emphasis(decision.statement)
    if decision.is_declined_suggestion:
        return _DECLINED + statement + (f" → {decision.reason}" if decision.reason else "")
    is_unnamed = decision.kind is Verdict.REJECTED and decision.alternative not in decision.whole_quote
    return f"{one_line(decision.alternative, 160)} → {statement}" if is_unnamed else statement


def fate_note(fate: Fate | None) -> str:
    """Empty unless the code is gone."""
    return f"its code {fate.predicate}" if fate and fate.is_gone else ""


def distilled_line(paraphrase: Paraphrase) -> str:
    """With its label. It goes beside the quote, and never in its place."""
    details = {"Reason": paraphrase.reason, "Passed over": paraphrase.passed_over}
    said = [paraphrase.statement, *(f"{label}: {text}" for label, text in details.items() if text)]
    return f"Distilled by {paraphrase.model}: {' · '.join(said)}"
