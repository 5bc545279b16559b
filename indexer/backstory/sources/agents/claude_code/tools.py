"""What is particular to Claude Code in a tool call and its result."""

import re
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from backstory.domain import Action, Commit, FileTouch, Hunk, Outcome, Todo, ToolCall
from backstory.sources.toolkit import calls, hunks, shell
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.turns import without_elements
from backstory.sources.toolkit.values import as_list, as_object, as_objects, as_text, field, joined_text, parse_json
from backstory.system import canonical_path, relative_to

_TOOLS = {
    "Read": Tool.READ,
    "Edit": Tool.EDIT,
    "MultiEdit": Tool.EDIT,
    "NotebookEdit": Tool.EDIT,
    "Write": Tool.WRITE,
    "Bash": Tool.SHELL,
    "PowerShell": Tool.SHELL,
    "TodoWrite": Tool.TODOS,
    "ExitPlanMode": Tool.PLAN,
    "AskUserQuestion": Tool.QUESTION,
}
_PATH = ("file_path", "notebook_path")
_SUBJECT_ARGUMENTS = ("command", "pattern", "query", "url", "subject", "description", "skill", "path")
_EXIT_STATUS = re.compile(r"Exit code (-?\d+)\n?")
_SHELL_NOTICE = re.compile(r"\n(?:Shell cwd was reset to .*|\.\.\. \[\d+ (?:characters|lines) truncated\] \.\.\.)")


class RawResult(Struct, frozen=True):
    """Decoded only on demand: most results are large, and tell nothing."""

    outcome: Outcome = Outcome.UNKNOWN
    content: Raw = Raw(b"null")
    structured: Raw = Raw(b"null")

    def text(self) -> str:
        return joined_text(parse_json(self.content))

    def detail(self) -> dict[str, Any]:
        return as_object(parse_json(self.structured))


def request(name: Any, arguments: Any, directory: str) -> Request:
    return calls.request(_TOOLS, name, as_object(arguments), directory)


def subject(request: Request) -> str:
    """Turn ids are made from it where records have none, so it cannot follow `calls.subject`."""
    if given := request.text(*_PATH):
        path = canonical_path(given, request.directory)
        return relative_to(path, canonical_path(request.directory)) or path
    return request.text(*_SUBJECT_ARGUMENTS)


def describe(request: Request, result: RawResult) -> ToolCall:
    if request.name in ("TaskCreate", "TaskUpdate"):
        return ToolCall(request.name, result.outcome, todos=(_task(request, result),))
    if request.tool is Tool.SHELL:
        return _shell_call(request, result)
    if request.tool is Tool.TODOS or (request.tool is Tool.READ and request.text(*_PATH)):
        return calls.describe(request, Result(result.outcome))
    if request.tool in (Tool.EDIT, Tool.WRITE) and request.text(*_PATH):
        return calls.describe(request, _change(request, result))
    return ToolCall(request.name, result.outcome)


def _change(request: Request, result: RawResult) -> Result:
    path, detail = request.resolve(request.text(*_PATH)), result.detail()
    recorded = tuple(map(_recorded_hunk, as_objects(detail.get("structuredPatch"))))
    content = as_text(detail.get("content")) or request.text("content")
    if request.name == "NotebookEdit":
        touch = FileTouch(path, Action.EDIT, (hunks.replacement("", request.text("new_source")),))
    elif detail.get("type") == "create":
        touch = FileTouch(path, Action.CREATE, hunks.whole_file(content))
    elif recorded or request.tool is Tool.EDIT:
        return Result(result.outcome, hunks=recorded)
    elif before := as_text(detail.get("originalFile")):
        touch = FileTouch(path, Action.EDIT, hunks.between_versions(before, content))
    else:
        touch = FileTouch(path, Action.OVERWRITE, hunks.whole_file(content))
    return Result(result.outcome, touches=(touch,))


def _recorded_hunk(hunk: dict[str, Any]) -> Hunk:
    start = hunk.get("newStart")
    is_line_number = type(start) is int and 0 <= start < 1 << 31
    return hunks.marked_lines(map(as_text, as_list(hunk.get("lines"))), start if is_line_number else None)


def _shell_call(request: Request, result: RawResult) -> ToolCall:
    ran = _shell_result(result)
    call = calls.describe(request, ran)
    if ran.exit_status is None:
        # A command that failed without a status never ran, so it wrote nothing.
        call = replace(call, outcome=result.outcome)
    if call.commits or not shell.may_commit(request.command):
        return call
    sha = as_text(field(result.detail(), "gitOperation", "commit", "sha"))
    return replace(call, commits=(Commit(sha),)) if sha else call


def _shell_result(result: RawResult) -> Result:
    text = result.text()
    if result.outcome is Outcome.APPLIED:
        # No status is recorded: the command may be grep finding nothing, or still run in the background.
        return calls.shell_result(None, _without_notices(text))
    if failure := _EXIT_STATUS.match(text):
        return calls.shell_result(failure[1], _without_notices(text[failure.end() :]))
    return Result(result.outcome)


def _without_notices(output: str) -> str:
    return _SHELL_NOTICE.sub("", without_elements(output, ["system-reminder"]))


def _task(request: Request, result: RawResult) -> Todo:
    key = request.arguments.get("taskId") or field(result.detail(), "task", "id")
    is_done = request.arguments.get("status") in ("completed", "deleted")
    return Todo(str(key or request.text("subject")), request.text("subject"), is_done)
