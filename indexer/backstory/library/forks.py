"""A fork, resume or import copies turns into a new session. Each is shown and searched once, where it is owned."""

from collections import Counter

from backstory.domain import RETIRED, Session, Turn
from backstory.library.storage.database import Database
from backstory.library.storage.rows import IS_IMPORTED, LISTED, TURN_COLUMNS, listed, turn_from

_KIN = """
    SELECT DISTINCT theirs.session
    FROM turns AS ours INDEXED BY prompts_in_order
    JOIN turns AS theirs INDEXED BY prompts_by_id ON theirs.id = ours.id AND theirs.session != ours.session
    JOIN sessions AS one ON one.key = ours.session
    JOIN sessions AS other ON other.key = theirs.session
    WHERE ours.session = :key AND ours.role = 'user' AND theirs.role = 'user' AND theirs.text = ours.text
        AND (coalesce(theirs.future_time, theirs.time) = coalesce(ours.future_time, ours.time)
            OR one.forked_from = other.id OR other.forked_from = one.id)
    UNION
    SELECT other.key FROM sessions AS one JOIN sessions AS other
        ON other.id = one.forked_from OR other.forked_from = one.id
    WHERE one.key = :key AND other.agent != one.agent
"""


def family_of(database: Database, key: int) -> set[int]:
    """The session, and all that share a prompt or an import with it or with one another."""
    family, pending = {key}, [key]
    while pending:
        kin = {other for (other,) in database.execute(_KIN, {"key": pending.pop()})} - family
        family |= kin
        pending += kin
    return family


def settle_ownership(database: Database, key: int, stamp: int) -> set[int]:
    """Returns the sessions that gained or lost a turn. The result does not depend on the order of saving."""
    family = family_of(database, key)
    return assign_owners(database, family, stamp) if len(family) > 1 else set()


def assign_owners(database: Database, family: set[int], stamp: int) -> set[int]:
    # The start of the text tells a copy from a turn that merely has the same id, and lets a streamed reply grow.
    columns = f"key, id || substr(text, 1, 80), time, inherited, {IS_IMPORTED}"
    query = f"SELECT {columns} FROM turns WHERE session = ? AND subagent != ?"
    turns = {member: database.execute(query, (member, RETIRED)).fetchall() for member in family}
    copies = Counter(id for rows in turns.values() for _, id, *_ in rows)
    facts = database.execute(f"SELECT key, id, forked_from FROM sessions WHERE key IN {LISTED}", (listed(family),))
    members = facts.fetchall()
    parents = {id: parent for _, id, parent in members}

    def seniority(member: tuple[int, str, str | None]) -> tuple[int, float, int, str]:
        # Copies keep their times, so without a pointer the original is the one that went its own way first.
        key, id, _ = member
        own_times = (time or 0 for _, turn, time, *_ in turns[key] if copies[turn] == 1)
        return _generation(id, parents), min(own_times, default=0), len(turns[key]), id

    owned: set[str] = set()
    changed = set()
    for member, _, parent in sorted(members, key=seniority):
        flips = [
            (not inherited, stamp, row)
            for row, id, _, inherited, is_imported in turns[member]
            if inherited != (id in owned or (bool(is_imported) and parent in parents))
        ]
        database.executemany("UPDATE turns SET inherited = ?, stamp = ? WHERE key = ?", flips)
        owned.update(id for _, id, *_ in turns[member])
        if flips:
            changed.add(member)
    return changed


def imported_copies(database: Database, original: Session) -> list[Turn]:
    """The turns that other agents made of the session's. Their ids are their own."""
    importers = "SELECT key FROM sessions WHERE forked_from = ? AND agent != ?"
    query = f"SELECT {TURN_COLUMNS} FROM turns WHERE session IN ({importers}) AND {IS_IMPORTED}"
    return [turn_from(row) for row in database.execute(query, (original.id, original.agent))]


def _generation(id: str, parents: dict[str, str | None]) -> int:
    ancestors = [id]
    while (parent := parents[ancestors[-1]]) in parents and parent and parent not in ancestors:
        ancestors.append(parent)
    return len(ancestors)
