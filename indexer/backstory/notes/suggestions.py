"""What is worth inserting at a place."""

from collections.abc import Collection, Iterable
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory.citations import Citation
from backstory.decisions.catalog import LIKELY, DecisionHit, Decisions
from backstory.search.index.passages import PROSE
from backstory.search.query.parsing import Query

if TYPE_CHECKING:
    from backstory.search.index.texts import Passage

_MOST_DECISIONS, _MOST_PASSAGES, _CONSIDERED = 2, 4, 20
_LEAST_FOR_THE_BEST, _LEAST_FOR_A_PASSAGE = 0.2, 0.3
_NEARLY_AS_RELEVANT, _BEYOND_DOUBT = 0.97, 0.85
_LEAST_WITH_SUPPORT = 0.4
"""For a decision that is from the session that matches best."""


class Suggestions(Struct, frozen=True):
    decisions: list[DecisionHit]
    passages: list["Passage"]


def for_a_note(decisions: Decisions, topic: str, cited: Collection[Citation]) -> Suggestions:
    """A decision comes before the passages only if the ranking of whole sessions does not speak against it."""
    hits = decisions.searcher().search(Query(topic), _CONSIDERED, PROSE)
    leading = {hit.passage.session.id for hit in hits if hit.relevance >= hits[0].relevance * _NEARLY_AS_RELEVANT}
    found = [
        hit
        for hit in decisions.search(topic, _CONSIDERED)
        if (hit.session.id in leading and hit.relevance >= _LEAST_WITH_SUPPORT) or hit.relevance >= _BEYOND_DOUBT
    ]
    offered = _current_ones(decisions, found, cited)[:_MOST_DECISIONS]
    passages = [
        hit.passage
        for hit in hits
        if hit.relevance >= (_LEAST_FOR_THE_BEST if hit is hits[0] else _LEAST_FOR_A_PASSAGE)
        and hit.passage.turn
        and Citation(hit.passage.session.id, hit.passage.turn.id) not in cited
    ]
    return Suggestions(offered, passages[:_MOST_PASSAGES])


def for_code(decisions: Decisions, topic: str, path: str, cited: Collection[Citation]) -> list[DecisionHit]:
    """`path` is relative to the checkout."""
    hits = decisions.search(f"{topic} {PurePosixPath(path).stem} ", _CONSIDERED)
    here = [hit for hit in hits if path in hit.decision.files]
    return _current_ones(decisions, [*here, *(hit for hit in hits if hit.relevance >= LIKELY)], cited)[:_MOST_DECISIONS]


def as_typed(decisions: Decisions, typed: str, cited: Collection[Citation]) -> list[DecisionHit]:
    """The newest, until something is typed."""
    if typed.strip():
        hits = decisions.search(typed, _CONSIDERED)
    else:
        hits = [DecisionHit(each, decisions.session_of(each), 0) for each in decisions.all()[:_CONSIDERED]]
    return _current_ones(decisions, hits, cited)


def _current_ones(decisions: Decisions, hits: Iterable[DecisionHit], cited: Collection[Citation]) -> list[DecisionHit]:
    """With each superseded decision replaced by its successor, and without those that are cited already."""
    found: dict[Citation, DecisionHit] = {}
    for hit in hits:
        current = decisions.current(hit.decision)
        if not current.is_superseded and (citation := Citation.of(current)) not in cited:
            found.setdefault(citation, DecisionHit(current, decisions.session_of(current), hit.relevance))
    return list(found.values())
