"""Find or open a session's transcript at a turn, tell which turn a line is of, and cite one."""

from lsprotocol import types
from msgspec import Struct

from backstory.citations import Citation, citation_link
from backstory.transcripts.structure import offset_in
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import DocumentId, Feature, Route
from backstory_server.lsp.links import OPEN_COMMAND, lsp_location, saved_session, saved_turn, turn_in_transcript


class TurnParams(Struct):
    session: str
    turn: str | None = None
    start: int = 0


class PlaceParams(Struct, rename="camel"):
    text_document: DocumentId
    line: int


class Place(Struct, omit_defaults=True):
    session: str
    turn: str | None = None
    start: int = 0


class CitationParams(Struct):
    session: str
    turn: str


class Link(Struct):
    text: str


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


def place(context: Context, params: PlaceParams) -> Place | None:
    session, turn, opening = turn_in_transcript(context, params.line)
    if session is None or turn is None:
        return Place(session.id) if session else None
    return Place(session.id, turn.id, offset_in(turn, params.line - opening))


def citation(context: Context, params: CitationParams) -> Link:
    session, turn = saved_turn(context.history, params.session, params.turn)
    return Link(citation_link(session, Citation(session.id, turn.id), turn.time))


FEATURE = Feature(
    methods=(
        Route("backstory/location", location, TurnParams),
        Route("backstory/place", place, PlaceParams),
        Route("backstory/citation", citation, CitationParams),
    ),
    commands=(Route(OPEN_COMMAND, open_transcript, TurnParams),),
)
