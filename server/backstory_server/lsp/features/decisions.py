"""List and search decisions, and make one of a selection."""

from collections.abc import Iterator
from typing import Annotated

from lsprotocol import types
from msgspec import Meta, Struct

from backstory.decisions import selections
from backstory.decisions.listing import ListOrder, listed
from backstory.decisions.lookup.criteria import Criteria
from backstory.errors import BadRequestError
from backstory_server.lsp import writing
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import DocumentId, Feature, Position, Route
from backstory_server.lsp.features.marks import announce, command_action
from backstory_server.lsp.links import saved_turn, turn_in_transcript
from backstory_server.rows import DEFAULT_LIMIT
from backstory_server.rows.decisions import DecisionRow, decision_row

_MARK_SELECTION = "backstory.markSelection"


class ListParams(Struct):
    query: str | None = None
    limit: Annotated[int, Meta(ge=0)] | None = None
    offset: Annotated[int, Meta(ge=0)] | None = None
    order: ListOrder | None = None
    minor: bool | None = None
    dismissed: bool | None = None


class Range(Struct):
    start: Position
    end: Position


class SelectionParams(Struct, rename="camel"):
    text_document: DocumentId
    range: Range


class PassageParams(Struct):
    session: str
    turn: str
    text: str = ""


def decisions(context: Context, params: ListParams) -> list[DecisionRow]:
    limit, offset = DEFAULT_LIMIT if params.limit is None else params.limit, params.offset or 0
    criteria = Criteria.parse(params.query or "", minor=bool(params.minor), dismissed=bool(params.dismissed))
    found = listed(context.history.decisions, criteria, offset + limit, params.order or ListOrder.NEWEST)
    return [decision_row(context.history, decision) for decision in found[offset:]]


def mark_selection(context: Context, params: SelectionParams) -> DecisionRow:
    history, document = context.history, context.document
    start, end = sorted((params.range.start.as_lsp(), params.range.end.as_lsp()))
    session, turn, opening = turn_in_transcript(context, document.point(start)[0])
    if session is None or turn is None:
        raise BadRequestError("Select text in a message of a Backstory transcript to mark it as a decision.")
    before, through = (_said(document.selection(types.Range(types.Position(opening, 0), to))) for to in (start, end))
    with history.transcripts.following_decisions():
        decision = selections.mark_selection(history.decisions, session, turn, through[len(before) :], before)
    context.follow_ups.append(announce)
    return decision_row(history, decision)


def mark_passage(context: Context, params: PassageParams) -> DecisionRow:
    history = context.history
    session, turn = saved_turn(history, params.session, params.turn)
    with history.transcripts.following_decisions():
        decision = selections.mark_rendered(history.decisions, session, turn, params.text or turn.text)
    context.follow_ups.append(announce)
    return decision_row(history, decision)


def code_actions(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    document, (start, end) = context.document, (params.range.start, params.range.end)
    line, _ = document.point(start)
    if writing.is_transcript(document) and start != end and document.lines[line].startswith(">"):
        selected = Range(Position(start.line, start.character), Position(end.line, end.character))
        yield command_action("Mark as a decision", _MARK_SELECTION, SelectionParams(DocumentId(document.uri), selected))


def _said(transcript: str) -> str:
    """Of a piece of a transcript that starts at a line's start, what is quoted from the conversation."""
    return "\n".join(line[1:] for line in transcript.split("\n") if line.startswith(">"))


FEATURE = Feature(
    order=80,
    code_actions=code_actions,
    methods=(
        Route("backstory/decisions", decisions, ListParams),
        Route("backstory/markPassage", mark_passage, PassageParams, writes=True),
        Route("backstory/markSelection", mark_selection, SelectionParams, writes=True),
    ),
    commands=(Route(_MARK_SELECTION, mark_selection, SelectionParams, writes=True),),
)
