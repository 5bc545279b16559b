"""All the decisions of a scope, in memory, following the library at a cost in proportion to what changed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from backstory.decisions import marking
from backstory.decisions.extract.findings import findings_of, saved_findings, saved_stamps
from backstory.decisions.links.relations import folded
from backstory.decisions.terms import Finding, Terms, is_deliberate_refusal, terms_of
from backstory.domain import Decision, DecisionId, Mark, Session
from backstory.library import marks as saved
from backstory.library.library import Library
from backstory.library.links import Link, Relation, links_from
from backstory.projects.scope import Scope

_TURNS_READ_ON_REQUEST = 600
"""After each change of the library. Sessions beyond this many turns wait for the indexer."""


@dataclass(eq=False, slots=True)
class RegisterEntry:
    session: Session
    finding: Finding
    title_terms: Terms

    def all_terms(self) -> Terms:
        return self.finding.terms | self.finding.background | self.title_terms

    def refused_terms(self) -> Terms:
        return frozenset().union(*self.finding.refused if is_deliberate_refusal(self.finding.decision) else ())


class Register:
    def __init__(self, library: Library, scope: Scope) -> None:
        self._library, self._scope = library, scope
        self._stamp = self._revision = -1
        self._read_at: dict[int, int] = {}
        self._marked: set[int] = set()
        self._is_behind = False
        self._successors: dict[DecisionId, DecisionId] = {}
        self._restated: set[DecisionId] = set()
        self.by_session: dict[int, list[RegisterEntry]] = {}
        self.postings: dict[str, set[RegisterEntry]] = {}
        self.refusers: dict[str, set[RegisterEntry]] = {}
        """By each term of what they deliberately turned down."""
        self.size = 0
        self.version = 0
        """Grows whenever the entries change."""

    def __iter__(self) -> Iterator[RegisterEntry]:
        return (entry for entries in self.by_session.values() for entry in entries)

    def refresh(self) -> None:
        library = self._library
        stamp, revision = library.database.stamp(), saved.revision(library)
        if (stamp, revision) == (self._stamp, self._revision) and not self._is_behind:
            return
        if revision != self._revision:
            links, marked = links_from(library), saved.marked_sessions(library)
            self._successors = marking.successors(links)
            self._restated = _restated(links, self._successors)
            self._read_at |= dict.fromkeys((marked | self._marked) & self._read_at.keys(), -1)
            self._marked = marked
        states = library.session_states(self._scope)
        for gone in self._read_at.keys() - states.keys():
            self._replace(gone, [])
            del self._read_at[gone]
        outdated = {key: state.stamp for key, state in states.items() if self._read_at.get(key) != state.stamp}
        self._read(outdated, _TURNS_READ_ON_REQUEST if (stamp, revision) != (self._stamp, self._revision) else 0)
        self._stamp, self._revision = stamp, revision

    def shown(self, entry: RegisterEntry) -> Decision | None:
        """None if it was dismissed, or another statement stands for it."""
        decision = entry.finding.decision
        id = decision.id
        if decision.mark is Mark.DISMISSED or (decision.mark is Mark.NONE and id in self._restated):
            return None
        return marking.with_successor(decision, self._successors.get(id))

    def rarity(self, term: str) -> float:
        """The inverse document frequency, as if the collection were never tiny."""
        return math.log(1 + (self.size + 20) / (len(self.postings.get(term, ())) + 1))

    def _read(self, stamps: dict[int, int], allowance: int) -> None:
        """`stamps` are the sessions' current ones, newest first, and `allowance` is how many turns may be extracted."""
        library, extracted = self._library, saved_stamps(self._library)
        for key in [key for key, stamp in stamps.items() if extracted.get(key) != stamp]:
            if allowance <= 0:
                break
            if session := library.sessions_by_key([key]).get(key):
                allowance -= session.turn_count
                self._put(session, session.stamp, findings_of(library, session))
        keys = [key for key in stamps if extracted.get(key, -1) > self._read_at.get(key, -1)]
        sessions = library.sessions_by_key(keys)
        for key, (stamp, findings) in saved_findings(library, sessions).items():
            self._put(sessions[key], stamp, findings)
        self._is_behind = any(self._read_at.get(key, -1) < stamp for key, stamp in stamps.items())

    def _put(self, session: Session, stamp: int, findings: list[Finding]) -> None:
        if session.key in self._marked:
            findings = marking.with_marks(self._library, session, findings)
        title_terms = terms_of(session.title) if findings else frozenset()
        self._read_at[session.key] = stamp
        self._replace(session.key, [RegisterEntry(session, group[0], title_terms) for group in folded(findings)])

    def _replace(self, key: int, new: list[RegisterEntry]) -> None:
        old = self.by_session.pop(key, [])
        for index, terms in ((self.postings, RegisterEntry.all_terms), (self.refusers, RegisterEntry.refused_terms)):
            for entry in old:
                for term in terms(entry):
                    index[term].discard(entry)
            for entry in new:
                for term in terms(entry):
                    index.setdefault(term, set()).add(entry)
        if new:
            self.by_session[key] = new
        self.size += len(new) - len(old)
        self.version += bool(old or new)


def _restated(links: list[Link], successors: dict[DecisionId, DecisionId]) -> set[DecisionId]:
    """To repeat a decision that has been reversed is to make it anew."""
    echoes = {link.later for link in links if link.relation is Relation.ECHOES and link.earlier not in successors}
    return echoes | {link.earlier for link in links if link.relation is Relation.RESTATES}
