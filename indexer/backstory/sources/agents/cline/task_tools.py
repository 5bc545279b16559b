"""The tool calls of a task. Their results are sentences."""

import re
from typing import Any

from backstory.domain import Outcome
from backstory.sources.toolkit import calls, search_replace
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.turns import element
from backstory.sources.toolkit.values import as_list, first_text, parse_json
from backstory.text.plain import split_lines

_TOOLS = {
    "read_file": Tool.READ,
    "write_to_file": Tool.WRITE,
    "new_rule": Tool.WRITE,
    "replace_in_file": Tool.EDIT,
    "apply_patch": Tool.PATCH,
    "execute_command": Tool.SHELL,
    "ask_followup_question": Tool.QUESTION,
}
_OTHER_TOOLS = """
    access_mcp_resource act_mode_respond attempt_completion browser_action condense focus_chain generate_explanation
    list_code_definition_names list_files load_mcp_documentation new_task plan_mode_respond plan_mode_response
    report_bug search_files summarize_task use_mcp_tool use_skill use_subagents web_fetch web_search
""".split()
_CALL = re.compile(rf"(?<!`)<({'|'.join([*_TOOLS, *_OTHER_TOOLS])})>")
_ARGUMENT = re.compile(r"<(\w+)>")
_FAILURES = ("The tool execution failed", "Command was cancelled", "Command cancelled", "Command terminated")
_COMMAND_REPORT = re.compile(r"Command (?:.*exit code (-?\d+))?.*\n?(?:Output:\n)?")
_FEEDBACK = re.compile(r"provided the following feedback:\n<feedback>\n(.*?)\n</feedback>", re.DOTALL)
_FEEDBACK_FOLLOWS = ("The user denied this", "Command is still running")


def split_calls(reply: str) -> tuple[str, list[tuple[str, dict[str, Any]]]]:
    """A reply's prose, and the calls that are written in it. One that was cut short never ran."""
    found: list[tuple[str, dict[str, Any]]] = []
    prose, position = [], 0
    while opening := _CALL.search(reply, position):
        prose.append(reply[position : opening.start()])
        closing = f"</{opening[1]}>"
        if (end := reply.find(closing, opening.end())) < 0:
            return "".join(prose), found
        found.append((opening[1], _arguments(reply[opening.end() : end])))
        position = end + len(closing)
    return "".join(prose) + reply[position:], found


def request(name: str, arguments: dict[str, Any], directory: str) -> Request:
    blocks = search_replace.blocks(split_lines(first_text(arguments, "diff")))
    respelled = {
        "path": first_text(arguments, "path", "absolutePath"),
        "pattern": first_text(arguments, "regex", "tool_name"),
        "edits": [{"old_string": block.old, "new_string": block.new} for block in blocks],
    }
    return calls.request(_TOOLS, name, arguments | respelled, directory)


def result(request: Request, text: str) -> Result:
    if text.startswith("The user denied this"):
        return Result(Outcome.REJECTED)
    if text.startswith(_FAILURES):
        return Result(Outcome.FAILED)
    if request.tool is Tool.SHELL and (report := _COMMAND_REPORT.match(text)):
        # Older versions record no exit code, so a command that ran may still have failed.
        return calls.shell_result(report[1], text[report.end() :], Outcome.UNKNOWN)
    if request.tool is Tool.QUESTION:
        options = as_list(request.arguments.get("options")) or parse_json(request.text("options"))
        answer = element(text, "answer") or ""
        return Result(Outcome.APPLIED, choices=(calls.choice(request.text("question"), [answer], options),))
    return Result(Outcome.APPLIED)


def feedback(text: str) -> list[str]:
    """What the user typed in turning a call down, or while its command ran."""
    return _FEEDBACK.findall(text)[-1:] if text.startswith(_FEEDBACK_FOLLOWS) else []


def _arguments(call: str) -> dict[str, Any]:
    """A file's content may hold tags of any name, so it runs to the last end tag of its own."""
    arguments, position = {}, 0
    while opening := _ARGUMENT.search(call, position):
        closing = f"</{opening[1]}>"
        find = call.rfind if opening[1] in ("content", "diff") else call.find
        if (end := find(closing, opening.end())) < 0:
            break
        arguments[opening[1]], position = call[opening.end() : end].strip(), end + len(closing)
    return arguments
