"""Copilot's tools, and what came of a call."""

import re
from typing import Any

from msgspec.structs import replace

from backstory.domain import Outcome
from backstory.sources.toolkit import calls, patches
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.copilot import forms
from backstory.sources.toolkit.values import field, first_text, joined_text

REPORTING = "task_complete"
"""The tool whose argument is the agent's closing report."""

_TOOLS = {
    **dict.fromkeys(("view", "read_file"), Tool.READ),
    **dict.fromkeys(("edit", "str_replace", "insert", "insert_edit_into_file"), Tool.EDIT),
    **dict.fromkeys(("replace_string_in_file", "multi_replace_string_in_file"), Tool.EDIT),
    **dict.fromkeys(("create", "create_file"), Tool.WRITE),
    **dict.fromkeys(("bash", "powershell", "run_in_terminal"), Tool.SHELL),
    **dict.fromkeys(("update_todo", "manage_todo_list"), Tool.TODOS),
    "apply_patch": Tool.PATCH,
    "exit_plan_mode": Tool.PLAN,
    "ask_user": Tool.QUESTION,
}
_LONGEST_ENDING = 1000
_EXITED = re.compile(r"<(?:exited|shellId: [^<>]* completed) with exit code (-?\d+)>\s*$")
_RUNNING = re.compile(r"<command (?:started in [\w ]+ )?with shellId: ([^\s<>]+)[^<>]*>\s*$")


def request(name: Any, arguments: Any, directory: str) -> Request:
    made = calls.request(_TOOLS, name, arguments, directory)
    if made.name == "str_replace_editor":
        return replace(made, tool=_TOOLS.get(made.text("command"), Tool.OTHER))
    return made


def result(request: Request, completion: dict[str, Any]) -> Result:
    output, outcome = joined_text(field(completion, "result", "content")), calls.outcome_of(completion.get("success"))
    if field(completion, "error", "code") in ("rejected", "denied"):
        return Result(Outcome.REJECTED, reason=first_text(completion["error"], "message").partition("feedback:")[2])
    if request.tool is Tool.SHELL:
        return _shell_result(completion)
    if request.tool in (Tool.QUESTION, Tool.PLAN) and outcome is Outcome.APPLIED:
        return forms.as_told_to_the_model(request, completion)
    diff = first_text(completion.get("result"), "detailedContent") if request.tool is Tool.EDIT else ""
    return Result(outcome, output, patches.unified_diff(diff))


class Shells:
    """A command that outlasts its call goes on in its shell, and the agent reads the rest with another tool."""

    def __init__(self) -> None:
        self._running: dict[str, tuple[str, str]] = {}
        """By the shell's id, the key of the call and its output so far."""

    def goes_on(self, key: str, report: str) -> bool:
        """Whether the call's report leaves its command running."""
        output, running = _cut(report, _RUNNING)
        if running:
            self._running[running] = key, output
        return bool(running)

    def finish(self, request: Request, completion: dict[str, Any]) -> tuple[str, Result] | None:
        """The key and result of the command whose end this call saw."""
        shell = request.text("shellId")
        if request.name not in ("read_bash", "read_powershell") or shell not in self._running:
            return None
        (key, earlier), later = self._running[shell], _shell_result(completion)
        output = later.output if later.output.startswith(earlier) else f"{earlier}\n{later.output}"
        if later.exit_status is None:
            self._running[shell] = key, output
            return None
        del self._running[shell]
        return key, replace(later, output=output)


def _shell_result(completion: dict[str, Any]) -> Result:
    output, running = _cut(joined_text(field(completion, "result", "content")), _RUNNING)
    output, worded_code = _cut(output, _EXITED)
    code = field(completion, "shellExecution", "exitCode")
    outcome = Outcome.UNKNOWN if running else calls.outcome_of(completion.get("success"))
    return calls.shell_result(code if isinstance(code, int) else worded_code, output, outcome)


def _cut(report: str, ending: re.Pattern[str]) -> tuple[str, str]:
    """What comes before the ending, and the ending's value if it is there."""
    found = ending.search(report, max(len(report) - _LONGEST_ENDING, 0))
    return (report[: found.start()].rstrip("\n"), found[1]) if found else (report, "")
