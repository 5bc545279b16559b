"""All the decisions of a scope, in memory, following the library at a cost in proportion to what changed."""

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from backstory.decisions import marking
from backstory.decisions.extract.findings import FINDINGS, findings_of
from backstory.decisions.lookup.criteria import MAJOR, Criteria
from backstory.decisions.terms import Finding, Terms, is_deliberate_refusal, terms_of
from backstory.domain import Session
from backstory.domain.decisions import Decision, DecisionId, Mark
from backstory.library.changes import Cached, Derived, Input
from backstory.library.following import Follower
from backstory.library.library import Library
from backstory.library.links import Link, Relation, reversals_of, stand_ins_for
from backstory.library.marks import successors_in
from backstory.projects.scope import Scope

_ENTRIES = Derived("register", 1, Input.TURNS | Input.MARKS)
_STANDINGS = Derived("restated and reversed decisions", 1, Input.LINKS)
_TURNS_READ_ON_REQUEST = 600
"""After each change of the library. Sessions beyond this many turns wait for the indexer."""
_SESSIONS_A_STEP = 20


@dataclass(eq=False, slots=True)
class RegisterEntry:
    session: Session
    finding: Finding
    title_terms: Terms
    is_the_users: bool
    """The user marked it, or named it as a successor."""

    def all_terms(self) -> Terms:
        return self.finding.terms | self.finding.background | self.title_terms

    def refused_terms(self) -> Terms:
        refused = self.finding.refused if is_deliberate_refusal(self.finding.decision) else ()
        return self.finding.passed_over.union(*refused)

    def recency(self) -> tuple[float, int]:
        return self.finding.decision.time, self.session.key

    def marked_hashes(self) -> Terms:
        decision = self.finding.decision
        return frozenset(() if decision.mark is Mark.NONE else [decision.quote_hash])


