"""The sessions behind a file or a line."""

from typing import Any, Self

from msgspec import Struct

from backstory.domain import Session
from backstory.history import History
from backstory.provenance.why import CreditedLines, InferredLines, LineStory, SessionTouch, Suspect
from backstory.sources import agent_name
from backstory.text.dates import age, iso_time
from backstory_server.rows.sessions import SessionRow

_INFERRED_CONFIDENCE = 0.3
"""Below that of any edit that was found."""


class VisitRow(SessionRow):
    turn: str
    action: str
    date: str
    request: str

    @classmethod
    def at(cls, history: History, visit: SessionTouch, action: str, request: str | None = None, **fields: Any) -> Self:
        request = history.provenance.request(visit.touch.turn_key) if request is None else request
        turn, date = visit.touch.turn_id, iso_time(visit.touch.time)
        return cls.of(history, visit.session, turn=turn, action=action, date=date, request=request, **fields)


class StoryRow(VisitRow):
    confidence: float
    agreed: str
    explanation: str
    commit: str | None
    earlier: list[VisitRow]
    moved_from: "RelocationRow | None" = None
    inferred: bool = False
    commit_subject: str = ""


class RelocationRow(VisitRow):
    path: str


class LinesRow(Struct, rename="camel"):
    start_line: int
    end_line: int
    """From 0, and inclusive."""
    session: str
    turn: str
    confidence: float
    title: str
    title_is_distilled: bool
    agent: str
    agent_name: str
    date: str
    age: str
    inferred: bool = False


def file_row(history: History, visit: SessionTouch) -> VisitRow:
    return VisitRow.at(history, visit, visit.action)


def story_row(history: History, story: LineStory) -> StoryRow:
    reason, moved = story.reason, story.moved_from
    return StoryRow.at(
        history,
        story.author,
        "wrote",
        reason.request,
        confidence=story.confidence,
        agreed=reason.agreed,
        explanation=reason.explanation,
        commit=reason.commit.hash if reason.commit else None,
        earlier=[file_row(history, visit) for visit in story.earlier],
        moved_from=moved and RelocationRow.at(history, moved.author, "wrote", moved.reason.request, path=moved.path),
        commit_subject=reason.commit.subject if reason.commit else "",
    )


def inferred_row(history: History, lines: InferredLines, suspect: Suspect) -> StoryRow:
    contribution = suspect.contribution
    return StoryRow.of(
        history,
        suspect.session,
        turn=contribution.turn_id,
        action="led to its commit",
        date=iso_time(contribution.time),
        request=history.provenance.request(contribution.turn_key),
        confidence=_INFERRED_CONFIDENCE,
        agreed="",
        explanation="",
        commit=lines.commit.short_hash,
        earlier=[],
        inferred=True,
        commit_subject=lines.commit.subject,
    )


def lines_rows(credited: list[CreditedLines], inferred: list[InferredLines]) -> list[LinesRow]:
    """In order. Lines whose commit has no session get none."""
    rows = [
        _lines_row(each, each.author.session, each.author.touch.turn_id, each.author.touch.time, each.confidence)
        for each in credited
    ]
    rows += (
        _lines_row(each, first.session, first.contribution.turn_id, first.contribution.time, _INFERRED_CONFIDENCE)
        for each in inferred
        for first in each.suspects[:1]
    )
    return sorted(rows, key=lambda row: row.start_line)


def _lines_row(
    lines: CreditedLines | InferredLines, session: Session, turn: str, time: float, confidence: float
) -> LinesRow:
    return LinesRow(
        start_line=lines.first,
        end_line=lines.last,
        session=session.id,
        turn=turn,
        confidence=confidence,
        title=session.distilled_title or session.title,
        title_is_distilled=bool(session.distilled_title),
        agent=session.agent,
        agent_name=agent_name(session.agent),
        date=iso_time(time),
        age=age(time),
        inferred=isinstance(lines, InferredLines),
    )
