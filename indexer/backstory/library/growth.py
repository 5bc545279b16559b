"""For work on a session that goes on from where it stopped, as the session grows."""

from collections.abc import Collection
from typing import TypeVar

import msgspec

from backstory.library.library import Library
from backstory.library.rows import LISTED, TURN_COLUMNS, listed, turn_from
from backstory.model import Session, Turn

Derived = TypeVar("Derived")


def last_derived(
    library: Library, keys: Collection[int], name: str, version: int, shape: type[Derived]
) -> dict[int, tuple[int, Derived]]:
    """By session key, what `Library.derived` last stored, with the stamp that the session had then."""
    query = f"SELECT session, stamp, body FROM derived WHERE name = ? AND version = ? AND session IN {LISTED}"
    decode = msgspec.json.Decoder(shape).decode
    rows = library.database.execute(query, (name, version, listed(keys)))
    return {key: (stamp, decode(body)) for key, stamp, body in rows}


def derived_stamps(library: Library, name: str, version: int) -> dict[int, int]:
    """By session key, the stamp that the session had when `Library.derived` last stored something."""
    query = "SELECT session, stamp FROM derived WHERE name = ? AND version = ?"
    return dict(library.database.execute(query, (name, version)))


def first_change(library: Library, session: Session, since: int) -> int:
    """The position before which the main thread is as it was at the stamp `since`."""
    row = library.database.execute(
        """SELECT CASE WHEN reset_stamp > :since THEN 0 ELSE (
            SELECT coalesce(min(position) FILTER (WHERE turns.stamp > :since), max(position) + 1, 0)
            FROM turns WHERE session = :key AND subagent = ''
        ) END FROM sessions WHERE key = :key""",
        {"since": since, "key": session.key},
    ).fetchone()
    return int(row[0]) if row else 0


def main_thread(library: Library, session: Session, first: int) -> dict[int, Turn]:
    """By position from `first` on, the session's own turns that were not rewound."""
    rows = library.database.execute(
        f"SELECT position, {TURN_COLUMNS} FROM turns WHERE session = ? AND subagent = '' AND position >= ?"
        " AND NOT inherited AND NOT rewound ORDER BY position",
        (session.key, first),
    )
    return {row[0]: turn_from(row[1:]) for row in rows}
