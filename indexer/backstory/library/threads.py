"""What was said and committed around a tool call."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import Commit, Hunk, Session, Turn
from backstory.library.library import Library, StoredTurn
from backstory.library.storage.rows import HAS_COMMITS, TURN_COLUMNS, turn_from
from backstory.projects.scope import Scope

_SAID = "kind NOT IN ('tool', 'compaction')"


class ThreadPosition(Struct, frozen=True):
    """A place in one thread of a session."""

    session_key: int
    subagent: str
    position: int
    rewound: bool
    """Whether the place is on an abandoned branch. If not, such branches are passed over."""


def points_of(library: Library, turn_key: int) -> tuple[ThreadPosition, ThreadPosition]:
    """Where a turn stands in its own thread, and where the main thread was at the time."""
    query = "SELECT session, subagent, position, rewound, time FROM turns WHERE key = ?"
    session, subagent, position, rewound, time = library.database.execute(query, (turn_key,)).fetchone()
    own = ThreadPosition(session, subagent, position, bool(rewound))
    if not subagent:
        return own, own
    row = library.database.execute(
        """SELECT position, rewound FROM turns WHERE session = :session AND subagent = ''
        AND (time <= :time OR time IS NULL OR :time IS NULL) ORDER BY position DESC LIMIT 1""",
        {"session": session, "time": time},
    ).fetchone()
    position, rewound = row or (0, False)
    return own, ThreadPosition(session, "", position, bool(rewound))


def turns_before(library: Library, point: ThreadPosition, count: int) -> list[Turn]:
    """Latest first."""
    return _turns(library, point, "position < ? ORDER BY position DESC", count)


def said_after(library: Library, point: ThreadPosition, count: int) -> list[Turn]:
    return _turns(library, point, f"position > ? AND {_SAID} ORDER BY position", count)


def turns_after(library: Library, session: Session, turn: Turn, count: int) -> list[Turn]:
    """In its own thread."""
    position = library.database.value("SELECT position FROM turns WHERE session = ? AND id = ?", session.key, turn.id)
    point = ThreadPosition(session.key, turn.subagent, position or 0, turn.rewound)
    return _turns(library, point, "position > ? ORDER BY position", count)


def changes_of(library: Library, session: Session, turn: Turn, touch: int) -> tuple[Hunk, ...]:
    """The hunks of one of the turn's touches, given by its number."""
    query = "SELECT hunks FROM touches JOIN turns ON turns.key = turn WHERE session = ? AND id = ? AND number = ?"
    encoded = library.database.value(query, session.key, turn.id, touch)
    return msgspec.json.decode(encoded or b"[]", type=tuple[Hunk, ...])


def prompts_before(library: Library, point: ThreadPosition, count: int) -> list[tuple[ThreadPosition, Turn]]:
    """What the user said and the plans that were made up to the point, latest first."""
    condition = f"position <= ? AND (role = 'user' OR kind = 'plan') AND {_SAID} ORDER BY position DESC"
    return _placed_turns(library, point, condition, count)


def next_commit(library: Library, point: ThreadPosition) -> Commit | None:
    condition = f"position >= ? AND {HAS_COMMITS} ORDER BY position"
    return next((turn.call.commits[0] for turn in _turns(library, point, condition, 1) if turn.call), None)


def commits_of(library: Library, session: Session) -> list[Commit]:
    query = f"SELECT {TURN_COLUMNS} FROM turns WHERE session = ? AND NOT inherited AND {HAS_COMMITS} ORDER BY time"
    turns = map(turn_from, library.database.execute(query, (session.key,)))
    return [commit for turn in turns if turn.call for commit in turn.call.commits]


def turns_between(library: Library, scope: Scope, start: float, end: float) -> list[StoredTurn]:
    """Of all the scope's sessions, oldest first."""
    condition, parameters = library.places.membership(scope)
    rows = library.database.execute(
        f"""SELECT key, session, {TURN_COLUMNS} FROM turns
        WHERE session IN (SELECT key FROM sessions WHERE started <= ? AND updated >= ? AND {condition})
            AND time BETWEEN ? AND ? AND NOT inherited ORDER BY time, position""",
        (end, start, *parameters, start, end),
    )
    return [StoredTurn(row[0], row[1], turn_from(row[2:]), inherited=False) for row in rows]


def _turns(library: Library, point: ThreadPosition, condition: str, count: int) -> list[Turn]:
    return [turn for _, turn in _placed_turns(library, point, condition, count)]


def _placed_turns(
    library: Library, point: ThreadPosition, condition: str, count: int
) -> list[tuple[ThreadPosition, Turn]]:
    rows = library.database.execute(
        f"SELECT position, {TURN_COLUMNS} FROM turns WHERE session = ? AND subagent = ? AND rewound <= ?"
        f" AND {condition} LIMIT ?",
        (point.session_key, point.subagent, point.rewound, point.position, count),
    )
    return [
        (ThreadPosition(point.session_key, point.subagent, row[0], point.rewound), turn_from(row[1:])) for row in rows
    ]


def turns_to_read(library: Library, session: Session) -> list[Turn]:
    """As `Library.turns`, with their hunks."""
    with library.reading():
        turns = {turn.id: turn for turn in turns_with_hunks(library, session).values()}
        return [turns[id] for id in library.turn_ids(session)]


def turns_with_hunks(library: Library, session: Session, since: int = 0) -> dict[int, Turn]:
    """By key, those that changed after the stamp, inherited ones included."""
    query = "SELECT turn, number, hunks FROM touches JOIN turns ON turns.key = turn WHERE session = ? AND stamp > ?"
    hunks = {
        (turn, number): msgspec.json.decode(encoded, type=tuple[Hunk, ...])
        for turn, number, encoded in library.database.execute(query, (session.key, since))
    }
    turns = {}
    for stored in library.turns_changed(session.key, since):
        turn = turns[stored.key] = stored.turn
        if turn.call:
            touches = (replace(t, hunks=hunks.get((stored.key, n), ())) for n, t in enumerate(turn.call.touches))
            turns[stored.key] = replace(turn, call=replace(turn.call, touches=tuple(touches)))
    return turns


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


def position_before(library: Library, session: Session, position: int, count: int) -> int:
    """That of the turn `count` places earlier in `main_thread`, in which rewound turns leave gaps, or else 0."""
    row = library.database.execute(
        "SELECT position FROM turns WHERE session = ? AND subagent = '' AND position < ?"
        " AND NOT inherited AND NOT rewound ORDER BY position DESC LIMIT 1 OFFSET ?",
        (session.key, position, count - 1),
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
