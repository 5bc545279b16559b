"""A time in the future comes from a wrong clock, and would keep its session the latest. It is set aside."""

import time

from backstory.library.library import Library
from backstory.library.storage.database import Database

_TOLERANCE_SECONDS = 600


def is_future(moment: float) -> bool:
    return moment > _horizon()


def misdated_sessions(library: Library) -> list[str]:
    """The ids of those for which `settle_times` has work: a clock has been put right, or their time has come."""
    query = "SELECT id FROM sessions WHERE updated > ?1 OR key IN (SELECT session FROM turns WHERE future_time <= ?1)"
    return [id for (id,) in library.database.execute(query, (_horizon(),))]


def settle_times(database: Database, key: int, stamp: int) -> bool:
    """A turn in the future takes the time of the last before it that is not, or none. Returns whether any changed.

    It gets its own back when that has come, since the wrong clock may be the one that judged it.
    """
    parameters = {"key": key, "stamp": stamp, "horizon": _horizon()}
    restored = database.execute(
        "UPDATE turns INDEXED BY turns_in_the_future SET time = future_time, future_time = NULL, stamp = :stamp"
        " WHERE future_time <= :horizon AND session = :key",
        parameters,
    )
    set_aside = database.execute(
        """UPDATE turns SET future_time = time, stamp = :stamp, time = (
            SELECT max(time) FROM turns AS earlier WHERE earlier.session = :key AND earlier.subagent = turns.subagent
                AND earlier.position < turns.position AND earlier.time <= :horizon
        ) WHERE session = :key AND time > :horizon""",
        parameters,
    )
    return restored.rowcount + set_aside.rowcount > 0


def _horizon() -> float:
    return time.time() + _TOLERANCE_SECONDS
