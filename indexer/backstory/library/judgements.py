"""Whether a language model took one decision to undo another."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import astuple

from backstory.domain import Session
from backstory.domain.decisions import DecisionId
from backstory.library.changes import Input
from backstory.library.library import Library
from backstory.library.links import note_earlier_ends


class Judgement(Struct, frozen=True):
    earlier: DecisionId
    later: DecisionId
    undoes: bool
    model: str
    time: float


def judgements_of(library: Library, session: Session | None = None) -> list[Judgement]:
    """Those with an end in the session, or else all."""
    rows = library.database.execute(
        f"""SELECT earlier.id, earlier_turn, earlier_hash, later.id, later_turn, later_hash, undoes, model, time
        FROM judged_pairs
        JOIN sessions AS earlier ON earlier.key = earlier_session
        JOIN sessions AS later ON later.key = later_session
        {"WHERE earlier_session = ?1 OR later_session = ?1" if session else ""} ORDER BY 1, 2, 3, 4, 5, 6""",
        (session.key,) if session else (),
    )
    return [Judgement(DecisionId(*row[:3]), DecisionId(*row[3:6]), bool(row[6]), *row[7:]) for row in rows]


def merge_judgements(library: Library, judgements: Iterable[Judgement]) -> bool:
    """The later on a pair wins, and one is passed over unless both its sessions are here. Returns if any was new."""
    said, incoming = "time, undoes, model", "excluded.time, excluded.undoes, excluded.model"
    statement = f"""INSERT INTO judged_pairs SELECT earlier.key, ?2, ?3, later.key, ?5, ?6, ?7, ?8, ?9
        FROM sessions AS earlier, sessions AS later WHERE earlier.id = ?1 AND later.id = ?4
        ON CONFLICT DO UPDATE SET ({said}) = ({incoming}) WHERE ({incoming}) > ({said}) RETURNING earlier_session"""
    rows = ((*astuple(each.earlier), *astuple(each.later), each.undoes, each.model, each.time) for each in judgements)
    with library.writing():
        if changed := {key for row in rows for (key,) in library.database.execute(statement, row)}:
            library.changes.record(Input.LINKS, changed)
    return bool(changed)


def remove_judgements(library: Library, session: Session) -> None:
    """Call it within a write transaction."""
    if judgements_of(library, session):
        note_earlier_ends(library, session.key)
        library.changes.record(Input.LINKS, [session.key])
        library.database.execute("DELETE FROM judged_pairs WHERE ? IN (earlier_session, later_session)", (session.key,))
