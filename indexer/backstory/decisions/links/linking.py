"""Link a session's decisions with those that they restate or reverse."""

import heapq
from collections import Counter
from collections.abc import Iterator

from backstory.decisions.catalog import Decisions
from backstory.decisions.links.relations import relation
from backstory.decisions.lookup.register import RegisterEntry
from backstory.domain import Session
from backstory.library.links import Link, replace_links

_NEIGHBOURS = 30
_COMMON = 300
"""A term that more decisions than this hold does not make two of them neighbours, which keeps linking linear."""


def relink(decisions: Decisions, session: Session) -> None:
    """Link the session's decisions with all others, by what the register holds now."""
    links = [link for entry in decisions.register.by_session.get(session.key, ()) for link in _links(decisions, entry)]
    replace_links(decisions.library, session, links)


def _links(decisions: Decisions, entry: RegisterEntry) -> Iterator[Link]:
    postings = (decisions.register.postings[term] for term in entry.finding.terms)
    shared = Counter(other for holders in postings if len(holders) <= _COMMON for other in holders)
    neighbours = heapq.nlargest(
        _NEIGHBOURS, shared.keys() - {entry}, lambda other: (shared[other], other.finding.decision.time)
    )
    vector = decisions.meanings.vector(entry)
    cosines = {} if vector is None else decisions.meanings.cosines(vector, neighbours)
    projects = projects_of(decisions, entry.session)
    for other in neighbours:
        earlier, later = sorted((entry.finding, other.finding), key=lambda one: (one.decision.time, one.position))
        found = relation(earlier, later, cosines.get(other))
        if found and not projects.isdisjoint(projects_of(decisions, other.session)):
            yield Link(earlier.decision.id, later.decision.id, found)


def projects_of(decisions: Decisions, session: Session) -> set[str]:
    visits = decisions.library.places.of_session(session.id)
    return {
        found[0].root if (found := decisions.scope.find(place, branch)) else place.repository or place.path
        for place, branch, worked_in in visits
        if worked_in
    }
