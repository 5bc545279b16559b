"""Insert decisions and passages with their citations: by code action, or as the user picked them."""

import re
from collections.abc import Iterator

from lsprotocol import types
from msgspec import Struct

from backstory.decisions.catalog import DecisionHit, UnknownDecisionError
from backstory.decisions.headlines import headline
from backstory.domain.decisions import DecisionId
from backstory.errors import BadRequestError
from backstory.library.touches import project_file
from backstory.notes import suggestions
from backstory.notes.note import Line
from backstory.notes.quotes import cited_passage
from backstory.search.index.passages import searchable_text, spans
from backstory.search.index.texts import Passage
from backstory.text.dates import day
from backstory.text.plain import one_line
from backstory.text.prose import without_markup
from backstory.text.titles import shown_title
from backstory_server.lsp import writing
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import DocumentId, Feature, Position, Route
from backstory_server.lsp.links import saved_session, saved_turn

_TITLE_CHARACTERS, _SESSION_CHARACTERS = 70, 30
_LONGEST_TOPIC = 600


class InsertionParams(Struct, rename="camel"):
    text_document: DocumentId
    position: Position
    session: str
    turn: str | None = None
    start: int = 0
    end: int | None = None


class DecisionInsertionParams(Struct, rename="camel"):
    text_document: DocumentId
    position: Position
    session: str
    turn: str
    quote_hash: str
    form: writing.Form = "quote"


def code_actions(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    if writing.is_note(context.document):
        yield from _in_a_note(context, params)
    # Editors ask by themselves wherever the cursor rests, and any answer lights a bulb.
    elif params.context.trigger_kind == types.CodeActionTriggerKind.Invoked:
        yield from _in_code(context, params)


def insertion(context: Context, params: InsertionParams) -> types.WorkspaceEdit:
    """Without a turn, the session's opening request."""
    history, turn_id = context.history, params.turn
    if turn_id is None:
        turns = history.library.turns(saved_session(history, params.session))
        turn_id = min(turns, key=lambda turn: (not turn.is_prompt, turn.rewound)).id if turns else ""
    session, turn = saved_turn(history, params.session, turn_id)
    text = searchable_text(turn)
    end = params.start + next(spans(text[params.start :]), (0, 0))[1] if params.end is None else params.end
    if params.start < 0 or not text[params.start : end]:
        raise BadRequestError(f"Turn {turn.id} has no text from {params.start} to {end}.")
    line, _ = context.document.point(params.position.as_lsp())
    return writing.block_edit(context.document, line, cited_passage(session, turn, params.start, end))


def decision_insertion(context: Context, params: DecisionInsertionParams) -> types.WorkspaceEdit:
    decisions = context.history.decisions
    id = DecisionId(params.session, params.turn, params.quote_hash)
    decision = decisions.find(id)
    if decision is None:
        raise UnknownDecisionError(id)
    line, _ = context.document.point(params.position.as_lsp())
    return writing.decision_edit(context.document, line, decisions.session_of(decision), decision, params.form)


def _in_a_note(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    document, note = context.document, writing.note_of(context.document)
    line, column = document.point(params.range.end)
    selection = document.selection(params.range)
    line -= bool(selection) and column == 0 and line > 0
    topic = note.topic_at(line, selection) if selection or note.kinds[line] is not Line.VERBATIM else ""
    if not topic:
        return
    found = suggestions.for_a_note(context.history.decisions, topic, writing.cited_in(document))
    for offer in found:
        if isinstance(offer, DecisionHit):
            yield _decision_action(context, line, offer, "quote", "Insert decision")
        else:
            yield _passage_action(context, line, offer)
    decided = (offer for offer in found if isinstance(offer, DecisionHit))
    yield from (_decision_action(context, line, hit, "record", "Insert decision record") for hit in decided)


def _in_code(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    document, (line, _) = context.document, context.document.point(params.range.start)
    topic = (document.selection(params.range).strip() or document.lines[line])[:_LONGEST_TOPIC]
    if not re.search(r"\w", topic) or not writing.syntax_at(document, line):
        return
    history = context.history
    file = project_file(history.library, history.scope, document.path) if document.path else None
    for hit in suggestions.for_code(history.decisions, topic, file.path if file else "", writing.cited_in(document)):
        yield _decision_action(context, line, hit, "quote", "Insert decision as a comment")


def _decision_action(context: Context, line: int, hit: DecisionHit, form: writing.Form, verb: str) -> types.CodeAction:
    title = f"{verb}: “{one_line(headline(hit.decision), _TITLE_CHARACTERS)}” ({day(hit.decision.time)})"
    return _action(title, writing.decision_edit(context.document, line, hit.session, hit.decision, form))


def _passage_action(context: Context, line: int, passage: Passage) -> types.CodeAction:
    assert passage.turn
    session, opening = passage.session, one_line(without_markup(passage.text), _TITLE_CHARACTERS)
    title = f"Insert quote from “{shown_title(session, _SESSION_CHARACTERS)}”: “{opening}” ({day(session.started)})"
    block = cited_passage(session, passage.turn, passage.start, passage.end)
    return _action(title, writing.block_edit(context.document, line, block))


def _action(title: str, edit: types.WorkspaceEdit) -> types.CodeAction:
    return types.CodeAction(title, types.CodeActionKind.RefactorRewrite, edit=edit)


FEATURE = Feature(
    code_actions=code_actions,
    methods=(
        Route("backstory/insertion", insertion, InsertionParams),
        Route("backstory/decisionInsertion", decision_insertion, DecisionInsertionParams),
    ),
)
