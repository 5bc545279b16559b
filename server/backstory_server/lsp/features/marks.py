"""Take the user's word on a decision: its mark, and its successor."""

from collections.abc import Iterator
from typing import Annotated, Self

import msgspec
from lsprotocol import types
from msgspec import Meta, Struct

from backstory.citations import citations_in
from backstory.decisions.catalog import UnknownDecisionError
from backstory.decisions.headlines import headline
from backstory.decisions.listing import possible_successors
from backstory.domain.decisions import Decision, DecisionId, Mark
from backstory.errors import BadRequestError
from backstory.text.dates import day
from backstory.text.plain import one_line
from backstory_server.lsp import writing
from backstory_server.lsp.connection import Connection, Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.rows import DEFAULT_LIMIT
from backstory_server.rows.decisions import DecisionRow, decision_row

PICK_SUCCESSOR = "backstory.supersedeDecision"
"""Our VS Code client's own command."""

_MARK, _RESTORE, _CHOOSE_SUCCESSOR = "backstory.markDecision", "backstory.restoreDecision", "backstory.chooseSuccessor"
_TITLES = {
    Mark.CONFIRMED: "Confirm that this decision stands",
    Mark.SUPERSEDED: "Mark this decision as superseded",
    Mark.DISMISSED: "Dismiss: this is not a decision",
}
_MOST_CHOICES = 8
_TITLE_CHARACTERS = 60


class DecisionParams(Struct, rename="camel"):
    session: str
    turn: str
    quote_hash: str

    @classmethod
    def of(cls, decision: Decision) -> Self:
        return cls(decision.session, decision.turn, decision.quote_hash)

    @property
    def id(self) -> DecisionId:
        return DecisionId(self.session, self.turn, self.quote_hash)


class MarkParams(DecisionParams, omit_defaults=True):
    mark: Mark
    successor: DecisionParams | None = None


class SuccessorsParams(DecisionParams):
    query: str | None = None
    limit: Annotated[int, Meta(ge=0)] | None = None


def mark_decision(context: Context, params: MarkParams) -> None:
    context.history.mark(params.id, params.mark, params.successor.id if params.successor else None)
    context.follow_ups.append(announce)


def restore_decision(context: Context, params: DecisionParams) -> None:
    context.history.restore(params.id)
    context.follow_ups.append(announce)


def successors(context: Context, params: SuccessorsParams) -> list[DecisionRow]:
    limit = DEFAULT_LIMIT if params.limit is None else params.limit
    found = possible_successors(context.history.decisions, _decision(context, params), params.query or "", limit)
    return [decision_row(context.history, decision) for decision in found]


def choose_successor(context: Context, params: DecisionParams) -> None:
    """Standard LSP's only picker is a message with choices."""
    old = _decision(context, params)
    found = possible_successors(context.history.decisions, old, "", _MOST_CHOICES)
    if not found:
        raise BadRequestError("There is no other decision. Select its words in a transcript, and mark them as one.")
    choices = {f"{number}. {short_title(decision)}": decision for number, decision in enumerate(found, 1)}
    items = [types.MessageActionItem(title) for title in choices]
    question = types.ShowMessageRequestParams(types.MessageType.Info, f"What superseded {short_title(old)}?", items)

    async def ask(server: Connection) -> None:
        answer = await server.window_show_message_request_async(question)
        if answer and (successor := choices.get(answer.title)):
            later = server.context()
            await server.write(lambda: later.history.mark(old.id, Mark.SUPERSEDED, successor.id))
            await announce(server)

    context.follow_ups.append(ask)


def code_actions(context: Context, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
    document = context.document
    if params.context.trigger_kind != types.CodeActionTriggerKind.Invoked or writing.is_transcript(document):
        return
    line, _ = document.point(params.range.start)
    ids = filter(None, (cited.citation.decision for cited in citations_in([document.lines[line]])))
    decision = next(filter(None, map(context.history.decisions.find, ids)), None)
    if decision is None or context.history.decisions.is_excluded(decision):
        return
    if decision.mark is Mark.DISMISSED:
        yield command_action("Restore this dismissed decision", _RESTORE, DecisionParams.of(decision))
    yield from (mark_action(decision, mark) for mark in _TITLES if mark is not decision.mark)
    yield successor_action(context, decision)


def mark_action(decision: Decision, mark: Mark, title: str = "", successor: Decision | None = None) -> types.CodeAction:
    named = DecisionParams.of(successor) if successor else None
    params = MarkParams(decision.session, decision.turn, decision.quote_hash, mark, named)
    return command_action(title or _TITLES[mark], _MARK, params)


def successor_action(context: Context, decision: Decision) -> types.CodeAction:
    title = "Search for the decision that superseded it…"
    if context.profile.has_extension:
        return command_action(title, PICK_SUCCESSOR, {"row": decision_row(context.history, decision)})
    return command_action(title, _CHOOSE_SUCCESSOR, DecisionParams.of(decision))


def command_action(title: str, command: str, argument: object) -> types.CodeAction:
    run = types.Command(title, command, arguments=[msgspec.to_builtins(argument)])
    return types.CodeAction(title, types.CodeActionKind.QuickFix, command=run)


def short_title(decision: Decision) -> str:
    return f"“{one_line(headline(decision), _TITLE_CHARACTERS)}” ({day(decision.time)})"


async def announce(server: Connection) -> None:
    server.history_changed()


def _decision(context: Context, params: DecisionParams) -> Decision:
    if decision := context.history.decisions.find(params.id):
        return decision
    raise UnknownDecisionError(params.id)


FEATURE = Feature(
    order=80,
    code_actions=code_actions,
    methods=(
        Route("backstory/markDecision", mark_decision, MarkParams, writes=True),
        Route("backstory/restoreDecision", restore_decision, DecisionParams, writes=True),
        Route("backstory/successors", successors, SuccessorsParams),
    ),
    commands=(
        Route(_MARK, mark_decision, MarkParams, writes=True),
        Route(_RESTORE, restore_decision, DecisionParams, writes=True),
        Route(_CHOOSE_SUCCESSOR, choose_successor, DecisionParams),
    ),
)
