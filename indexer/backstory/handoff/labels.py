"""Tell an agent whose words a quote is. That is recorded, while its being a decision is a guess until marked."""

from backstory.decisions.headlines import distilled_line, fate_note
from backstory.domain import Fate, Kind, Role, Turn
from backstory.domain.decisions import Decider, Decision, Mark, Paraphrase
from backstory.handoff import inert

_PARAPHRASE_CHARACTERS = 500


def said_by(turn: Turn) -> str:
    if turn.subagent:
        return "A subagent was told" if turn.role is Role.USER else "A subagent said"
    if turn.kind is Kind.PLAN:
        return "An approved plan said" if turn.is_prompt else "A proposed plan said"
    if turn.kind is Kind.ANSWER:
        return "The user answered"
    return "The user said" if turn.is_prompt else "The agent said"


def decided_by(decision: Decision, turn: Turn) -> str:
    """`turn` is the one that the decision quotes."""
    is_the_users = decision.by is Decider.USER and not (decision.distilled or decision.is_declined_suggestion)
    label = "The agent proposed, and the user agreed" if is_the_users and turn.role is not Role.USER else said_by(turn)
    return with_fate("The user confirmed this decision" if decision.mark is Mark.CONFIRMED else label, decision.fate)


def with_fate(label: str, fate: Fate | None) -> str:
    return f"{label} ({note})" if (note := fate_note(fate)) else label


def with_paraphrase(line: str, paraphrase: Paraphrase | None, indent: str = "") -> str:
    """Below the list item that quotes a decision, what a language model made of it."""
    if paraphrase is None:
        return line
    return f"{line}\n{indent}  - {inert.line(distilled_line(paraphrase), _PARAPHRASE_CHARACTERS)}"
