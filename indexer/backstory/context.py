"""Choose what a context pack is about, and make it."""

from collections.abc import Sequence

from backstory.errors import BackstoryError
from backstory.handoff.pack import Match, context_pack
from backstory.handoff.selection import Work, latest_work, with_origins
from backstory.history import History
from backstory.library.touches import project_file
from backstory.provenance.files import file_history
from backstory.search.query import parse_query

_MOST_SESSIONS = 3


def context_of_sessions(history: History, prefixes: Sequence[str], budget: int) -> str:
    """Of the given sessions, or without any, of the latest real work."""
    library, scope = history.library, history.scope
    sessions = [library.session_by_prefix(prefix, scope) for prefix in prefixes]
    works = with_origins(library, scope, sessions) if sessions else latest_work(library, scope)
    return _pack(history, works, budget)


def context_of_query(history: History, query: str, budget: int) -> str:
    hits = history.searcher.search(parse_query(query), _MOST_SESSIONS)
    passages = [hit.passage for hit in hits if hit is hits[0] or hit.relevance >= max(0.8 * hits[0].relevance, 0.5)]
    works = [Work(history.library, history.scope, passage.session) for passage in reversed(passages)]
    return _pack(history, works, budget, [Match(p.session, p.turn, p.text) for p in passages if p.turn])


def context_of_file(history: History, path: str, budget: int) -> str:
    """`path` is canonical."""
    file = project_file(history.library, history.scope, path)
    visits = file_history(history.library, history.scope, file) if file else []
    chosen = ([visit for visit in visits if visit.edited] or visits)[:_MOST_SESSIONS]
    return _pack(history, [Work(history.library, history.scope, visit.session) for visit in reversed(chosen)], budget)


def _pack(history: History, works: list[Work], budget: int, matches: Sequence[Match] = ()) -> str:
    works = [work for work in works if work.turns]
    pack = context_pack(works, history.decisions.of_session, budget, matches) if works else ""
    if works and not pack:
        raise BackstoryError(f"A budget of {budget} tokens holds no line of the hand-off. Try 300 or more.")
    return pack