class Register:
    def __init__(self, library: Library, scope: Scope, infers_reversals: bool) -> None:
        self._library, self._infers_reversals = library, infers_reversals
        self._follower = Follower(library, scope, _ENTRIES)
        self._linked = Cached[None](library.changes, _STANDINGS)
        self._unread: dict[int, int] = {}
        """The sessions whose latest findings are not in yet, newest first, each with the stamp of those that are."""
        self._allowance = 0
        """How many more turns may be extracted here."""
        self._reversals: dict[DecisionId, DecisionId] = {}
        self._shown_reversals: dict[DecisionId, DecisionId] = {}
        self._repeats: dict[int, dict[DecisionId, list[Link]]] = {}
        """By session key, as it is needed, and then by the statement that another may stand for."""
        self._by_id: dict[DecisionId, RegisterEntry] = {}
        self._marked: dict[str, list[RegisterEntry]] = {}
        """By the hash of the quote."""
        self.by_session: dict[int, list[RegisterEntry]] = {}
        self.postings: dict[str, list[RegisterEntry]] = {}
        self.refusers: dict[str, list[RegisterEntry]] = {}
        """By each term of what they deliberately turned down, or passed over by a language model's account."""
        self.size = 0
        self.version = 0
        """Grows whenever the entries change."""

    def __iter__(self) -> Iterator[RegisterEntry]:
        return (entry for entries in self.by_session.values() for entry in entries)

    def refresh(self) -> None:
        for _ in self.catch_up():
            pass

    def catch_up(self) -> Iterator[None]:
        """As `refresh`, in short steps between which the thread may do other work, a `refresh` too."""
        self._linked.get(self._read_links)
        news = self._follower.news()
        for key in news.gone:
            self._replace(key, [])
            self._unread.pop(key, None)
        self._unread = dict.fromkeys([*news.changed, *self._unread], -1) if news else self._unread
        self._follower.accept(news)
        self._allowance = _TURNS_READ_ON_REQUEST if news else self._allowance
        yield from self._read()

    def shown(self, entry: RegisterEntry) -> Decision | None:
        """None if it is dismissed or minor, or another statement stands for it."""
        return self.view(MAJOR)(entry)

    def view(self, criteria: Criteria) -> Callable[[RegisterEntry], Decision | None]:
        """It gives an entry's decision as it is listed, or None if it is not."""
        passes = criteria.sieve(self._library)

        def stands_in(link: Link) -> bool:
            is_echo = link.relation is Relation.ECHOES
            entry = self._by_id.get(link.earlier if is_echo else link.later)
            if entry is None:
                return False
            other = entry.finding.decision
            # To repeat a decision that has been changed is to make it anew.
            is_changed = is_echo and (other.is_superseded or other.id in self._reversals)
            return not is_changed and (criteria.minor or not other.is_minor) and passes(entry.session, other)

        def shown(entry: RegisterEntry) -> Decision | None:
            decision = entry.finding.decision
            if not (criteria.admits(decision) and passes(entry.session, decision)):
                return None
            id = decision.id
            if not entry.is_the_users and any(map(stands_in, self._repeats_in(entry.session).get(id, ()))):
                return None
            newer = (copy for copy in self.copies(decision) if copy.recency() > entry.recency())
            if any(passes(copy.session, copy.finding.decision) for copy in newer):
                return None
            return marking.with_guess(decision, self._shown_reversals.get(id))

        return shown

    def copies(self, marked: Decision) -> Iterator[RegisterEntry]:
        """The other sessions' decisions with its very words, mark and successor. Together they are listed once."""
        for entry in self._marked.get(marked.quote_hash, ()):
            other = entry.finding.decision
            is_alike = (other.statement, other.mark) == (marked.statement, marked.mark)
            if is_alike and other.superseded_by == marked.superseded_by and other.session != marked.session:
                yield entry

    def rarity(self, term: str) -> float:
        """The inverse document frequency, as if the collection were never tiny."""
        return math.log(1 + (self.size + 20) / (len(self.postings.get(term, ())) + 1))

    def _read_links(self) -> None:
        links = reversals_of(self._library)
        self._reversals, self._repeats = marking.reversals(links, inferred=True), {}
        self._shown_reversals = marking.reversals(links, inferred=self._infers_reversals)

    def _repeats_in(self, session: Session) -> dict[DecisionId, list[Link]]:
        if session.key not in self._repeats:
            repeats: dict[DecisionId, list[Link]] = {}
            for link in stand_ins_for(self._library, session):
                repeats.setdefault(link.later if link.relation is Relation.ECHOES else link.earlier, []).append(link)
            self._repeats[session.key] = repeats
        return self._repeats[session.key]

    def _read(self) -> Iterator[None]:
        library, keys = self._library, list(self._unread)
        for first in range(0, len(keys), _SESSIONS_A_STEP):
            if first:
                yield
            step = [key for key in keys[first : first + _SESSIONS_A_STEP] if key in self._unread]
            sessions, extracted = library.sessions_by_key(step), FINDINGS.stamps(library, step)
            for session in filter(None, map(sessions.get, step)):
                if self._allowance > 0 and extracted.get(session.key) != session.stamp:
                    self._allowance -= session.turn_count
                    self._put(session, session.stamp, findings_of(library, session))
            newer = [key for key in sessions if extracted.get(key, -1) > self._unread[key]]
            for key, (stamp, findings) in FINDINGS.last(library, newer).items():
                self._put(sessions[key], stamp, findings)
            for key in step:
                if key not in sessions or self._unread[key] >= sessions[key].stamp:
                    del self._unread[key]

    def _put(self, session: Session, stamp: int, findings: list[Finding]) -> None:
        groups = marking.grouped(self._library, session, findings)
        named = successors_in(self._library, session) if groups else []
        title_terms = _shared(terms_of(session.title)) if groups else frozenset()
        self._unread[session.key] = stamp
        entries = [
            RegisterEntry(session, _compact(group[0]), title_terms, marking.is_the_users(group, named))
            for group in groups
        ]
        self._replace(session.key, entries)

    def _replace(self, key: int, new: list[RegisterEntry]) -> None:
        old = self.by_session.pop(key, [])
        for index, terms in (
            (self.postings, RegisterEntry.all_terms),
            (self.refusers, RegisterEntry.refused_terms),
            (self._marked, RegisterEntry.marked_hashes),
        ):
            for entry in old:
                for term in terms(entry):
                    index[term].remove(entry)
            for entry in new:
                for term in terms(entry):
                    index.setdefault(term, []).append(entry)
        for entry in old:
            self._by_id.pop(entry.finding.decision.id, None)
        self._by_id |= {entry.finding.decision.id: entry for entry in new}
        if new:
            self.by_session[key] = new
        self.size += len(new) - len(old)
        self.version += bool(old or new)


def _compact(finding: Finding) -> Finding:
    terms, background, chosen = map(_shared, (finding.terms, finding.background, finding.chosen))
    return replace(finding, terms=terms, background=background, chosen=terms if chosen == terms else chosen)


def _shared(terms: Terms) -> Terms:
    """All decisions hold one copy of each word. A set that is copied from another takes no room to grow."""
    return frozenset(set(map(sys.intern, terms)))
