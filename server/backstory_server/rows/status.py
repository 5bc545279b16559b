"""The state of the history and its indexes."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from backstory.history import History
from backstory.library.distilled import DistilCounts
from backstory.library.reminders import latest_given
from backstory.library.spending import spent_today
from backstory.status.diagnosis import AgentReport, diagnose
from backstory.text.dates import iso_time
from backstory.text.titles import shown_title

_LATEST_REMINDERS = 10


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
    distilled: DistilCounts = DistilCounts()
    background_tokens_today: int = 0


def status_row(history: History, keywords: str, vectors: str, problems: Iterable[str]) -> Status:
    diagnosis, folders = diagnose(history), history.config.folders
    return Status(
        sessions=diagnosis.sessions,
        keywords=keywords,
        vectors=vectors,
        problems=[*problems, *diagnosis.problems],
        agents=diagnosis.agents,
        config_file=str(folders.config_file),
        data_folder=str(folders.data),
        saves_all_projects=history.config.settings.save_all_projects,
        stamp=history.library.changes.stamp(),
        distilled=diagnosis.distilled,
        background_tokens_today=spent_today(history.library),
        reminders=[
            ReminderRow(
                given.recipient, given.session, shown_title(source), given.turn, given.label, iso_time(given.time)
            )
            for given in latest_given(history.library, history.scope, _LATEST_REMINDERS)
            if (source := history.library.session(given.session))
        ],
    )
