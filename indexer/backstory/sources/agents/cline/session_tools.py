"""The tool calls of a session. Cline accepts their arguments in many shapes, and saves them as the model gave them."""

import re
import shlex
from typing import Any

from backstory.domain import Action, FileTouch, Outcome
from backstory.sources.toolkit import calls, hunks
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.turns import element
from backstory.sources.toolkit.values import as_list, as_object, as_text, field, first_text, joined_text, parse_json

_TOOLS = {
    "read_files": Tool.READ,
    "run_commands": Tool.SHELL,
    "editor": Tool.EDIT,
    "apply_patch": Tool.PATCH,
    "ask_question": Tool.QUESTION,
}
_DENIAL = re.compile(
    r'This tool call was rejected by the user|Tool "[^"]*" was denied by user|(The u|U)ser (denied|rejected) '
    r"|Tool execution was cancelled because the user"
)
_EXIT_CODE = re.compile(r"Command exited with code (-?\d+)")
_WRAPPER_LINE = re.compile(r"^\[(Command exited with code -?\d+|stderr)\]\n?", re.MULTILINE)
_NO_ANSWER = "[User dismissed the question]"


def requests(name: str, given: Any, directory: str) -> list[Request]:
    """One for each command or file, since each has a result of its own."""
    arguments = as_object(given)
    each: list[Any]
    match name:
        case "run_commands":
            each = [{"command": _command(entry)} for entry in _entries(given, "commands")]
        case "read_files":
            files = _entries(given, "files", "file_paths", "paths")
            each = [{"path": as_text(file) or first_text(file, "path", "file_path", "filePath")} for file in files]
        case "editor":
            texts = {"old_string": arguments.get("old_text"), "new_string": arguments.get("new_text")}
            each = [arguments | texts]
        case "search_codebase" | "fetch_web_content":
            topics = (as_text(entry) or first_text(entry, "url") for entry in _entries(given, "queries", "requests"))
            each = [{"query": ", ".join(topics)}]
        case _:
            each = [{"description": arguments.get("task")} | arguments if arguments else given]
    return [calls.request(_TOOLS, name, one, directory) for one in each]


def result(request: Request, block: dict[str, Any], number: int, *, is_interactive: bool) -> Result:
    """That of the call's request with this number."""
    content = block.get("content")
    parsed = parse_json(content) if isinstance(content, str) else content
    if block.get("is_error"):
        error = first_text(parsed, "error") or joined_text(content)
        if _DENIAL.match(error):
            return Result(Outcome.REJECTED, reason="" if number else element(error, "feedback") or "")
        return Result(Outcome.FAILED)
    if request.tool is Tool.QUESTION:
        return _answer(request, joined_text(content), is_interactive=is_interactive)
    reports = [each for each in as_list(parsed) or [parsed] if "success" in as_object(each)]
    if number >= len(reports):
        return Result(Outcome.APPLIED if request.tool is Tool.OTHER else Outcome.UNKNOWN)
    outcome, output = calls.outcome_of(reports[number]["success"]), joined_text(reports[number].get("result"))
    if request.tool is Tool.SHELL:
        code = _EXIT_CODE.match(first_text(reports[number], "error"))
        return calls.shell_result(code and code[1], _WRAPPER_LINE.sub("", output), outcome)
    if request.tool is Tool.EDIT and output.startswith("File created") and (path := request.text("path")):
        created = FileTouch(request.resolve(path), Action.CREATE, hunks.whole_file(request.text("new_text")))
        return Result(outcome, touches=(created,))
    return Result(outcome)


def _answer(request: Request, answer: str, *, is_interactive: bool) -> Result:
    options = as_list(request.arguments.get("options"))
    # With no terminal to ask in, Cline itself picks the first option.
    if answer == _NO_ANSWER or (not is_interactive and options[:1] == [answer]):
        return Result(Outcome.APPLIED)
    return Result(Outcome.APPLIED, choices=(calls.choice(request.text("question"), [answer], options),))


def _entries(given: Any, *spellings: str) -> list[Any]:
    entries = next(filter(None, (field(given, spelling) for spelling in spellings)), given)
    return as_list(entries) or [entries]


def _command(entry: Any) -> str:
    arguments = shlex.join(map(as_text, as_list(field(entry, "args"))))
    return as_text(entry) or f"{first_text(entry, 'command', 'cmd')} {arguments}".strip()
