"""Codex's tool calls. Their output has no error flag, and a patch may come within a shell command or a script."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from backstory.domain import Action, Choice, FileTouch, Outcome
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
    joined_text,
)

_TOOLS = {
    **dict.fromkeys(("shell", "shell_command", "exec_command", "container.exec", "local_shell"), Tool.SHELL),
    "apply_patch": Tool.PATCH,
    "read_file": Tool.READ,
    "update_plan": Tool.TODOS,
    "request_user_input": Tool.QUESTION,
}
_STATUSES = {"completed": Outcome.APPLIED, "failed": Outcome.FAILED, "declined": Outcome.REJECTED}
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
_FAILURES = ("apply_patch verification failed", "patch rejected", "Script failed", "execution error", "failed to ")
_PRINTED_FILE = re.compile(
    r"""(?:^|&& |; )(?:cat|nl -ba|sed -n \S+|(?:head|tail)(?: -n)?(?: -?\d+)?|Get-Content) +"""
    r"""(['"]?)([\w./][\w./@+-]*)\1(?= *(?:$|&&|;|\|))""",
    re.MULTILINE,
)


def request(item: dict[str, Any], directory: str) -> Request:
    name = first_text(item, "name") or first_text(item, "type").removesuffix("_call")
    if name == "exec" and (patch := patches.patches_in_javascript(first_text(item, "input"))):
        return Request(name, Tool.PATCH, {"input": patch}, directory)
    return calls.request(_TOOLS, name, item.get("arguments") or item.get("input") or item.get("action"), directory)


def add_output(conversation: Conversation, key: str, output: Any, time: float | None) -> None:
    if (call := conversation.calls.get(key)) is None:
        return
    wrapped = embedded_object(output)
    text = first_text(wrapped, "output", "content") or joined_text(output)
    preamble = text[:400].partition("Output:")[0]
    exit_code = found[1] if (found := _EXIT_CODE.search(preamble)) else field(wrapped, "metadata", "exit_code")
    running = _STILL_RUNNING.search(preamble)
    if "rejected by user" in preamble[:100]:
        outcome = Outcome.REJECTED
    elif running or preamble.startswith("aborted"):
        outcome = Outcome.UNKNOWN
    else:
        outcome = calls.shell_outcome(exit_code, Outcome.FAILED if text.startswith(_FAILURES) else Outcome.APPLIED)
    if call.request.name == "write_stdin" and outcome is not Outcome.UNKNOWN:
        # The rest of a slow command's output, such as that of a commit with hooks.
        process = f"process {call.request.arguments.get('session_id')}"
        conversation.result(process, Result(outcome, text), time)
    elif running and call.request.tool is Tool.SHELL:
        conversation.calls[f"process {running[1]}"] = call
    if call.result is None or call.result.outcome is Outcome.UNKNOWN:
        touches = call.result.touches if call.result else _reads(call.request)
        conversation.result(key, Result(outcome, text, touches=touches, choices=_choices(call.request, wrapped)), time)


def add_changes(conversation: Conversation, event: dict[str, Any], time: float | None) -> None:
    """An edit event, which knows better than the patch's text what was changed."""
    key = first_text(event, "call_id", "id")
    call = conversation.calls.get(key)
    directory = call.request.working_directory if call else conversation.directory
    request = Request("apply_patch", Tool.PATCH, {}, directory)
    touches = tuple(touch for item in as_object(event.get("changes")).items() for touch in _changed(request, *item))
    if call is None:
        for script_key, script in conversation.calls.items():
            if script.request.name == "exec" and script.result is None:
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
    if outcome is not Outcome.REJECTED:
        outcome = calls.shell_outcome(item.get("exit_code"), outcome)
    touches = _reads(conversation.calls[key].request)
    conversation.result(key, Result(outcome, first_text(item, "aggregated_output"), touches=touches), time)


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


def _reads(request: Request) -> tuple[FileTouch, ...] | None:
    """Codex has no tool for reading: it prints files in the shell."""
    if request.tool is not Tool.SHELL or "cd " in request.command or "<<" in request.command:
        return None
    paths = dict.fromkeys(request.resolve(found[2]) for found in _PRINTED_FILE.finditer(request.command[:4000]))
    if not paths:
        return None
    return (*calls.describe(request, Result()).touches, *(FileTouch(path, Action.READ) for path in paths))


def _choices(request: Request, output: dict[str, Any]) -> tuple[Choice, ...]:
    def picked(question: dict[str, Any]) -> list[str]:
        answers = as_list(field(output, "answers", first_text(question, "id"), "answers"))
        return [as_text(answer).removeprefix("user_note: ") for answer in answers]

    questions = as_objects(request.arguments.get("questions")) if request.tool is Tool.QUESTION else []
    return tuple(calls.choice(first_text(q, "question"), picked(q), q.get("options")) for q in questions)
