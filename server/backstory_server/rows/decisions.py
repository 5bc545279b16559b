"""A decision, and a page of them."""

from backstory.decisions.headlines import headline
from backstory.domain import Decider, Decision, Mark, Verdict
from backstory.history import History
from backstory.notes.decision_log import full_record
from backstory.text.dates import iso_time
from backstory.text.plain import one_line
from backstory_server.rows.sessions import SessionRow


class DecisionRow(SessionRow):
    turn: str
    quote_hash: str
    start: int
    quote: str
    headline: str
    """For a list, in which a declined suggestion must not read as a decision."""
    kind: Verdict
    confidence: float
    evidence: tuple[str, ...]
    reason: str
    alternative: str
    by: Decider
    files: tuple[str, ...]
    date: str
    superseded: bool
    mark: Mark
    preview: str
    """Markdown of the full record."""


def listed_decisions(history: History, query: str, limit: int, offset: int = 0) -> list[Decision]:
    """Newest first without a query."""
    if query.strip():
        return [hit.decision for hit in history.decisions.search(query, offset + limit)][offset:]
    return history.decisions.all()[offset : offset + limit]


def decision_row(history: History, decision: Decision) -> DecisionRow:
    return DecisionRow.of(
        history,
        history.decisions.session_of(decision),
        turn=decision.turn,
        quote_hash=decision.quote_hash,
        start=decision.start,
        quote=decision.quote,
        headline=one_line(headline(decision)),
        kind=decision.kind,
        confidence=decision.confidence,
        evidence=decision.evidence,
        reason=decision.reason,
        alternative=decision.alternative,
        by=decision.by,
        files=decision.files,
        date=iso_time(decision.time),
        superseded=decision.is_superseded,
        mark=decision.mark,
        preview="\n".join(full_record(history.decisions, decision)),
    )
