"""Codex's tool calls. A patch may come within a shell command, and an event may tell more than the output."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from backstory.domain import Action, Choice, FileTouch, Outcome
from backstory.sources.agents.codex import outputs
from backstory.sources.toolkit import calls, hunks, patches
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import (
    as_list,
    as_object,
    as_objects,
    as_text,
    embedded_object,
    field,
    first_text,
)

_TOOLS = {
    **dict.fromkeys(("shell", "shell_command", "exec_command", "container.exec", "local_shell"), Tool.SHELL),
    "apply_patch": Tool.PATCH,
    "read_file": Tool.READ,
    "update_plan": Tool.TODOS,
    "request_user_input": Tool.QUESTION,
}
_STATUSES = {"completed": Outcome.APPLIED, "failed": Outcome.FAILED, "declined": Outcome.REJECTED}
_PRINTED_FILE = re.compile(
    r"""(?:^|&& |; )(?:cat|nl -ba|sed -n \S+|(?:head|tail)(?: -n)?(?: -?\d+)?|Get-Content) +"""
    r"""(['"]?)([\w./][\w./@+-]*)\1(?= *(?:$|&&|;|\|))""",
    re.MULTILINE,
)


def request(item: dict[str, Any], directory: str) -> Request:
    name = first_text(item, "name") or first_text(item, "type").removesuffix("_call")
    return calls.request(_TOOLS, name, item.get("arguments") or item.get("input") or item.get("action"), directory)


def add_output(conversation: Conversation, key: str, output: Any, time: float | None) -> None:
    if (call := conversation.calls.get(key)) is None:
        return
    result = outputs.result(output)
    if call.request.name == "write_stdin" and result.outcome is not Outcome.UNKNOWN:
        # The rest of a slow command's output, such as that of a commit with hooks.
        conversation.result(f"process {call.request.arguments.get('session_id')}", result, time)
    elif call.request.tool is Tool.SHELL and (process := outputs.running_process(output)):
        conversation.calls[f"process {process}"] = call
    if call.result is None or call.result.outcome is Outcome.UNKNOWN:
        result = replace(result, touches=call.result.touches) if call.result else with_reads(call.request, result)
        conversation.result(key, replace(result, choices=_choices(call.request, embedded_object(output))), time)


def add_changes(conversation: Conversation, event: dict[str, Any], time: float | None) -> None:
    """An edit event, which knows better than the patch's text what was changed."""
    key = first_text(event, "call_id", "id")
    call = conversation.calls.get(key)
    directory = call.request.working_directory if call else conversation.directory
    request = Request("apply_patch", Tool.PATCH, {}, directory)
    touches = tuple(touch for item in as_object(event.get("changes")).items() for touch in _changed(request, *item))
    if call is None:
        for script_key, script in conversation.calls.items():
            if script.request.name == "exec" and script.request.tool is Tool.PATCH and script.result is None:
                conversation.result(script_key, Result(touches=()))
        conversation.call(key, replace(request, arguments={"description": key}), time)
    outcome = _STATUSES.get(first_text(event, "status")) or calls.outcome_of(event.get("success"))
    conversation.result(key, Result(outcome, touches=touches or None), time)


def add_execution(conversation: Conversation, item: dict[str, Any], time: float | None) -> None:
    key = first_text(item, "id")
    if key not in conversation.calls:
        arguments = {"command": item.get("command"), "cwd": item.get("cwd")}
        conversation.call(key, Request("exec_command", Tool.SHELL, arguments, conversation.directory), time)
    outcome = _STATUSES.get(first_text(item, "status"), Outcome.UNKNOWN)
    exit_code = None if outcome is Outcome.REJECTED else item.get("exit_code")
    result = calls.shell_result(exit_code, first_text(item, "aggregated_output"), outcome)
    conversation.result(key, with_reads(conversation.calls[key].request, result), time)


def with_reads(request: Request, result: Result) -> Result:
    """Codex has no tool for reading: it prints files in the shell."""
    if request.tool is not Tool.SHELL or "cd " in request.command or "<<" in request.command:
        return result
    paths = dict.fromkeys(request.resolve(found[2]) for found in _PRINTED_FILE.finditer(request.command[:4000]))
    reads = [FileTouch(path, Action.READ) for path in paths]
    return replace(result, touches=(*calls.describe(request, Result()).touches, *reads)) if reads else result


def _changed(request: Request, name: str, change: Any) -> Iterator[FileTouch]:
    path, kind = request.resolve(name), first_text(change, "type")
    if kind == "add":
        yield FileTouch(path, Action.CREATE, hunks.whole_file(first_text(change, "content")))
    elif kind == "delete":
        yield FileTouch(path, Action.DELETE)
    else:
        target = first_text(change, "move_path")
        changes = patches.unified_diff(first_text(change, "unified_diff"))
        yield from patches.changed_file(path, changes, target and request.resolve(target))


def _choices(request: Request, output: dict[str, Any]) -> tuple[Choice, ...]:
    def picked(question: dict[str, Any]) -> list[str]:
        answers = as_list(field(output, "answers", first_text(question, "id"), "answers"))
        return [as_text(answer).removeprefix("user_note: ") for answer in answers]

    questions = as_objects(request.arguments.get("questions")) if request.tool is Tool.QUESTION else []
    return tuple(calls.choice(first_text(q, "question"), picked(q), q.get("options")) for q in questions)
