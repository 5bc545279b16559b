"""OpenCode's tools, and how its records tell what came of a call."""

from typing import Any

from backstory.domain import Choice, Outcome
from backstory.sources.toolkit import calls, patches, turns
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.values import as_list, as_object, as_objects, as_text, field, first_text, joined_text

_TOOLS = {
    "read": Tool.READ,
    "edit": Tool.EDIT,
    "multiedit": Tool.EDIT,
    "write": Tool.WRITE,
    "apply_patch": Tool.PATCH,
    "patch": Tool.PATCH,
    "bash": Tool.SHELL,
    "shell": Tool.SHELL,
    "todowrite": Tool.TODOS,
    "question": Tool.QUESTION,
}
_REFUSALS = ("The user rejected permission", "The user dismissed this question", "The user declined this tool call")
_BEFORE_THE_REASON = "with the following feedback: "
_DENIALS_BY_RULE = ("Permission denied", "The user has specified a rule")
_NOTES_ON_OUTPUT = ("bash_metadata", "shell_metadata", "metadata")


def request(name: str, arguments: Any, directory: str) -> Request:
    return calls.request(_TOOLS, name, arguments, directory)


def result(request: Request, state: dict[str, Any]) -> Result:
    facts = as_object(state.get("metadata") or state.get("structured"))
    match state.get("status"), request.tool:
        case "error", _:
            return _failure(state.get("error"))
        case "completed", Tool.SHELL:
            return calls.shell_result(facts.get("exit"), _output(state, facts), Outcome.UNKNOWN)
        case "completed", Tool.EDIT:
            return Result(Outcome.APPLIED, hunks=patches.unified_diff(first_text(facts, "diff")))
        case "completed", Tool.QUESTION:
            return Result(Outcome.APPLIED, choices=_choices(request, facts.get("answers")))
        case "completed", _:
            # This tool stands in for a call whose arguments were wrong.
            return Result(calls.outcome_of(request.name != "invalid"))
    return Result()


def _failure(error: Any) -> Result:
    """Version 1 words an error, and version 2 gives it a type and a message."""
    message = (as_text(error) or first_text(error, "message")).removeprefix("Error: ")
    if message.startswith(_REFUSALS):
        return Result(Outcome.REJECTED, reason=message.partition(_BEFORE_THE_REASON)[2])
    if field(error, "type") == "permission.rejected" and not message.startswith(_DENIALS_BY_RULE):
        return Result(Outcome.REJECTED, reason=message)
    return Result(Outcome.FAILED)


def _output(state: dict[str, Any], facts: dict[str, Any]) -> str:
    """In version 2, what follows the first block of the content is OpenCode's own."""
    output = (
        first_text(facts, "output") or first_text(state, "output") or joined_text(as_list(state.get("content"))[:1])
    )
    return "" if output == "(no output)" else turns.without_elements(output, _NOTES_ON_OUTPUT)


def _choices(request: Request, answers: Any) -> tuple[Choice, ...]:
    return tuple(
        calls.choice(first_text(asked, "question"), map(as_text, as_list(picked)), asked.get("options"))
        for asked, picked in zip(as_objects(request.arguments.get("questions")), as_list(answers), strict=False)
    )
