"""From a decision's id to its statement, reading one session at a time."""

from typing import NamedTuple

from backstory.decisions import marking
from backstory.decisions.extract.findings import findings_of
from backstory.decisions.marking import Group
from backstory.decisions.requoting import requoted_as_cited
from backstory.domain import Session
from backstory.domain.decisions import Decision, DecisionId, Mark
from backstory.library.changes import Input
from backstory.library.library import Library
from backstory.library.marks import marks_of

_MOST_REMEMBERED = 500


class Resolved(NamedTuple):
    said: Decision
    head: Decision
    """The statement that stands for all those of the decision, and bears its mark."""


class Resolver:
    def __init__(self, library: Library) -> None:
        self._library = library
        self._known: dict[int, tuple[int, list[Group]]] = {}
        """By session key, with the stamp that they were made at. A log cites each session many times."""

    def groups(self, session: Session) -> list[Group]:
        stamp = self._library.changes.stamp_of(session.key, Input.TURNS | Input.MARKS)
        known = self._known.get(session.key)
        if known is None or known[0] != stamp:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            groups = marking.grouped(self._library, session, findings_of(self._library, session))
            known = self._known[session.key] = stamp, groups
        return known[1]

    def resolve(self, id: DecisionId) -> Resolved | None:
        found = self._library.find_turn(id.session, id.turn)
        if found is None:
            return None
        session, turn = found
        statements = (Resolved(each.decision, group[0].decision) for group in self.groups(session) for each in group)
        in_turn = [each for each in statements if each.said.turn == turn.id]
        if known := next((each for each in in_turn if each.said.quote_hash == id.quote_hash), None):
            return known
        # A mark that was taken back still tells where a selection is.
        wanted = DecisionId(session.id, turn.id, id.quote_hash)
        saved = next((each for each in marks_of(self._library, session) if each.id == wanted), None)
        said = requoted_as_cited(self._library, session, turn, id.quote_hash, saved)
        if said is None:
            return None
        heads = [each.head for each in in_turn if each.said.overlaps(said)]
        said = marking.like_its_overlap(said, (each.said for each in in_turn))
        return Resolved(said, max(heads, key=lambda head: head.mark is not Mark.NONE, default=said))

    def is_extracted(self, decision: Decision) -> bool:
        """Whether extraction finds the quote, or one that overlaps it."""
        session = self._library.session(decision.session)
        findings = findings_of(self._library, session) if session else ()
        return any(decision.overlaps(finding.decision) for finding in findings)
