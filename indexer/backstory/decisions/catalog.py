"""A scope's decisions, as features see them."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from backstory.decisions import marks, ranking
from backstory.decisions.findings import findings_of
from backstory.decisions.register import Register
from backstory.decisions.relations import folded
from backstory.decisions.terms import Finding, terms_of
from backstory.library.decisions import links_from
from backstory.library.library import Library
from backstory.model import Decision, DecisionId, Mark, Session
from backstory.projects import Scope

if TYPE_CHECKING:
    from backstory.decisions.meaning import Meanings, Wanted
    from backstory.search.searcher import Searcher

LIKELY = 0.5
"""A hit of this relevance or more is probably about the query."""
_NOISE = 0.15
_CANDIDATES = 100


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
        successors = marks.successors(links_from(self.library, session))
        decisions = (group[0].decision for group in self._groups(session))
        return [marks.with_successor(d, successors.get(d.id)) for d in decisions if d.mark is not Mark.DISMISSED]

    def all(self) -> list[Decision]:
        """Newest first."""
        self.register.refresh()
        decisions = filter(None, map(self.register.shown, self.register))
        return sorted(decisions, key=lambda decision: (-decision.time, decision.turn, decision.start))

    def search(self, text: str, limit: int) -> list[DecisionHit]:
        """Best first, superseded ones included."""
        self.register.refresh()
        covered = ranking.coverage(self.register, terms_of(text))
        entries, cosines = list(ranking.best(covered, limit + _CANDIDATES)), {}
        if (model := self.searcher().embedder) and any(map(str.isalnum, text)):
            from backstory.decisions.meaning import embedded

            vector = embedded(model, text)
            entries = list(dict.fromkeys([*entries, *self.meanings.nearest(vector, limit + _CANDIDATES)]))
            cosines = self.meanings.cosines(vector, entries)
        hits = [
            DecisionHit(decision, entry.session, relevance)
            for entry in entries
            if (relevance := ranking.relevance(covered.get(entry, 0), cosines.get(entry))) >= _NOISE
            and (decision := self.register.shown(entry))
        ]
        return sorted(hits, key=lambda hit: (-hit.relevance, -hit.decision.time))[:limit]

    def find(self, id: DecisionId) -> Decision | None:
        """Resolve a citation, also of a dismissed decision. A restatement shares the fate of what it restates."""
        found = self.library.find_turn(id.session, id.turn)
        if found is None:
            return None
        session = found[0]
        for group in self._groups(session):
            for decision in (finding.decision for finding in group):
                if (decision.turn, decision.quote_hash) == (id.turn, id.quote_hash):
                    successor = marks.successors(links_from(self.library, session)).get(group[0].decision.id)
                    return marks.with_successor(replace(decision, mark=group[0].decision.mark), successor)
        return None

    def current(self, decision: Decision) -> Decision:
        """The last of its line of successors, which is itself if it has none."""
        seen = {decision.id}
        while (id := decision.superseded_by) and id not in seen and (successor := self.find(id)):
            seen.add(id)
            decision = successor
        return decision

    def texts_to_embed(self) -> list["Wanted"]:
        self.register.refresh()
        return [self.meanings.wanted()]

    @cached_property
    def meanings(self) -> "Meanings":
        from backstory.decisions.meaning import Meanings, statement_text

        return Meanings(self.register, self.searcher().store, statement_text)

    def _groups(self, session: Session) -> list[list[Finding]]:
        return folded(marks.with_marks(self.library, session, findings_of(self.library, session)))
