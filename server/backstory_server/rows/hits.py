"""A search result."""

from typing import TYPE_CHECKING

from msgspec import Struct

from backstory.history import History
from backstory.text.dates import iso_time
from backstory_server.rows.sessions import SessionRow

if TYPE_CHECKING:
    from backstory.fixes.fix import Fix
    from backstory.search.searcher import Hit


class Explanation(Struct, rename="camel"):
    signals: dict[str, float]
    """Their sum decides the order. Their names may change between versions."""
    read_as: dict[str, str]
    related: dict[str, list[str]]
    unknown: list[str]


class FixRow(Struct, rename="camel"):
    command: str
    exit_status: int | None
    error: str
    diagnosis: str | None
    edited: list[str]
    steps: list[str]
    passed: str | None
    """The command that then passed, or null if it was never seen to."""
    turn: str
    """Where to begin reading."""
    summary: list[tuple[str, str]]
    """All of that for display, as labels with short texts."""


class InvocationRow(Struct):
    command: str
    uses: int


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
    fix: FixRow | None = None
    invocation: InvocationRow | None = None


def hit_row(history: History, hit: "Hit", *, explain: bool = False) -> HitRow:
    from backstory.fixes.fix import fix_of_passage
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
        fix=_fix_row(fix) if (fix := fix_of_passage(history.library, passage)) else None,
        invocation=InvocationRow(passage.turn.run.command, hit.uses) if hit.uses and passage.turn.run else None,
    )


def _fix_row(fix: "Fix") -> FixRow:
    assert fix.failure.run
    return FixRow(
        command=fix.failure.run.command,
        exit_status=fix.failure.run.status,
        error=fix.failure.error,
        diagnosis=fix.diagnosis.text if fix.diagnosis else None,
        edited=fix.files,
        steps=[step.run.command for step in fix.steps if step.run],
        passed=fix.passed.run.command if fix.passed and fix.passed.run else None,
        turn=fix.opening.id,
        summary=list(fix.labelled()),
    )


def _explanation(hit: "Hit") -> Explanation:
    return Explanation(
        signals={name: round(value, 2) for name, value in hit.signals.items()},
        read_as={word.typed: word.read_as for word in hit.words if word.read_as},
        related={word.typed: list(word.related) for word in hit.words if word.related},
        unknown=[word.typed for word in hit.words if not word.terms],
    )
