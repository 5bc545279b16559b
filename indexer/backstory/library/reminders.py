"""The record of what the prompt hook has added to agents' contexts."""

from collections.abc import Iterable

from msgspec import Struct

from backstory.library.library import Library
from backstory.projects.scope import Scope


class Given(Struct, frozen=True):
    recipient: str
    session: str
    turn: str
    quote_hash: str
    label: str
    time: float


_SELECT = "SELECT recipient, sessions.id, turn, quote_hash, label, time FROM reminders JOIN sessions ON key = session"


def given_to(library: Library, recipient: str) -> list[Given]:
    return [Given(*row) for row in library.database.execute(f"{_SELECT} WHERE recipient = ?", (recipient,))]


def latest_given(library: Library, scope: Scope, limit: int) -> list[Given]:
    condition, parameters = library.places.membership(scope)
    rows = library.database.execute(f"{_SELECT} WHERE {condition} ORDER BY time DESC LIMIT ?", (*parameters, limit))
    return [Given(*row) for row in rows]


def record_given(library: Library, reminders: Iterable[Given]) -> None:
    with library.database.writing():
        library.database.executemany(
            "INSERT INTO reminders SELECT ?, key, ?, ?, ?, ? FROM sessions WHERE id = ?",
            [(r.recipient, r.turn, r.quote_hash, r.label, r.time, r.session) for r in reminders],
        )
