"""Qwen Code's tool calls, whose results follow in records of their own."""

from collections.abc import Iterator
from typing import Any

from backstory.domain import Choice, Outcome
from backstory.sources.toolkit import calls, gemini_family
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import as_object, as_objects, field, first_text

_TOOLS = gemini_family.TOOLS | {"edit": Tool.EDIT, "todo_write": Tool.TODOS, "ask_user_question": Tool.QUESTION}
_BRIDGE = "tool_call"
"""Calls a tool that the model had to look up first."""


def add_calls(conversation: Conversation, parts: list[Any], time: float | None) -> None:
    for call in as_objects([field(part, "functionCall") for part in parts]):
        name, arguments = call.get("name"), call.get("args")
        if name == _BRIDGE:
            name, arguments = field(arguments, "name"), field(arguments, "arguments")
        conversation.call(first_text(call, "id"), calls.request(_TOOLS, name, arguments, conversation.directory), time)


def add_results(conversation: Conversation, parts: list[Any], details: dict[str, Any], time: float | None) -> None:
    for part in parts:
        response = as_object(field(part, "functionResponse"))
        key = first_text(response, "id") or first_text(details, "callId")
        if response and (call := conversation.calls.get(key)):
            own_details = details if details.get("callId") in (None, key) else {}
            conversation.result(key, _result(call.request, part, own_details), time)


def _result(request: Request, part: dict[str, Any], details: dict[str, Any]) -> Result:
    response, shown = gemini_family.response_text([part]), as_object(details.get("resultDisplay"))
    outcome = gemini_family.STATUSES.get(first_text(details, "status")) or _told_outcome(part)
    match request.tool:
        case Tool.SHELL if isinstance(shown.get("exitCode"), int) and outcome is not Outcome.REJECTED:
            return calls.shell_result(shown["exitCode"], first_text(shown, "output"))
        case Tool.SHELL:
            return gemini_family.shell_result(response, outcome)
        case Tool.EDIT | Tool.WRITE:
            return gemini_family.change_result(request, outcome, shown)
        case Tool.QUESTION:
            return Result(outcome, choices=tuple(_choices(request, response, shown)))
    return Result(outcome)


def _told_outcome(part: dict[str, Any]) -> Outcome:
    """A subagent's log has only what the model was told."""
    error = first_text(field(part, "functionResponse", "response"), "error")
    return Outcome.REJECTED if "[Operation Cancelled]" in error[:200] else calls.outcome_of(not error)


def _choices(request: Request, response: str, shown: dict[str, Any]) -> Iterator[Choice]:
    """Where the answers have no field of their own, each is a line of the response, after its question's header."""
    answers = {first_text(each, "question"): first_text(each, "answer") for each in as_objects(shown.get("answers"))}
    for question in as_objects(request.arguments.get("questions")):
        told = response.partition(f"\n**{first_text(question, 'header')}**: ")[2].partition("\n**")[0]
        yield gemini_family.choice(question, answers.get(first_text(question, "question"), told))
