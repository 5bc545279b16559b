"""A scope's decisions, as features see them."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from backstory.decisions import marking
from backstory.decisions.extract.findings import findings_of
from backstory.decisions.links.relations import folded
from backstory.decisions.lookup import matching
from backstory.decisions.lookup.register import Register
from backstory.decisions.terms import Finding, refused_text
from backstory.domain import Decision, DecisionId, Mark, Session
from backstory.errors import BadRequestError
from backstory.library.library import Library, UnknownSessionError
from backstory.library.links import links_from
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

    def __init__(self, library: Library, scope: Scope, searcher: Callable[[], "Searcher"]) -> None:
        self.library, self.scope, self.searcher = library, scope, searcher
        self.register = Register(library, scope)

    def of_session(self, session: Session) -> list[Decision]:
        """In the order of the conversation."""
        successors = marking.successors(links_from(self.library, session))
        decisions = (group[0].decision for group in self._groups(session))
        return [marking.with_successor(d, successors.get(d.id)) for d in decisions if d.mark is not Mark.DISMISSED]

    def all(self) -> list[Decision]:
        """Newest first."""
        self.register.refresh()
        decisions = filter(None, map(self.register.shown, self.register))
        return sorted(decisions, key=lambda decision: (-decision.time, decision.turn, decision.start))

    def search(self, text: str, limit: int) -> list[DecisionHit]:
        """Best first, superseded ones included."""
        self.register.refresh()
        covered = matching.coverage(self.register, matching.query_terms(self.register, text))
        entries, cosines = list(matching.best(covered, limit + _CANDIDATES)), {}
        if (model := self.searcher().models.embedder) and any(map(str.isalnum, text)):
            from backstory.decisions.lookup.embeddings import embedded

            vector = embedded(model, text)
            entries = list(dict.fromkeys([*entries, *self.meanings.nearest(vector, limit + _CANDIDATES)]))
            cosines = self.meanings.cosines(vector, entries)
        hits = [
            DecisionHit(decision, entry.session, relevance)
            for entry in entries
            if (relevance := matching.relevance(covered.get(entry, 0), cosines.get(entry))) >= _NOISE
            and (decision := self.register.shown(entry))
        ]
        return sorted(hits, key=lambda hit: (-hit.relevance, -hit.decision.time))[:limit]

    def find(self, id: DecisionId) -> Decision | None:
        """Resolve a citation, also of a dismissed decision. A restatement shares the fate of what it restates."""
        found = self._with_representative(id)
        if found is None:
            return None
        decision, representative = found
        successors = marking.successors(links_from(self.library, self.session_of(decision)))
        return marking.with_successor(replace(decision, mark=representative.mark), successors.get(representative.id))

    def current(self, decision: Decision) -> Decision:
        """The last of its line of successors, which is itself if it has none."""
        seen = {decision.id}
        while (id := decision.superseded_by) and id not in seen and (successor := self.find(id)):
            seen.add(id)
            decision = successor
        return decision

    def mark(self, id: DecisionId, mark: Mark) -> None:
        found = self._with_representative(id)
        if found is None:
            raise UnknownDecisionError(id)
        save_mark(self.library, found[1], mark)

    def session_of(self, decision: Decision) -> Session:
        session = self.library.session(decision.session)
        if session is None:
            raise UnknownSessionError(f"Session {decision.session} is no longer in your Backstory library.")
        return session

    def texts_to_embed(self) -> list["Wanted"]:
        self.register.refresh()
        return [self.meanings.wanted(), self.refusals.wanted()]

    @cached_property
    def meanings(self) -> "Meanings":
        from backstory.decisions.lookup.embeddings import Meanings

        return Meanings(self.register, self.searcher().store, lambda decision: decision.statement)

    @cached_property
    def refusals(self) -> "Meanings":
        """Of what each decision turned down."""
        from backstory.decisions.lookup.embeddings import Meanings

        return Meanings(self.register, self.searcher().store, refused_text)

    def _with_representative(self, id: DecisionId) -> tuple[Decision, Decision] | None:
        """A statement, and the one that stands for all statements of that decision."""
        found = self.library.find_turn(id.session, id.turn)
        for group in self._groups(found[0]) if found else ():
            for decision in (finding.decision for finding in group):
                if (decision.turn, decision.quote_hash) == (id.turn, id.quote_hash):
                    return decision, group[0].decision
        return None

    def _groups(self, session: Session) -> list[list[Finding]]:
        return folded(marking.with_marks(self.library, session, findings_of(self.library, session)))
