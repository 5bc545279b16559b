"""A decision."""

from msgspec import Struct
from msgspec.structs import asdict

from backstory.decisions.headlines import headline
from backstory.domain import Fate
from backstory.domain.decisions import Decider, Decision, Mark, Verdict
from backstory.history import History
from backstory.notes.decision_log import full_record
from backstory.text.dates import iso_time
from backstory.text.plain import one_line
from backstory_server.rows.sessions import SessionRow


class LaterRow(Struct, rename="camel"):
    """A decision that took another's place, or may have."""

    session: str
    turn: str
    quote_hash: str
    quote: str
    lead: str
    headline: str
    date: str


class DistilledRow(Struct, rename="camel"):
    """A decision in a language model's words."""

    model: str
    statement: str
    reason: str
    passed_over: str


class DecisionRow(SessionRow):
    turn: str
    quote_hash: str
    start: int
    quote: str
    lead: str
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
    superseded_by: LaterRow | None
    possibly_changed_by: LaterRow | None
    fate: Fate | None
    mark: Mark
    minor: bool
    worth: float
    subject: str
    distilled: DistilledRow | None
    preview: str
    """Markdown of the full record."""


def decision_row(history: History, decision: Decision) -> DecisionRow:
    decisions = history.decisions
    return DecisionRow.of(
        history,
        decisions.session_of(decision),
        turn=decision.turn,
        quote_hash=decision.quote_hash,
        start=decision.start,
        quote=decision.quote,
        lead=decision.lead,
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
        superseded_by=_later_row(decisions.successor(decision)),
        possibly_changed_by=_later_row(decisions.possible_change(decision)),
        fate=decision.fate,
        mark=decision.mark,
        minor=decision.is_minor,
        worth=decision.worth,
        subject=decisions.subjects().of(decision),
        distilled=DistilledRow(**asdict(decision.distilled)) if decision.distilled else None,
        preview="\n".join(full_record(decisions, decision)),
    )


def _later_row(later: Decision | None) -> LaterRow | None:
    if later is None:
        return None
    line, date = one_line(headline(later)), iso_time(later.time)
    return LaterRow(later.session, later.turn, later.quote_hash, later.quote, later.lead, line, date)
