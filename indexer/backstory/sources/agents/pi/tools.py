"""pi's own tools, and those of the sample extensions that come with it."""

import os
import re
from typing import Any

from backstory.domain import Choice, Outcome
from backstory.sources.toolkit import calls, patches
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.values import as_object, as_objects, first_text, joined_text

_TOOLS = {
    "read": Tool.READ,
    "edit": Tool.EDIT,
    "write": Tool.WRITE,
    "bash": Tool.SHELL,
    "powershell": Tool.SHELL,
    "question": Tool.QUESTION,
    "questionnaire": Tool.QUESTION,
}
_REFUSAL = "Blocked by user"
_STATUS = re.compile(r"(?:\A|\n\n)Command (?:exited with code (-?\d+)|aborted|timed out after .*)\Z")
_NOTE_ON_OUTPUT = re.compile(r"\A\(no output\)\Z|\n\n\[Showing (?:lines|last) .*\]\Z")


def request(name: Any, arguments: Any, directory: str) -> Request:
    if path := first_text(arguments, "path"):
        arguments = arguments | {"path": _as_pi_resolves(path)}
    return calls.request(_TOOLS, name, arguments, directory)


def result(request: Request, message: dict[str, Any]) -> Result:
    text, details = joined_text(message.get("content")), as_object(message.get("details"))
    outcome = Outcome.FAILED if message.get("isError") is True else Outcome.APPLIED
    if outcome is Outcome.FAILED and text == _REFUSAL:
        return Result(Outcome.REJECTED)
    match request.tool:
        case Tool.SHELL:
            status = _STATUS.search(text) if outcome is Outcome.FAILED else None
            output = _NOTE_ON_OUTPUT.sub("", text[: status.start()] if status else text)
            return calls.shell_result(status and status[1], output, outcome)
        case Tool.EDIT:
            return Result(outcome, hunks=patches.unified_diff(first_text(details, "patch")))
        case Tool.QUESTION:
            return Result(outcome, choices=_choices(request, details))
    return Result(outcome)


def nested_result(record: dict[str, Any]) -> Result:
    """Of a call that another tool made, such as a script of code mode. Its output is not recorded."""
    return Result({"ok": Outcome.APPLIED, "error": Outcome.FAILED}.get(first_text(record, "status"), Outcome.UNKNOWN))


def _as_pi_resolves(path: str) -> str:
    path = path.removeprefix("@")
    return os.path.expanduser(path) if path.startswith("~/") else path


def _choices(request: Request, details: dict[str, Any]) -> tuple[Choice, ...]:
    if question := request.text("question"):
        return (calls.choice(question, [first_text(details, "answer")], request.arguments.get("options")),)
    given = [] if details.get("cancelled") else as_objects(details.get("answers"))
    answers = {first_text(answer, "id"): first_text(answer, "label") for answer in given}
    return tuple(
        calls.choice(first_text(asked, "prompt"), [answers.get(first_text(asked, "id"), "")], asked.get("options"))
        for asked in as_objects(request.arguments.get("questions"))
    )
