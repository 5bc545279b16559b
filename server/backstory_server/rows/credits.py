"""The sessions behind a file or a line."""

from typing import Any, Self

from msgspec import Struct

from backstory.history import History
from backstory.provenance.why import CreditedLines, LineStory, SessionTouch
from backstory.sources import agent_name
from backstory.text.dates import age, iso_time
from backstory_server.rows.sessions import SessionRow


class VisitRow(SessionRow):
    turn: str
    action: str
    date: str
    request: str

    @classmethod
    def at(cls, history: History, visit: SessionTouch, action: str, request: str | None = None, **fields: Any) -> Self:
        request = history.provenance.request(visit) if request is None else request
        turn, date = visit.touch.turn_id, iso_time(visit.touch.time)
        return cls.of(history, visit.session, turn=turn, action=action, date=date, request=request, **fields)


class StoryRow(VisitRow):
    confidence: float
    agreed: str
    explanation: str
    commit: str | None
    earlier: list[VisitRow]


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


def file_row(history: History, visit: SessionTouch) -> VisitRow:
    return VisitRow.at(history, visit, visit.action)


def story_row(history: History, story: LineStory) -> StoryRow:
    reason = story.reason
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
    )


def lines_row(lines: CreditedLines) -> LinesRow:
    session, touch = lines.author.session, lines.author.touch
    return LinesRow(
        start_line=lines.first,
        end_line=lines.last,
        session=session.id,
        turn=touch.turn_id,
        confidence=lines.confidence,
        title=session.distilled_title or session.title,
        title_is_distilled=bool(session.distilled_title),
        agent=session.agent,
        agent_name=agent_name(session.agent),
        date=iso_time(touch.time),
        age=age(touch.time),
    )
