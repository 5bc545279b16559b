"""A whole session for a client that shows it itself, and the way from one of its edits to the code."""

from pathlib import Path

from msgspec import Struct

from backstory.errors import BadRequestError
from backstory.provenance.whereabouts import whereabouts_of
from backstory.system import on_disk
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.lsp.links import saved_turn
from backstory_server.rows.readings import ReadingRow, reading_row


class ReadingParams(Struct):
    session: str
    turn: str | None = None
    since: int = 0


class EditParams(Struct):
    session: str
    turn: str
    touch: int = 0


class Code(Struct):
    uri: str
    line: int | None


def reading(context: Context, params: ReadingParams) -> ReadingRow | None:
    """None for a session that is forgotten, excluded or unknown."""
    history, library = context.history, context.history.library
    found = library.find_turn(params.session, params.turn) if params.turn else None
    session = found[0] if found else library.session(params.session)
    if session is None or library.is_excluded(session, history.scope):
        return None
    since = params.since if session.id == params.session else 0
    return reading_row(history, session, since, library.place_of(*found) if found else None)


def code(context: Context, params: EditParams) -> Code:
    session, turn = saved_turn(context.history, params.session, params.turn)
    touches = turn.call.touches if turn.call else ()
    if not 0 <= params.touch < len(touches):
        raise BadRequestError(f"Turn {turn.id} has no such edit.")
    found = whereabouts_of(context.history.provenance, session, turn, touches[params.touch].path)
    return Code(Path(on_disk(found.path)).as_uri(), found.line)


FEATURE = Feature(
    methods=(Route("backstory/reading", reading, ReadingParams), Route("backstory/code", code, EditParams))
)
