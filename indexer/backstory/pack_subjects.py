"""Choose what a context pack is about, and make it."""

from collections.abc import Sequence

from backstory.domain import Session
from backstory.errors import BackstoryError, BadRequestError
from backstory.handoff.pack import MATCH_CHARACTERS, MatchedPassage, context_pack
from backstory.handoff.work import Work, latest_work, with_origins
from backstory.history import History
from backstory.provenance.why import saved_text
from backstory.search.query.parsing import parse_query

_MOST_SESSIONS = 3


def context_pack_of(
    history: History, budget: int, sessions: Sequence[str] = (), query: str | None = None, path: str | None = None
) -> str:
    """About sessions, a query or a canonical path, or else the latest real work. Empty if no session is found."""
    library, scope = history.library, history.scope
    if sum(map(bool, (sessions, query, path))) > 1:
        raise BadRequestError("Name sessions, a query or a file, and only one of them.")
    matches = _matches(history, query) if query else []
    if query or path:
        found = _editors(history, path) if path else [match.session for match in matches]
        works = [Work(library, scope, session) for session in reversed(found)]
    elif sessions:
        works = with_origins(library, scope, [library.session_by_prefix(prefix, scope) for prefix in sessions])
    else:
        works = latest_work(library, scope)
    works = [work for work in works if work.turns]
    pack = context_pack(works, history.decisions, budget, matches) if works else ""
    if works and not pack:
        raise BackstoryError(f"A budget of {budget} tokens holds no line of the hand-off. Try 300 or more.")
    return history.hidden(pack)


def _matches(history: History, query: str) -> list[MatchedPassage]:
    from backstory.search.quoting import whole_passage  # It brings numpy, which other packs do without.

    hits = history.searcher.search(parse_query(query), _MOST_SESSIONS)
    close = (hit for hit in hits if hit is hits[0] or hit.relevance >= max(0.8 * hits[0].relevance, 0.5))
    return [
        MatchedPassage(hit.passage.session, turn, whole_passage(hit, MATCH_CHARACTERS))
        for hit in close
        if (turn := hit.passage.turn)
    ]


def _editors(history: History, path: str) -> list[Session]:
    file = history.provenance.file(path)
    visits = history.provenance.why_file(file, saved_text(path)) if file else []
    return [visit.session for visit in visits if visit.action == visits[0].action][:_MOST_SESSIONS]
