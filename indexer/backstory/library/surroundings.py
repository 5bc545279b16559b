"""What was said and committed around a tool call."""

from msgspec import Struct

from backstory.library.library import Library
from backstory.library.rows import TURN_COLUMNS, turn_from
from backstory.model import Commit, Turn

_SAID = "kind NOT IN ('tool', 'compaction')"


class Point(Struct, frozen=True):
    """A place in one thread of a session."""

    session_key: int
    subagent: str
    position: int
    rewound: bool
    """Whether the place is on an abandoned branch. If not, such branches are passed over."""


def points_of(library: Library, turn_key: int) -> tuple[Point, Point]:
    """Where a turn stands in its own thread, and where the main thread was at the time."""
    query = "SELECT session, subagent, position, rewound, time FROM turns WHERE key = ?"
    session, subagent, position, rewound, time = library.database.execute(query, (turn_key,)).fetchone()
    own = Point(session, subagent, position, bool(rewound))
    if not subagent:
        return own, own
    row = library.database.execute(
        """SELECT position, rewound FROM turns WHERE session = :session AND subagent = ''
        AND (time <= :time OR time IS NULL OR :time IS NULL) ORDER BY position DESC LIMIT 1""",
        {"session": session, "time": time},
    ).fetchone()
    position, rewound = row or (0, False)
    return own, Point(session, "", position, bool(rewound))


def turns_before(library: Library, point: Point, count: int) -> list[Turn]:
    """Latest first."""
    return _turns(library, point, "position < ? ORDER BY position DESC", count)


def said_after(library: Library, point: Point, count: int) -> list[Turn]:
    return _turns(library, point, f"position > ? AND {_SAID} ORDER BY position", count)


def prompts_before(library: Library, point: Point, count: int) -> list[tuple[Point, Turn]]:
    """What the user said and the plans that were made up to the point, latest first."""
    condition = f"position <= ? AND (role = 'user' OR kind = 'plan') AND {_SAID} ORDER BY position DESC"
    return _placed_turns(library, point, condition, count)


def next_commit(library: Library, point: Point) -> Commit | None:
    condition = """position >= ? AND instr(detail, CAST('"commits":[' AS BLOB)) ORDER BY position"""
    return next((turn.call.commits[0] for turn in _turns(library, point, condition, 1) if turn.call), None)


def _turns(library: Library, point: Point, condition: str, count: int) -> list[Turn]:
    return [turn for _, turn in _placed_turns(library, point, condition, count)]


def _placed_turns(library: Library, point: Point, condition: str, count: int) -> list[tuple[Point, Turn]]:
    rows = library.database.execute(
        f"SELECT position, {TURN_COLUMNS} FROM turns WHERE session = ? AND subagent = ? AND rewound <= ?"
        f" AND {condition} LIMIT ?",
        (point.session_key, point.subagent, point.rewound, point.position, count),
    )
    return [(Point(point.session_key, point.subagent, row[0], point.rewound), turn_from(row[1:])) for row in rows]
