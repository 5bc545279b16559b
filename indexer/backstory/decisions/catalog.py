"""A scope's decisions, as features see them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from backstory.commits.fates import Fates
from backstory.decisions import marking
from backstory.decisions.aftermath import with_fates
from backstory.decisions.lookup import matching
from backstory.decisions.lookup.criteria import MAJOR, Criteria
from backstory.decisions.lookup.register import Register
from backstory.decisions.lookup.resolver import Resolved, Resolver
from backstory.decisions.lookup.subjects import Subjects
from backstory.decisions.terms import refused_text
from backstory.domain import Session
from backstory.domain.decisions import Decision, DecisionId, Mark
from backstory.errors import BadRequestError
from backstory.library.library import Library, UnknownSessionError
from backstory.library.links import reversals_of
from backstory.library.marks import save_mark
from backstory.projects.scope import Scope

if TYPE_CHECKING:
    from backstory.decisions.lookup.embeddings import Meanings, Wanted
    from backstory.search.searcher import Searcher

LIKELY = 0.5
"""A hit of this relevance or more is probably about the query."""
_NOISE = 0.15
_CANDIDATES = 100


class UnknownDecisionError(BadRequestError):
    def __init__(self, id: DecisionId) -> None:
        super().__init__(f"Your library has no decision {id.quote_hash} in session {id.session}.")


class DecisionHit(Struct, frozen=True):
    decision: Decision
    session: Session
    relevance: float
    """From 0 to 1, and comparable between queries."""


class Decisions:
    """`of_session`, `find` and `current` read one session at a time, and need neither an index nor numpy.

    `all` and `search` cover what the indexer has extracted, and the newest few sessions that it has not.
    """

    def __init__(
        self, library: Library, scope: Scope, searcher: Callable[[], "Searcher"], *, infers_reversals: bool = False
    ) -> None:
        self.library, self.scope, self.searcher, self.infers_reversals = library, scope, searcher, infers_reversals
        self.register, self._resolver = Register(library, scope, infers_reversals), Resolver(library)
        self.fates = Fates(library, scope)
        self._subjects: tuple[int, Subjects] | None = None

    def of_session(self, session: Session, *, minor: bool = False) -> list[Decision]:
        """In the order of the conversation."""
        reversals, decisions = self._reversals(session), (group[0].decision for group in self._resolver.groups(session))
        return [marking.with_guess(d, reversals.get(d.id)) for d in decisions if Criteria(minor=minor).admits(d)]

    def all(self, criteria: Criteria = MAJOR) -> list[Decision]:
        """Newest first."""
        self.register.refresh()
        decisions = filter(None, map(self.register.view(criteria), self.register))
        return sorted(decisions, key=lambda decision: (-decision.time, decision.turn, decision.start))

    def search(self, text: str, limit: int, criteria: Criteria = MAJOR) -> list[DecisionHit]:
        """Best first, superseded ones included."""
        self.register.refresh()
        shown, count = self.register.view(criteria), limit + _CANDIDATES
        covered = matching.coverage(self.register, matching.query_terms(self.register, text))
        entries, cosines = matching.best(covered, count, shown), {}
        if (model := self.searcher().models.embedder) and any(map(str.isalnum, text)):
            from backstory.decisions.lookup.embeddings import embedded

            vector = embedded(model, text)
            entries = list(dict.fromkeys([*entries, *self.meanings.nearest(vector, count, shown)]))
            cosines = self.meanings.cosines(vector, entries)
        hits = [
            DecisionHit(decision, entry.session, relevance)
            for entry in entries
            if (relevance := matching.relevance(covered.get(entry, 0), cosines.get(entry))) >= _NOISE
            and (decision := shown(entry))
        ]
        return sorted(hits, key=lambda hit: (-hit.relevance, -hit.decision.time))[:limit]

    def with_fates(self, decisions: Sequence[Decision]) -> list[Decision]:
        """It reads the checkout, and may run git."""
        return with_fates(self.library, self.fates, decisions)

    def find(self, id: DecisionId) -> Decision | None:
        """Resolve a citation, also of a minor or dismissed decision, or of a quote that extraction does not pick.

        It shares the fate of the decision that it restates or overlaps.
        """
        found = self._resolver.resolve(id)
        if found is None:
            return None
        said, head = found
        said = replace(said, mark=head.mark, superseded_by=head.superseded_by, is_minor=head.is_minor, worth=head.worth)
        return marking.with_guess(said, self._reversals(self.session_of(head)).get(head.id))

    def listed_id(self, id: DecisionId) -> DecisionId:
        """The id of the statement that stands for this one in its session. It tells whether two are one decision."""
        found = self._resolver.resolve(id)
        return found.head.id if found else id

    def successor(self, decision: Decision) -> Decision | None:
        """The one that the user named, unless it is dismissed, excluded or not in this library."""
        return self._showable(decision.superseded_by)

    def possible_change(self, decision: Decision) -> Decision | None:
        """The later decision that seems to reverse it."""
        return self._showable(decision.possibly_changed_by)

    def current(self, decision: Decision) -> Decision:
        """The last of its line of successors, which is itself if it has none. That may be superseded too."""
        return [decision, *self._successors(decision)][-1]

    def mark(self, id: DecisionId, mark: Mark, successor: DecisionId | None = None) -> None:
        said, head = self._resolved(id)
        if successor is None:
            self._save(head, mark)
            return
        if mark is not Mark.SUPERSEDED:
            raise BadRequestError("Only a superseded decision has a successor.")
        later, later_head = self._resolved(successor)
        if later.overlaps(said):
            raise BadRequestError("A decision cannot supersede itself.")
        if later_head.mark is Mark.DISMISSED:
            raise BadRequestError(f"The successor, {later.quote_hash}, is dismissed. Restore it first.")
        with self.library.writing():
            if later_head.id == head.id:
                # They were taken for one decision, and marks on both keep them apart.
                save_mark(self.library, later, Mark.CONFIRMED)
                save_mark(self.library, said, mark, later.id)
            elif head.id in (self.listed_id(each.id) for each in self._successors(later_head)):
                raise BadRequestError(
                    f"{later.quote_hash} is itself superseded by {said.quote_hash}. Take that mark back first."
                )
            else:
                self._save(head, mark, later_head.id)

    def restore(self, id: DecisionId) -> None:
        """Bring a dismissed decision back. One that extraction would not list comes back confirmed."""
        head = self._resolved(id).head
        if head.mark is not Mark.DISMISSED:
            raise BadRequestError(f"Decision {id.quote_hash} is not dismissed.")
        self._save(head, Mark.NONE if self._resolver.is_extracted(head) else Mark.CONFIRMED)

    def session_of(self, decision: Decision) -> Session:
        session = self.library.session(decision.session)
        if session is None:
            raise UnknownSessionError(f"Session {decision.session} is no longer in your Backstory library.")
        return session

    def is_excluded(self, decision: Decision) -> bool:
        return self.library.is_excluded(self.session_of(decision), self.scope)

    def subjects(self) -> Subjects:
        self.register.refresh()
        if self._subjects is None or self._subjects[0] != self.register.version:
            made = ((entry.session, entry.finding.decision) for entry in self.register)
            subjects = Subjects(made, lambda session: self.library.project_name(session, self.scope))
            self._subjects = self.register.version, subjects
        return self._subjects[1]

    def texts_to_embed(self) -> list["Wanted"]:
        self.register.refresh()
        return [self.meanings.wanted(), self.refusals.wanted()]

    @cached_property
    def meanings(self) -> "Meanings":
        from backstory.decisions.lookup.embeddings import Meanings

        return Meanings(self.register, self.searcher().store, _text_for_meaning)

    @cached_property
    def refusals(self) -> "Meanings":
        """Of what each decision turned down."""
        from backstory.decisions.lookup.embeddings import Meanings

        return Meanings(self.register, self.searcher().store, refused_text)

    def _save(self, head: Decision, mark: Mark, successor: DecisionId | None = None) -> None:
        """What is listed once changes as one."""
        self.register.refresh()
        with self.library.writing():
            for decision in (head, *(copy.finding.decision for copy in self.register.copies(head))):
                if decision.id != successor:
                    save_mark(self.library, decision, mark, successor)

    def _resolved(self, id: DecisionId) -> Resolved:
        if found := self._resolver.resolve(id):
            return found
        raise UnknownDecisionError(id)

    def _showable(self, id: DecisionId | None) -> Decision | None:
        decision = self.find(id) if id else None
        return None if decision is None or decision.mark is Mark.DISMISSED or self.is_excluded(decision) else decision

    def _successors(self, decision: Decision) -> Iterator[Decision]:
        # Marks that were made on two machines may form a circle.
        seen = {decision.id}
        while (successor := self.successor(decision)) and successor.id not in seen:
            seen.add(successor.id)
            yield (decision := successor)

    def _reversals(self, session: Session) -> dict[DecisionId, DecisionId]:
        return marking.reversals(reversals_of(self.library, session), inferred=self.infers_reversals)


def _text_for_meaning(decision: Decision) -> str:
    """A distilled statement names its subject, which a quote often leaves to the conversation."""
    return f"{decision.distilled.statement} {decision.statement}" if decision.distilled else decision.statement
