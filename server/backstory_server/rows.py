"""The JSON shapes that the command line and LSP share. Fields may be added, but never changed or removed."""

import posixpath
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from msgspec import Struct

from backstory.diagnosis import AgentReport, diagnose
from backstory.handoff.summary import summary_of
from backstory.history import History
from backstory.library.reminders import latest_given
from backstory.library.salvage import set_aside_libraries
from backstory.model import Session
from backstory.sources import agent_name
from backstory.text import iso_time

if TYPE_CHECKING:
    from backstory.search.searcher import Hit


DEFAULT_LIMIT = 20
_LATEST_REMINDERS = 10
_SET_ASIDE = "A damaged library was salvaged, and is kept as {}. Delete it once you miss nothing."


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
            project=_project_name(history, session),
            turns=session.turn_count,
            **fields,
        )


class ListRow(SessionRow):
    summary: str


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


class ReminderRow(Struct, rename="camel"):
    """Something that the prompt hook added to the session `recipient`."""

    recipient: str
    session: str
    title: str
    turn: str
    label: str
    date: str


class Status(Struct, rename="camel"):
    sessions: int
    keywords: str
    vectors: str
    problems: list[str]
    agents: list[AgentReport]
    config_file: str
    data_folder: str
    saves_all_projects: bool
    stamp: int
    """Changes when the history does."""
    reminders: list[ReminderRow] = []
    progress: dict[str, Any] | None = None


def list_row(history: History, session: Session) -> ListRow:
    return ListRow.of(history, session, summary=summary_of(history.library, session).line(session.title))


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


def status_row(history: History, keywords: str, vectors: str, problems: Iterable[str]) -> Status:
    diagnosis, folders = diagnose(history), history.config.folders
    return Status(
        sessions=diagnosis.sessions,
        keywords=keywords,
        vectors=vectors,
        problems=[*problems, *diagnosis.problems, *(_SET_ASIDE.format(file) for file in set_aside_libraries(folders))],
        agents=diagnosis.agents,
        config_file=str(folders.config_file),
        data_folder=str(folders.data),
        saves_all_projects=history.config.settings.save_all_projects,
        stamp=history.library.database.stamp(),
        reminders=[
            ReminderRow(given.recipient, given.session, source.title, given.turn, given.label, iso_time(given.time))
            for given in latest_given(history.library, history.scope, _LATEST_REMINDERS)
            if (source := history.library.session(given.session))
        ],
    )


def _explanation(hit: "Hit") -> Explanation:
    return Explanation(
        signals={name: round(value, 2) for name, value in hit.signals.items()},
        read_as={word.typed: word.read_as for word in hit.words if word.read_as},
        related={word.typed: list(word.related) for word in hit.words if word.related},
        unknown=[word.typed for word in hit.words if not word.terms],
    )


def _project_name(history: History, session: Session) -> str:
    if len(history.scope.projects) == 1:
        return posixpath.basename(history.scope.projects[0].root)
    place = history.scope.after_moves(history.library.places.locate(session.directory))
    return posixpath.basename(place.repository or place.path) if session.directory else ""
