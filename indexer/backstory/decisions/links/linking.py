"""The indexer's share: extract the decisions of every session, and link those that restate or reverse others."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator

from backstory.decisions.catalog import Decisions
from backstory.decisions.extract import findings
from backstory.decisions.links.relations import relation
from backstory.decisions.lookup.register import RegisterEntry
from backstory.decisions.terms import Finding
from backstory.domain import Session
from backstory.library.growth import derived_stamps
from backstory.library.links import Link, replace_links

_LINKED_BY_WORDS, _LINKED_BY_MEANING = "decision links by words", "decision links by meaning"
_VERSION = findings.VERSION
_NEIGHBOURS = 30
_COMMON = 300
"""A term that more decisions than this hold does not make two of them neighbours, which keeps linking linear."""


def update_by_words(decisions: Decisions) -> Iterator[None]:
    """It may be abandoned at any yield."""
    library = decisions.library
    unlinked = _outdated(decisions, _LINKED_BY_WORDS)
    for session in _outdated(decisions, findings.NAME):
        found = findings.extract(library, session)
        # Within a transaction the cache is sure to be written.
        with library.database.writing():
            library.derived(session, findings.NAME, _VERSION, list[Finding], found.copy)
        yield
    decisions.register.refresh()
    for session in unlinked:
        relink(decisions, session, _LINKED_BY_WORDS)
        yield


def update_by_meaning(decisions: Decisions, embed: Callable[[], None]) -> None:
    """`embed` gives the register's decisions their vectors."""
    unlinked = awaiting_meaning(decisions)
    for _ in update_by_words(decisions):
        pass
    embed()
    for session in unlinked:
        relink(decisions, session, _LINKED_BY_MEANING)


def awaiting_meaning(decisions: Decisions) -> list[Session]:
    return _outdated(decisions, _LINKED_BY_MEANING)


def relink(decisions: Decisions, session: Session, *steps: str) -> None:
    """Link the session's decisions with all others, by what is known now, and note the steps as done."""
    library = decisions.library
    links = [link for entry in decisions.register.by_session.get(session.key, ()) for link in _links(decisions, entry)]
    with library.database.writing():
        replace_links(library, session, links)
        for step in steps:
            library.derived(session, step, _VERSION, bool, lambda: True)


def _links(decisions: Decisions, entry: RegisterEntry) -> Iterator[Link]:
    postings = (decisions.register.postings[term] for term in entry.finding.terms)
    shared = Counter(other for holders in postings if len(holders) <= _COMMON for other in holders)
    neighbours = heapq.nlargest(
        _NEIGHBOURS, shared.keys() - {entry}, lambda other: (shared[other], other.finding.decision.time)
    )
    vector = decisions.meanings.vector(entry)
    cosines = {} if vector is None else decisions.meanings.cosines(vector, neighbours)
    for other in neighbours:
        earlier, later = sorted((entry.finding, other.finding), key=lambda one: (one.decision.time, one.position))
        found = relation(earlier, later, cosines.get(other))
        if found and not _projects(decisions, entry.session).isdisjoint(_projects(decisions, other.session)):
            yield Link(earlier.decision.id, later.decision.id, found)


def _projects(decisions: Decisions, session: Session) -> set[str]:
    visits = decisions.library.places.of_session(session.id)
    return {
        found[0].root if (found := decisions.scope.find(place, branch)) else place.repository or place.path
        for place, branch, worked_in in visits
        if worked_in
    }


def _outdated(decisions: Decisions, step: str) -> list[Session]:
    """Newest first."""
    library = decisions.library
    done = derived_stamps(library, step, _VERSION)
    keys = [key for key, state in library.session_states(decisions.scope).items() if done.get(key) != state.stamp]
    return list(filter(None, map(library.sessions_by_key(keys).get, keys)))
