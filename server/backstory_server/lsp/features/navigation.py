"""Find or open a session's transcript at a turn."""

from lsprotocol import types
from msgspec import Struct

from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.lsp.links import OPEN_COMMAND, lsp_location, saved_session, saved_turn


class TurnParams(Struct):
    session: str
    turn: str | None = None
    start: int = 0


def location(context: Context, params: TurnParams) -> types.Location:
    history = context.history
    if params.turn is None:
        return lsp_location(history.transcripts.locate(saved_session(history, params.session)))
    session, turn = saved_turn(history, params.session, params.turn)
    return lsp_location(history.transcripts.locate_text(session, turn, params.start))


def open_transcript(context: Context, params: TurnParams) -> types.Location:
    found = location(context, params)
    if context.profile.shows_documents:
        request = types.ShowDocumentParams(found.uri, take_focus=True, selection=found.range)
        context.follow_ups.append(lambda server: server.window_show_document_async(request))
    return found


FEATURE = Feature(
    methods=(Route("backstory/location", location, TurnParams),),
    commands=(Route(OPEN_COMMAND, open_transcript, TurnParams),),
)
