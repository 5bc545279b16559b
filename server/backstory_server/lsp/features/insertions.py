"""Insert a passage as a cited quote: by code action, or for a hit that the user picked."""

from collections.abc import Iterator

from lsprotocol import types
from msgspec import Struct

from backstory.notes.quotes import cited_quote, place_block
from backstory.notes.topic import topic_at
from backstory.search.passages import PROSE, searchable_text, spans
from backstory.search.query import Query
from backstory.text import day, one_line
from backstory.transcripts.files import SUFFIX
from backstory_server.lsp.feature import Context, DocumentId, Feature, Position, Route
from backstory_server.lsp.links import saved_turn

_MOST_ACTIONS = 5
_LEAST_RELEVANCE = 0.3


class InsertionParams(Struct, rename="camel"):
    text_document: DocumentId
    position: Position
    session: str
    turn: str
    start: int = 0
    end: int | None = None


def code_actions(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    document = context.document
    if not document.is_prose or document.uri.endswith(SUFFIX):
        return
    line, _ = document.point(params.range.end)
    topic = topic_at(document.lines, line, document.selection(params.range))
    for hit in context.history.searcher.search(Query(topic), _MOST_ACTIONS, PROSE) if topic else ():
        passage = hit.passage
        if hit.relevance >= _LEAST_RELEVANCE and passage.turn:
            block = cited_quote(passage.session, passage.turn, passage.start, passage.end)
            yield types.CodeAction(
                title=f"Insert quote from “{one_line(passage.session.title, 60)}” ({day(passage.session.started)})",
                kind=types.CodeActionKind.RefactorRewrite,
                edit=document.edit(place_block(document.lines, line, block)),
            )


def insertion(context: Context, params: InsertionParams) -> types.WorkspaceEdit:
    session, turn = saved_turn(context.history, params.session, params.turn)
    end = next(spans(searchable_text(turn)), (0, 0))[1] if params.end is None else params.end
    line, _ = context.document.point(params.position.as_lsp())
    return context.document.edit(
        place_block(context.document.lines, line, cited_quote(session, turn, params.start, end))
    )


FEATURE = Feature(code_actions=code_actions, methods=(Route("backstory/insertion", insertion, InsertionParams),))
