"""Fetch the text of passages. Ranking works on numbers, and only the winners come through here."""

from collections.abc import Sequence

from msgspec import Struct

from backstory.domain import Session, Turn
from backstory.library.library import Library
from backstory.search.index.passages import Field, searchable_text, topics_text
from backstory.search.index.snapshots import Snapshot


class Passage(Struct, frozen=True):
    session: Session
    turn: Turn | None
    """None for a session's title or topic."""
    field: Field
    start: int
    end: int
    text: str


def load_passages(library: Library, snapshot: Snapshot, numbers: Sequence[int]) -> dict[int, Passage]:
    """In the given order. Passages that have left the library since the snapshot are left out."""
    turn_keys, session_keys = snapshot.turn[numbers].tolist(), snapshot.session[numbers].tolist()
    sessions = library.sessions_by_key(set(session_keys))
    turns = {stored.key: stored.turn for stored in library.turns_by_key(set(turn_keys))}
    found = {}
    for number, turn_key, session_key in zip(numbers, turn_keys, session_keys, strict=True):
        session, turn = sessions.get(session_key), turns.get(turn_key)
        if session and (turn or turn_key < 0):
            start, end = snapshot.span(number)
            field = Field(snapshot.field[number])
            text = searchable_text(turn) if turn else topics_text(session) if field is Field.TOPIC else session.title
            found[number] = Passage(session, turn, field, start, end, text[start:end])
    return found
