"""All the decisions of a scope, in memory, following the library at a cost in proportion to what changed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from backstory.decisions import marking
from backstory.decisions.extract.findings import FINDINGS, findings_of
from backstory.decisions.links.relations import folded
from backstory.decisions.terms import Finding, Terms, is_deliberate_refusal, terms_of
from backstory.domain import Decision, DecisionId, Mark, Session
from backstory.library.changes import Cached, Derived, Input
from backstory.library.following import Follower
from backstory.library.library import Library
from backstory.library.links import Link, Relation, links_from
from backstory.projects.scope import Scope

_ENTRIES = Derived("register", 1, Input.TURNS | Input.MARKS)
_STANDINGS = Derived("restated and reversed decisions", 1, Input.LINKS)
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
        self._library = library
        self._follower = Follower(library, scope, _ENTRIES)
        self._linked = Cached[None](library.changes, _STANDINGS)
        self._unread: dict[int, int] = {}
        """The sessions whose latest findings are not in yet, newest first, each with the stamp of those that are."""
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
        self._linked.get(self._read_links)
        news = self._follower.news()
        for key in news.gone:
            self._replace(key, [])
            self._unread.pop(key, None)
        self._unread = dict.fromkeys([*news.changed, *self._unread], -1) if news else self._unread
        self._follower.accept(news)
        if self._unread:
            self._read(_TURNS_READ_ON_REQUEST if news else 0)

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

    def _read_links(self) -> None:
        links = links_from(self._library)
        self._successors = marking.successors(links)
        self._restated = _restated(links, self._successors)

    def _read(self, allowance: int) -> None:
        """`allowance` is how many turns may be extracted here and now."""
        library, sessions = self._library, self._library.sessions_by_key(self._unread)
        extracted = FINDINGS.stamps(library, sessions)
        for session in filter(None, map(sessions.get, list(self._unread))):
            if allowance > 0 and extracted.get(session.key) != session.stamp:
                allowance -= session.turn_count
                self._put(session, session.stamp, findings_of(library, session))
        newer = [key for key, stamp in extracted.items() if stamp > self._unread[key]]
        for key, (stamp, findings) in FINDINGS.last(library, newer).items():
            self._put(sessions[key], stamp, findings)
        self._unread = {key: at for key, at in self._unread.items() if key in sessions and at < sessions[key].stamp}

    def _put(self, session: Session, stamp: int, findings: list[Finding]) -> None:
        findings = marking.with_marks(self._library, session, findings)
        title_terms = terms_of(session.title) if findings else frozenset()
        self._unread[session.key] = stamp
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
