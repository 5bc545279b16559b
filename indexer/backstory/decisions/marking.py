"""Apply what the user said about a session's decisions."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from backstory.decisions.parts import quote_hash, quoted_decision
from backstory.decisions.terms import Finding
from backstory.domain import Decision, DecisionId, Mark, Session
from backstory.library.library import Library
from backstory.library.links import Link, Relation
from backstory.library.marks import SavedMark, marks_of

_CONFIRMED = "confirmed by the user"


def with_marks(library: Library, session: Session, findings: list[Finding]) -> list[Finding]:
    """A marked quote is a decision even if extraction does not find it, or no longer does."""
    marks = {saved.id: saved for saved in marks_of(library, session) if saved.mark is not Mark.NONE}
    if not marks:
        return findings
    found = {finding.decision.id for finding in findings}
    recovered = (_recover(library, session, saved) for id, saved in marks.items() if id not in found)
    return [
        _marked(finding, saved.mark) if (saved := marks.get(finding.decision.id)) else finding
        for finding in sorted([*findings, *filter(None, recovered)], key=lambda finding: finding.decision.time)
    ]


def successors(links: Iterable[Link]) -> dict[DecisionId, DecisionId]:
    return {link.earlier: link.later for link in links if link.relation is Relation.REVERSES}


def with_successor(decision: Decision, successor: DecisionId | None) -> Decision:
    """Confirming a decision overrules the inference that it was reversed."""
    stands = successor is None or decision.mark is Mark.CONFIRMED
    return decision if stands else replace(decision, superseded_by=successor)


def _marked(finding: Finding, mark: Mark) -> Finding:
    decision = replace(finding.decision, mark=mark)
    if mark is Mark.CONFIRMED:
        decision = replace(decision, confidence=1.0, evidence=(_CONFIRMED, *decision.evidence))
    return replace(finding, decision=decision)


def _recover(library: Library, session: Session, saved: SavedMark) -> Finding | None:
    found = library.find_turn(session.id, saved.id.turn)
    if found is None:
        return None
    turn = found[1]
    # Redacting a secret further up moves the quote.
    for start in (saved.start, *(word.start() for word in re.finditer(r"\S+", turn.text))):
        quote = turn.text[start : start + saved.length]
        if quote == quote.strip() and quote_hash(quote) == saved.id.quote_hash:
            return Finding.of(quoted_decision(session, turn, start, start + saved.length))
    return None
