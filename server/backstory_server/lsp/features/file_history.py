"""The sessions behind a file or a selection, to pick from: the code lens, a code action and `backstory/fileHistory`."""

import posixpath
from collections.abc import Iterator

import msgspec
from lsprotocol import types
from msgspec import Struct

from backstory.provenance.discussions import discussions
from backstory.provenance.why import SessionTouch
from backstory.text.dates import age, day, iso_time
from backstory.text.plain import counted, one_line
from backstory.text.titles import DISTILLED, shown_title
from backstory_server.lsp.connection import Connection, Context
from backstory_server.lsp.documents import line_range
from backstory_server.lsp.feature import DocumentId, Feature, Route
from backstory_server.lsp.features.navigation import TurnParams, open_transcript
from backstory_server.lsp.links import OPEN_COMMAND
from backstory_server.rows.credits import VisitRow, file_row

CHOOSE_COMMAND = "backstory.chooseSession"
PICK_COMMAND = "backstory.pickSession"
"""Our VS Code client's own command."""

_MOST_CHOICES = 10
_MOST_ACTIONS = 5
_MOST_DISCUSSIONS = 5


class FileParams(Struct, rename="camel"):
    text_document: DocumentId


def file_history(context: Context, _: FileParams) -> list[VisitRow]:
    return [file_row(context.history, visit) for visit in _visits(context)]


def code_lenses(context: Context, _: types.CodeLensParams) -> list[types.CodeLens]:
    visits = _visits(context) if context.settings.code_lens else []
    if not visits:
        return []
    title = f"{counted(len(visits), 'session')} · last {age(max(visit.touch.time for visit in visits))}"
    if context.profile.has_extension:
        rows = [file_row(context.history, visit) for visit in visits]
        command = _pick(title, _heading(context), rows)
    else:
        command = types.Command(title, CHOOSE_COMMAND, arguments=[{"textDocument": {"uri": context.document.uri}}])
    return [types.CodeLens(line_range(0), command)]


def choose_session(context: Context, _: FileParams) -> None:
    """Standard LSP's only picker is a message with choices."""
    visits = _visits(context)[:_MOST_CHOICES]
    choices = {
        f"{number}. {shown_title(visit.session, 60)} ({visit.action} {day(visit.touch.time)})": visit
        for number, visit in enumerate(visits, 1)
    }
    items = [types.MessageActionItem(title) for title in choices]
    question = types.ShowMessageRequestParams(types.MessageType.Info, _heading(context), items)

    async def ask(server: Connection) -> None:
        answer = await server.window_show_message_request_async(question)
        if answer and (visit := choices.get(answer.title)):
            later, turn = server.context(), TurnParams(visit.session.id, visit.touch.turn_id)
            await server.on_engine(lambda: open_transcript(later, turn))
            for follow_up in later.follow_ups:
                await follow_up(server)

    if choices:
        context.follow_ups.append(ask)


def code_actions(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    rows = _selection_rows(context, params.range)
    if rows and context.profile.has_extension:
        title = f"Show {counted(len(rows), 'session')} behind this selection"
        yield types.CodeAction(title, types.CodeActionKind.Refactor, command=_pick(title, "This selection", rows))
        return
    for row in rows[:_MOST_ACTIONS]:
        title = f"Open “{one_line(row.title, 60)}”{DISTILLED * row.title_is_distilled}, which {row.action} this"
        command = types.Command(title, OPEN_COMMAND, arguments=[{"session": row.session, "turn": row.turn}])
        yield types.CodeAction(title, types.CodeActionKind.Refactor, command=command)


def _visits(context: Context) -> list[SessionTouch]:
    provenance = context.history.provenance
    file = provenance.file(context.document.path)
    return provenance.why_file(file, context.document.text) if file else []


def _selection_rows(context: Context, selection: types.Range) -> list[VisitRow]:
    document = context.document
    code = document.selection(selection)
    if not code.strip():
        return []
    history, provenance = context.history, context.history.provenance
    file = provenance.file(document.path)
    if file is None:
        return []
    (first, _), (last, column) = sorted((document.point(selection.start), document.point(selection.end)))
    authors = provenance.authors(file, document.text, range(first, last + (column > 0)))
    rows = {visit.session.key: VisitRow.at(history, visit, "wrote") for visit in authors}
    # In prose, the actions that insert a quote already list the sessions that spoke of the selection.
    for passage in () if document.is_prose else discussions(history.searcher, code, _MOST_DISCUSSIONS):
        if passage.turn and passage.session.key not in rows:
            date, said = iso_time(passage.turn.time or passage.session.started), one_line(passage.text, 200)
            rows[passage.session.key] = VisitRow.of(
                history, passage.session, turn=passage.turn.id, action="discussed", date=date, request=said
            )
    return list(rows.values())


def _heading(context: Context) -> str:
    return f"Sessions that touched {one_line(posixpath.basename(context.document.path or ''))}"


def _pick(label: str, title: str, rows: list[VisitRow]) -> types.Command:
    return types.Command(label, PICK_COMMAND, arguments=[{"title": title, "rows": msgspec.to_builtins(rows)}])


FEATURE = Feature(
    order=60,
    methods=(
        Route("backstory/fileHistory", file_history, FileParams),
        Route(types.TEXT_DOCUMENT_CODE_LENS, code_lenses),
    ),
    commands=(Route(CHOOSE_COMMAND, choose_session, FileParams),),
    code_actions=code_actions,
)
