"""A session, which most other rows extend."""

from typing import Any, Self

from msgspec import Struct

from backstory.domain import Session
from backstory.history import History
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

    @classmethod
    def of(cls, history: History, session: Session, /, **fields: Any) -> Self:
        """`fields` are those that a subclass adds."""
        return cls(
            session=session.id,
            agent=session.agent,
            agent_name=agent_name(session.agent),
            title=session.title,
            started=iso_time(session.started),
            updated=iso_time(session.updated),
            branch=session.branch,
            project=history.library.project_name(session, history.scope),
            turns=session.turn_count,
            **fields,
        )


class ListRow(SessionRow):
    summary: str


def list_row(history: History, session: Session) -> ListRow:
    return ListRow.of(history, session, summary=summary_of(history.library, session).line(session.title))
