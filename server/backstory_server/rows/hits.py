"""A search result."""

from typing import TYPE_CHECKING

from msgspec import Struct

from backstory.history import History
from backstory.text.dates import iso_time
from backstory_server.rows.sessions import SessionRow

if TYPE_CHECKING:
    from backstory.search.searcher import Hit


class Explanation(Struct, rename="camel"):
    signals: dict[str, float]
    """Their sum decides the order. Their names may change between versions."""
    read_as: dict[str, str]
    related: dict[str, list[str]]
    unknown: list[str]


class HitRow(SessionRow, omit_defaults=True):
    turn: str
    start: int
    end: int
    """`start` and `end` select the passage within its turn."""
    date: str
    snippet: str
    highlights: list[tuple[int, int]]
    """In code points of `snippet`."""
    relevance: float
    weak: bool
    explanation: Explanation | None = None


def hit_row(history: History, hit: "Hit", *, explain: bool = False) -> HitRow:
    from backstory.search.snippets import snippet

    passage = hit.passage
    assert passage.turn
    shown = snippet(passage.text, hit.terms)
    return HitRow.of(
        history,
        passage.session,
        turn=passage.turn.id,
        start=passage.start,
        end=passage.end,
        date=iso_time(passage.turn.time or passage.session.started),
        snippet=shown.text,
        highlights=shown.highlights,
        relevance=round(hit.relevance, 3),
        weak=hit.is_weak,
        explanation=_explanation(hit) if explain else None,
    )


def _explanation(hit: "Hit") -> Explanation:
    return Explanation(
        signals={name: round(value, 2) for name, value in hit.signals.items()},
        read_as={word.typed: word.read_as for word in hit.words if word.read_as},
        related={word.typed: list(word.related) for word in hit.words if word.related},
        unknown=[word.typed for word in hit.words if not word.terms],
    )
