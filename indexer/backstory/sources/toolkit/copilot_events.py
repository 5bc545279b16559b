"""The event log of GitHub Copilot's agent, which its command line and its VS Code extension both write."""

import re
from typing import Any

from msgspec.structs import replace

from backstory.domain import Outcome
from backstory.sources.skips import NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit import calls, patches, turns
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.jsonl import Records
from backstory.sources.toolkit.values import as_object, as_objects, as_time, field, first_text, joined_text

TOOLS = {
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
_SILENT_FAMILIES = frozenset(
    "abort assistant auto_mode_switch command elicitation exit_plan_mode external_tool hook mcp permission sampling "
    "session skill subagent system tool user_input".split()
)
_EXIT_CODE = re.compile(r"<(?:exited|shellId: [^<>]* completed) with exit code (-?\d+)>\s*$")
_ANSWER_LABEL = re.compile(r"^User (?:responded|selected): *")


def add_event(
    conversation: Conversation, event: dict[str, Any], records: Records[Any], tail: Records[Any] | None = None
) -> None:
    data, time = as_object(event.get("data")), as_time(event.get("timestamp"))
    thread, key = first_text(event, "agentId") or first_text(data, "parentToolCallId"), first_text(data, "toolCallId")
    match kind := first_text(event, "type"):
        case "session.start" | "session.resume" | "session.context_changed":
            context = as_object(data.get("context")) or data
            conversation.visit(first_text(context, "cwd"), first_text(context, "branch"))
        case "user.message" if "content" not in data:
            records.skip(NOT_UNDERSTOOD)
        case "user.message":
            conversation.prompt(_typed(data), time, thread, tail)
        case "assistant.message":
            conversation.reply(joined_text(data.get("content")), time, thread)
            for requested in as_objects(data.get("toolRequests")):
                _add_call(conversation, requested, time, thread)
        case "tool.execution_start" if key not in conversation.calls:
            _add_call(conversation, data, time, thread)
        case "permission.completed" if first_text(data.get("result"), "kind").startswith(
            ("denied", "reject", "cancel")
        ):
            conversation.result(key, Result(Outcome.REJECTED, reason=first_text(data["result"], "feedback")), time)
        case "tool.execution_complete" if call := conversation.calls.get(key):
            if call.result is None:
                conversation.result(key, _result(call.request, data), time)
        case "session.compaction_complete":
            conversation.compaction(time, thread)
        case _ if kind.partition(".")[0] not in _SILENT_FAMILIES:
            records.skip(unknown("event", kind, event))


def _typed(data: dict[str, Any]) -> str:
    text = joined_text(data.get("content"))
    is_injected = first_text(data, "source").startswith(("skill-", "agent-", "system")) or text.startswith(
        "<skill-context"
    )
    if is_injected or data.get("isAutopilotContinuation") is True:
        return ""
    return turns.without_elements(text, ("system_notification", "current_datetime", "reminder"))


def _add_call(conversation: Conversation, call: dict[str, Any], time: float | None, thread: str) -> None:
    request = calls.request(TOOLS, first_text(call, "name", "toolName"), call.get("arguments"), conversation.directory)
    if request.name == "str_replace_editor":
        request = replace(request, tool=TOOLS.get(request.text("command"), Tool.OTHER))
    if request.name != "report_intent":
        conversation.call(first_text(call, "toolCallId"), request, time, thread)


def _result(request: Request, data: dict[str, Any]) -> Result:
    output = joined_text(field(data, "result", "content"))
    outcome = calls.outcome_of(data.get("success"))
    if field(data, "error", "code") in ("rejected", "denied"):
        feedback = first_text(data["error"], "message").partition("feedback:")[2]
        return Result(Outcome.REJECTED, reason=feedback)
    if request.tool is Tool.SHELL and (ending := _EXIT_CODE.search(output[-200:])):
        return Result(calls.shell_outcome(ending[1]), output)
    if request.tool is Tool.QUESTION and outcome is Outcome.APPLIED:
        answer = _ANSWER_LABEL.sub("", output)
        return Result(
            outcome, choices=(calls.choice(request.text("question"), [answer], request.arguments.get("choices")),)
        )
    diff = first_text(data.get("result"), "detailedContent") if request.tool is Tool.EDIT else ""
    return Result(outcome, output, patches.unified_diff(diff))
