"""Turns as they were saved, hunks and all. Features read less; exporting and redacting need everything."""

import msgspec
from msgspec.structs import replace

from backstory.library.library import Library
from backstory.model import Hunk, Session, Turn


def whole_turns(library: Library, session: Session) -> dict[int, Turn]:
    """By key, inherited turns included."""
    query = "SELECT turn, number, hunks FROM touches JOIN turns ON turns.key = turn WHERE session = ?"
    hunks = {
        (turn, number): msgspec.json.decode(encoded, type=tuple[Hunk, ...])
        for turn, number, encoded in library.database.execute(query, (session.key,))
    }
    turns = {}
    for stored in library.turns_changed(session.key, since=0):
        turn = turns[stored.key] = stored.turn
        if turn.call:
            touches = (replace(t, hunks=hunks.get((stored.key, n), ())) for n, t in enumerate(turn.call.touches))
            turns[stored.key] = replace(turn, call=replace(turn.call, touches=tuple(touches)))
    return turns
