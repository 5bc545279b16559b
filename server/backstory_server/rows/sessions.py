"""A session, which most other rows extend."""

import math
from typing import Any, Self

from msgspec import Struct

from backstory.domain import Session
from backstory.history import History
from backstory.library.distilled import MOST_TOPICS
from backstory.sources import agent_name
from backstory.summaries.summary import summary_of
from backstory.text.dates import iso_time


class SessionRow(Struct, rename="camel"):
    session: str
    agent: str
    agent_name: str
    title: str
    started: str
    updated: str
    branch: str
    project: str
    turns: int
    title_is_distilled: bool
    recorded_title: str
    distilled_by: str

    @classmethod
    def of(cls, history: History, session: Session, /, **fields: Any) -> Self:
        """`fields` are those that a subclass adds."""
        return cls(
            session=session.id,
            agent=session.agent,
            agent_name=agent_name(session.agent),
            title=session.distilled_title or session.title,
            started=iso_time(session.started),
            updated=iso_time(session.updated),
            branch=session.branch,
            project=history.library.project_name(session, history.scope),
            turns=session.turn_count,
            title_is_distilled=bool(session.distilled_title),
            recorded_title=session.title,
            distilled_by=session.distilled.model if session.distilled else "",
            **fields,
        )


class ListRow(SessionRow):
    summary: str
    summary_is_distilled: bool
    recorded_summary: str
    topics: tuple[str, ...]
    active: list[str]
    """When it was last active on each day, latest first."""


def list_row(history: History, session: Session, since: float | None = None, before: float | None = None) -> ListRow:
    days = history.library.active_days(session)
    recorded, distilled = summary_of(history.library, session).line(session.title), session.distilled
    summary = distilled.summary if distilled else ""
    return ListRow.of(
        history,
        session,
        summary=summary or recorded,
        summary_is_distilled=bool(summary),
        recorded_summary=recorded,
        topics=distilled.topics[:MOST_TOPICS] if distilled else (),
        active=list(map(iso_time, [time for time in days if (since or 0) <= time < (before or math.inf)] or days[:1])),
    )
