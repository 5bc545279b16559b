"""A cache of the links between decisions."""

from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from backstory.domain import Session
from backstory.domain.decisions import DecisionId, Mark
from backstory.library.changes import Input
from backstory.library.library import Library

_WITH_AN_END_IN = "FROM decision_links WHERE earlier_session = :key OR later_session = :key"
_ENDS = "earlier_session, earlier_turn, earlier_hash, later_session, later_turn, later_hash"


class Relation(StrEnum):
    RESTATES = "restates"
    """The later statement stands for both."""
    ECHOES = "echoes"
    """The earlier one does, since it is the better statement."""
    REVERSES = "reverses"


class Link(Struct, frozen=True):
    earlier: DecisionId
    later: DecisionId
    relation: Relation
    is_judged: bool = False
    """A language model said so."""


def reversals_of(library: Library, session: Session | None = None) -> list[Link]:
    """Of the session's decisions, or else of all. A dismissed decision reverses nothing."""
    condition = f"relation = '{Relation.REVERSES}' AND coalesce(mark, '') != '{Mark.DISMISSED}'"
    if session is None:
        return _links(library, condition)
    return _links(library, f"{condition} AND earlier_session = ?", session.key)


def stand_ins_for(library: Library, session: Session) -> list[Link]:
    """The links by which another statement stands for one of the session's."""
    return [
        *_links(library, f"relation = '{Relation.RESTATES}' AND earlier_session = ?", session.key),
        *_links(library, f"relation = '{Relation.ECHOES}' AND later_session = ?", session.key),
    ]


def _links(library: Library, condition: str, *parameters: int) -> list[Link]:
    """Whether one decision undoes another is left to a language model wherever it was asked."""
    rows = library.database.execute(
        f"""SELECT earlier.id, earlier_turn, earlier_hash, later.id, later_turn, later_hash, relation, is_judged
        FROM (
            SELECT {_ENDS}, relation, 0 AS is_judged FROM decision_links LEFT JOIN judged_pairs USING ({_ENDS})
            WHERE undoes IS NULL OR (NOT undoes AND relation != '{Relation.REVERSES}')
            UNION ALL SELECT {_ENDS}, '{Relation.REVERSES}', 1 FROM judged_pairs WHERE undoes
        )
        JOIN sessions AS earlier ON earlier.key = earlier_session
        JOIN sessions AS later ON later.key = later_session
        LEFT JOIN decision_marks ON (session, turn, quote_hash) = (later_session, later_turn, later_hash)
        WHERE {condition} ORDER BY is_judged, later.updated""",
        parameters,
    )
    return [Link(DecisionId(*row[:3]), DecisionId(*row[3:6]), Relation(row[6]), bool(row[7])) for row in rows]


def replace_links(library: Library, session: Session, links: Iterable[Link]) -> None:
    """Replaces all that have an end in the session."""
    database = library.database
    with database.writing():
        before = set(database.execute(f"SELECT * {_WITH_AN_END_IN}", {"key": session.key}))
        database.execute(f"DELETE {_WITH_AN_END_IN}", {"key": session.key})
        database.executemany(
            "INSERT OR REPLACE INTO decision_links SELECT earlier.key, ?, ?, later.key, ?, ?, ?"
            " FROM sessions AS earlier, sessions AS later WHERE earlier.id = ? AND later.id = ?",
            [
                (old.turn, old.quote_hash, new.turn, new.quote_hash, link.relation.value, old.session, new.session)
                for link in links
                for old, new in [(link.earlier, link.later)]
            ],
        )
        after = set(database.execute(f"SELECT * {_WITH_AN_END_IN}", {"key": session.key}))
        if changed := {earlier_session for earlier_session, *_ in before ^ after}:
            library.changes.record(Input.LINKS, changed)


def note_earlier_ends(library: Library, key: int) -> None:
    """Call it when the session's decisions change in a way that bears on those which they restate or reverse."""
    query = """SELECT earlier_session FROM decision_links WHERE later_session = ?1
        UNION SELECT earlier_session FROM judged_pairs WHERE later_session = ?1"""
    library.changes.record(Input.LINKS, [earlier for (earlier,) in library.database.execute(query, (key,))])
