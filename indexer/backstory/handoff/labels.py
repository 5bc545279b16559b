"""Tell an agent whose words a quote is. That is recorded, while its being a decision is a guess until marked."""

from backstory.domain import Decision, Kind, Mark, Role, Turn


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
    return "The user confirmed this decision" if decision.mark is Mark.CONFIRMED else said_by(turn)
