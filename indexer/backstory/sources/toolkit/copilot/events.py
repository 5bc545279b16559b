"""Turn the log's events into a conversation."""

import re
from typing import Any

from msgspec.structs import replace

from backstory.domain import Outcome, Role, Turn
from backstory.sources.skips import NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit import turns
from backstory.sources.toolkit.calls import Result, Tool
from backstory.sources.toolkit.conversation import Call, Conversation
from backstory.sources.toolkit.copilot import forms, tools
from backstory.sources.toolkit.copilot.todos import TodoTable
from backstory.sources.toolkit.jsonl import Records
from backstory.sources.toolkit.values import as_object, as_objects, as_time, field, first_text, joined_text

_SILENT_FAMILIES = frozenset(
    "abort assistant auto_mode_switch command elicitation exit_plan_mode external_tool hook mcp model permission "
    "sampling session skill subagent system tool tool_search user_input".split()
)
_USERS_SOURCE = re.compile(r"(?:user|command-.*|autopilot-objective)?")
_TERMINAL_NOTICE = re.compile(r"\[Terminal \S+ notification: ")
_DENIALS = ("denied", "reject", "cancel")


class EventLog:
    """Give `tail` if a later reading could begin at a prompt."""

    def __init__(self, conversation: Conversation, records: Records[Any], tail: Records[Any] | None = None) -> None:
        self.remote = ""
        self._conversation, self._records, self._tail = conversation, records, tail
        self._shells, self._todos = tools.Shells(), TodoTable()
        self._tasks: dict[str, str] = {}
        """By thread, the task that a subagent was started with, until its first message repeats it."""
        self._unmarked_subagents: list[str] = []
        """VS Code logs a subagent's events as if they were the user's and the agent's. These are at work."""
        self._delegations: dict[str, str] = {}
        """By their task, the calls whose subagent has yet to begin."""

    def add(self, event: dict[str, Any]) -> None:
        conversation, data, time = self._conversation, as_object(event.get("data")), as_time(event.get("timestamp"))
        thread, key = (
            first_text(event, "agentId") or first_text(data, "parentToolCallId"),
            first_text(data, "toolCallId"),
        )
        worker, call = thread or "".join(self._unmarked_subagents[-1:]), conversation.calls.get(key)
        match kind := first_text(event, "type"):
            case "session.start" | "session.resume" | "session.context_changed":
                context = as_object(data.get("context")) or data
                conversation.visit(first_text(context, "cwd"), first_text(context, "branch"))
                self.remote = _remote(context) or self.remote
            case "user.message" if "content" not in data:
                self._records.skip(NOT_UNDERSTOOD)
            case "user.message" if thread:
                self._add_task(joined_text(data["content"]), data, time, thread)
            case "user.message":
                self._add_prompt(_without_injections(data), first_text(data, "source"), time)
            case "tool.user_requested" if command := first_text(data.get("arguments"), "command"):
                self._add_aside(f"! {command}", time)
            case "session.schedule_created" if data.get("origin") == "user":
                self._add_aside(first_text(data, "displayPrompt", "prompt"), time)
            case "assistant.message":
                conversation.reply(joined_text(data.get("content")), time, worker)
                for requested in as_objects(data.get("toolRequests")):
                    self._add_call(requested, time, worker)
            case "tool.execution_start" if not call:
                self._add_call(data, time, worker)
            case "subagent.started" if call:
                task = self._tasks[thread or key] = call.request.text("prompt")
                conversation.prompt(task, time, thread or key)
            case "permission.completed" if first_text(data.get("result"), "kind").startswith(_DENIALS):
                conversation.result(key, Result(Outcome.REJECTED, reason=first_text(data["result"], "feedback")), time)
            case "human_response.recorded":
                self._add_response(key, data, time)
            case "tool.execution_complete":
                self._unmarked_subagents = [each for each in self._unmarked_subagents if each != key]
                if call and call.result is None:
                    self._complete(key, call, data, time)
            case "session.compaction_complete" | "session.context_cleared" if data.get("success") is not False:
                conversation.compaction(time, thread)
            case _ if kind.partition(".")[0] not in _SILENT_FAMILIES:
                self._records.skip(unknown("event", kind, event))

    def _add_prompt(self, text: str, source: str, time: float | None) -> None:
        if not text.strip():
            return
        if delegation := self._delegations.pop(text.strip(), ""):
            self._unmarked_subagents.append(delegation)
            self._conversation.prompt_shown_as(text, turns.message("", Role.USER, text, time, delegation))
            return
        self._unmarked_subagents, self._delegations = [], {}
        # To-dos are updated by key, so a later reading must begin before the open ones were made.
        tail = None if self._todos.has_open_items else self._tail
        self._todos = self._todos if self._todos.has_open_items else TodoTable()
        is_typed = _USERS_SOURCE.fullmatch(source) and not _TERMINAL_NOTICE.match(text)
        self._conversation.prompt_shown_as(text, _said(text, time) if is_typed else None, tail)

    def _add_task(self, text: str, data: dict[str, Any], time: float | None, thread: str) -> None:
        if not first_text(data, "source").startswith("agent-"):
            text = _without_injections(data)
        if text.strip() != self._tasks.pop(thread, "").strip():
            self._conversation.prompt(text, time, thread)

    def _add_aside(self, text: str, time: float | None) -> None:
        self._conversation.aside(_said(text, time), str(time))

    def _add_call(self, call: dict[str, Any], time: float | None, thread: str) -> None:
        request = tools.request(
            first_text(call, "name", "toolName"), call.get("arguments"), self._conversation.directory
        )
        if request.name == "runSubagent":
            self._delegations[request.text("prompt").strip()] = first_text(call, "toolCallId")
        if request.name != "report_intent":
            self._conversation.call(first_text(call, "toolCallId"), request, time, thread)

    def _add_response(self, key: str, data: dict[str, Any], time: float | None) -> None:
        response, calls = as_object(data.get("response")), self._conversation.calls
        if (result := forms.recorded(response)) is None:
            self._records.skip(NOT_UNDERSTOOD)
            return
        name = "exit_plan_mode" if response["responseKind"] == "exit_plan_mode" else "ask_user"
        key = key or next((key for key, call in calls.items() if call.request.name == name and not call.result), "")
        if not key or key not in calls:
            self._add_call({"toolCallId": key, "name": name, "arguments": response}, time, "")
        call, is_human = calls[key], data.get("actor") != "host_automation"
        self._conversation.plan_in_full(call, first_text(response, "planContent"))
        self._settle(key, call, result if is_human else Result(result.outcome), time)
        if is_human and response.get("approved") is True:
            self._add_aside(first_text(response, "feedback"), time)

    def _complete(self, key: str, call: Call, data: dict[str, Any], time: float | None) -> None:
        request, output = call.request, joined_text(field(data, "result", "content"))
        result = tools.result(request, data)
        if finished := self._shells.finish(request, data):
            self._conversation.result(*finished, time)
        elif request.name == "sql" and result.outcome is Outcome.APPLIED:
            call.request = self._todos.run(request)
        self._settle(key, call, result, time)
        if request.tool is Tool.SHELL and self._shells.goes_on(key, output):
            call.result = None  # Its end is awaited, even past a prompt.
        if request.name == tools.REPORTING and result.outcome is Outcome.APPLIED:
            self._conversation.reply(request.text("summary"), time, call.turn.subagent, stream=tools.REPORTING)

    def _settle(self, key: str, call: Call, result: Result, time: float | None) -> None:
        if call.request.tool is Tool.QUESTION:
            # Only now, since the call is named by what it was about when it was made.
            question = {"question": call.request.text("question", "message")}
            call.request = replace(call.request, arguments=question)
        self._conversation.result(key, result, time)


def _said(text: str, time: float | None) -> Turn | None:
    return turns.message("", Role.USER, text, time)


def _without_injections(data: dict[str, Any]) -> str:
    text, source = joined_text(data.get("content")), first_text(data, "source")
    is_injected = source.startswith(("skill-", "agent-", "system")) or text.startswith("<skill-context")
    if is_injected or data.get("isAutopilotContinuation") is True:
        return ""
    return turns.without_elements(text, ("system_notification", "current_datetime", "reminder"))


def _remote(context: dict[str, Any]) -> str:
    host, repository = first_text(context, "repositoryHost"), first_text(context, "repository")
    if host == "dev.azure.com":
        repository = "/_git/".join(repository.rsplit("/", 1))
    elif host == "ssh.dev.azure.com":
        repository = f"v3/{repository}"
    return f"https://{host}/{repository}" if host and repository else ""
