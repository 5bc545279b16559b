"""Gemini CLI's tool calls, each of which is recorded together with its result."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from backstory.domain import Choice, Outcome
from backstory.sources.toolkit import calls, gemini_family
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import as_object, as_objects, as_text, embedded_object, field, first_text

_TOOLS = gemini_family.TOOLS | {"write_todos": Tool.TODOS, "ask_user": Tool.QUESTION}
_FEEDBACK = re.compile(r"(?:User feedback|Feedback): (.+?)(?:\n\nThe plan is stored at: |\Z)", re.DOTALL)
_PLAN_REFUSALS = ("Plan rejected.", "User cancelled the plan approval")


class Tools:
    """Adds the calls of one conversation."""

    def __init__(self, conversation: Conversation, directory: str) -> None:
        self._conversation, self._directory = conversation, directory
        self._written: dict[str, str] = {}
        """The latest content of the files, by name. A plan is written to one, and proposed by that name."""

    def add(self, call: dict[str, Any], time: float | None) -> None:
        request, shown = self._request(call), as_object(call.get("resultDisplay"))
        result = _result(request, call, shown)
        self._conversation.finished_call(request, result, time)
        if result.outcome is not Outcome.APPLIED:
            return
        if request.tool in (Tool.WRITE, Tool.EDIT):
            content = first_text(shown, "newContent") or request.text("content")
            self._written[_name(request.text("file_path"))] = content
        elif request.name == "complete_task":
            self._conversation.reply("\n\n".join(_texts(request.arguments)), time)

    def _request(self, call: dict[str, Any]) -> Request:
        request = calls.request(_TOOLS, call.get("name"), call.get("args"), self._directory)
        if request.tool is Tool.PLAN and (file := request.text("plan_filename", "plan_path")):
            return replace(request, arguments=request.arguments | {"plan": self._written.get(_name(file), "")})
        # While the agent plans, a bare name is of a file in its folder of plans, not in the project's root.
        real = first_text(call.get("resultDisplay"), "filePath")
        if real.replace("\\", "/").endswith(f"/plans/{request.text('file_path')}"):
            return replace(request, arguments=request.arguments | {"file_path": real})
        return request


def drop_bulk(call: dict[str, Any]) -> None:
    """Whole files and screens of output are most of a session, and of no use."""
    tool = _TOOLS.get(first_text(call, "name"))
    if tool in (None, Tool.READ):
        call["result"] = None
    if tool not in (Tool.EDIT, Tool.WRITE):
        call["resultDisplay"] = None


def _result(request: Request, call: dict[str, Any], shown: dict[str, Any]) -> Result:
    response = gemini_family.response_text(call.get("result"))
    outcome = gemini_family.STATUSES.get(first_text(call, "status"), Outcome.UNKNOWN)
    if outcome is Outcome.REJECTED or (request.tool is Tool.PLAN and response.startswith(_PLAN_REFUSALS)):
        # What a cancelled command had printed follows on later lines.
        if (feedback := _FEEDBACK.search(response)) and "\n" not in response[: feedback.start()]:
            return Result(Outcome.REJECTED, reason=feedback[1])
        outcome = Outcome.REJECTED
    match request.tool:
        case Tool.SHELL:
            return gemini_family.shell_result(response, outcome)
        case Tool.EDIT | Tool.WRITE:
            return gemini_family.change_result(request, outcome, shown)
        case Tool.QUESTION:
            return Result(outcome, choices=tuple(_choices(request, embedded_object(response))))
    return Result(outcome)


def _choices(request: Request, response: dict[str, Any]) -> Iterator[Choice]:
    for number, question in enumerate(as_objects(request.arguments.get("questions"))):
        yield gemini_family.choice(question, as_text(field(response, "answers", str(number))))


def _name(path: str) -> str:
    return posixpath.basename(path.replace("\\", "/"))


def _texts(report: Any) -> Iterator[str]:
    """Each kind of subagent gives its report a shape of its own."""
    pending = [report]
    while pending:
        match pending.pop():
            case str(text):
                yield text
            case dict(fields):
                pending += reversed(fields.values())
            case list(items):
                pending += reversed(items)
