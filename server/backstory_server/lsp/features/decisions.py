"""List and search decisions, and take the user's marks."""

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from lsprotocol import types
from msgspec import Meta, Struct

from backstory.citations import citations_in
from backstory.decisions import selections
from backstory.domain import Decision, DecisionId, Mark
from backstory.errors import BadRequestError
from backstory.transcripts.render import TURN_MARK
from backstory_server.lsp import writing
from backstory_server.lsp.connection import Connection, Context
from backstory_server.lsp.feature import DocumentId, Feature, Position, Route
from backstory_server.lsp.links import saved_turn
from backstory_server.rows import DEFAULT_LIMIT
from backstory_server.rows.decisions import DecisionRow, decision_row, listed_decisions

_MARK_DECISION, _MARK_SELECTION = "backstory.markDecision", "backstory.markSelection"
_MARK_TITLES = {
    Mark.CONFIRMED: "Confirm that this decision stands",
    Mark.SUPERSEDED: "Mark this decision as superseded",
    Mark.DISMISSED: "Dismiss: this is not a decision",
}


class ListParams(Struct):
    query: str | None = None
    limit: Annotated[int, Meta(ge=0)] | None = None
    offset: Annotated[int, Meta(ge=0)] | None = None


class MarkParams(Struct, rename="camel"):
    session: str
    turn: str
    quote_hash: str
    mark: Mark


class Range(Struct):
    start: Position
    end: Position


class SelectionParams(Struct, rename="camel"):
    text_document: DocumentId
    range: Range


def decisions(context: Context, params: ListParams) -> list[DecisionRow]:
    limit = DEFAULT_LIMIT if params.limit is None else params.limit
    listed = listed_decisions(context.history, params.query or "", limit, params.offset or 0)
    return [decision_row(context.history, decision) for decision in listed]


def mark_decision(context: Context, params: MarkParams) -> None:
    context.history.mark(DecisionId(params.session, params.turn, params.quote_hash), params.mark)
    context.follow_ups.append(_announce)


def mark_selection(context: Context, params: SelectionParams) -> DecisionRow:
    history, document = context.history, context.document
    session = history.transcripts.session_of(document.uri, document.text)
    start, end = sorted((params.range.start.as_lsp(), params.range.end.as_lsp()))
    first, _ = document.point(start)
    openings = ((line, TURN_MARK.match(document.lines[line])) for line in range(first, -1, -1))
    opening, mark = next(((line, mark) for line, mark in openings if mark), (0, None))
    if session is None or mark is None:
        raise BadRequestError("Select text in a message of a Backstory transcript to mark it as a decision.")
    session, turn = saved_turn(history, session.id, mark[1])
    before, through = (_said(document.selection(types.Range(types.Position(opening, 0), to))) for to in (start, end))
    with history.transcripts.following_decisions():
        decision = selections.mark_selection(history.decisions, session, turn, through[len(before) :], before)
    context.follow_ups.append(_announce)
    return decision_row(history, decision)


def code_actions(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    document, (start, end) = context.document, (params.range.start, params.range.end)
    line, _ = document.point(start)
    if writing.is_transcript(document):
        if start != end and document.lines[line].startswith(">"):
            selected = Range(Position(start.line, start.character), Position(end.line, end.character))
            yield _action("Mark as a decision", _MARK_SELECTION, SelectionParams(DocumentId(document.uri), selected))
    elif params.context.trigger_kind == types.CodeActionTriggerKind.Invoked:
        ids = filter(None, (cited.citation.decision for cited in citations_in([document.lines[line]])))
        if decision := next(filter(None, (context.history.decisions.find(id) for id in ids)), None):
            yield from (mark_action(decision, mark) for mark in _MARK_TITLES if mark is not decision.mark)


def mark_action(decision: Decision, mark: Mark, title: str = "") -> types.CodeAction:
    params = MarkParams(decision.session, decision.turn, decision.quote_hash, mark)
    return _action(title or _MARK_TITLES[mark], _MARK_DECISION, params)


def _action(title: str, command: str, params: Any) -> types.CodeAction:
    run = types.Command(title, command, arguments=[msgspec.to_builtins(params)])
    return types.CodeAction(title, types.CodeActionKind.QuickFix, command=run)


def _said(transcript: str) -> str:
    """Of a piece of a transcript that starts at a line's start, what is quoted from the conversation."""
    return "\n".join(line[1:] for line in transcript.split("\n") if line.startswith(">"))


async def _announce(server: Connection) -> None:
    server.history_changed()


FEATURE = Feature(
    order=80,
    code_actions=code_actions,
    methods=(
        Route("backstory/decisions", decisions, ListParams),
        Route("backstory/markDecision", mark_decision, MarkParams, writes=True),
        Route("backstory/markSelection", mark_selection, SelectionParams, writes=True),
    ),
    commands=(
        Route(_MARK_DECISION, mark_decision, MarkParams, writes=True),
        Route(_MARK_SELECTION, mark_selection, SelectionParams, writes=True),
    ),
)
