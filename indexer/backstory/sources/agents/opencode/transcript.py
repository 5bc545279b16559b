"""The turns of a session's messages. Version 1 keeps a message's parts beside it, and version 2 within it."""

from collections import Counter
from typing import Any

from backstory.domain import Kind, Outcome
from backstory.sources import skips
from backstory.sources.agents.opencode import tools
from backstory.sources.agents.opencode.plans import Draft
from backstory.sources.agents.opencode.records import Message, Session
from backstory.sources.toolkit import calls
from backstory.sources.toolkit.conversation import Conversation, is_identifiable
from backstory.sources.toolkit.values import as_object, as_objects, as_text, as_time, field, first_text

_SILENT_MESSAGES = ("agent-switched", "model-switched", "skill", "synthetic", "system")
_SILENT_PARTS = ("agent", "compaction", "file", "patch", "reasoning", "retry", "snapshot", "step-finish", "step-start")
_PREFACE_OF_A_TASK = "You are a subagent spawned by another session.\n"


class Transcript:
    def __init__(self, session: Session) -> None:
        self.conversation = Conversation(session.root, "" if session.id == session.root else session.id)
        self.conversation.visit(session.directory)
        self.skipped: Counter[str] = Counter([skips.DAMAGED] * session.is_damaged)
        self._first_undone = first_text(session.revert, "partID", "messageID")
        self._draft = Draft()
        self._last_prompt = ""
        self._may_be_replayed = False

    def add(self, message: Message) -> None:
        conversation, fields = self.conversation, message.fields
        self._reach(message.id)
        match message.kind:
            case _ if not fields:
                self.skipped[skips.DAMAGED] += 1
            case "user" if message.parts is not None:
                self._add_prompt_in_parts(message.parts, message.time)
            case "user" if isinstance(fields.get("text"), str):
                self._add_prompt(fields["text"].removeprefix(_PREFACE_OF_A_TASK), message.time)
            case "assistant" if fields.get("summary") is True:
                if field(fields, "time", "completed") and not fields.get("error"):
                    conversation.compaction(message.time)
            case "assistant" if message.parts is not None:
                self._add_reply(message, message.parts)
            case "assistant" if isinstance(fields.get("content"), list):
                self._add_reply(message, [("", part) for part in as_objects(fields["content"])])
            case "user" | "assistant":
                self.skipped[skips.NOT_UNDERSTOOD] += 1
            case "compaction":
                if fields.get("status") not in ("running", "failed"):
                    conversation.compaction(message.time)
            case "shell":
                request = tools.request("shell", {"command": fields.get("command")}, conversation.directory)
                output = first_text(fields, "output") or first_text(fields.get("output"), "output")
                result = calls.shell_result(fields.get("exit"), output, Outcome.UNKNOWN)
                conversation.finished_call(request, result, message.time)
            case "location-switched":
                conversation.visit(first_text(fields.get("location"), "directory"))
            case kind if kind not in _SILENT_MESSAGES:
                self.skipped[skips.unknown("message type", kind, [fields, *(p for _, p in message.parts or ())])] += 1

    def _reach(self, id: str) -> None:
        if id and id == self._first_undone:
            self.conversation.rewound = True

    def _add_prompt_in_parts(self, parts: list[tuple[str, dict[str, Any]]], time: float | None) -> None:
        text = "\n\n".join(filter(None, (self._typed_in(part) for _, part in parts)))
        # After a request that was too large, OpenCode compacts the session and repeats the prompt by itself.
        if not (self._may_be_replayed and self._last_prompt and text.startswith(self._last_prompt)):
            self._add_prompt(text, time)
        self._may_be_replayed = any(part.get("type") == "compaction" and part.get("overflow") for _, part in parts)
        for id, _ in parts:
            self._reach(id)

    def _typed_in(self, part: dict[str, Any]) -> str:
        match part.get("type"):
            case "text" if remark := as_object(field(part, "metadata", "opencodeComment")):
                return f"{first_text(remark, 'path')}: {first_text(remark, 'comment')}"
            case "text" if isinstance(part.get("text"), str):
                return "" if part.get("synthetic") or part.get("ignored") else as_text(part["text"])
            case "subtask":
                return f"/{command}" if (command := first_text(part, "command")) else first_text(part, "prompt")
        self._pass_over(part)
        return ""

    def _add_prompt(self, text: str, time: float | None) -> None:
        if text:
            # A fork's copy gets a new id, but it keeps its time.
            self.conversation.anchor(str(time or self.conversation.session))
            self.conversation.prompt(text, time)
            self._last_prompt = text

    def _add_reply(self, message: Message, parts: list[tuple[str, dict[str, Any]]]) -> None:
        self.conversation.visit(first_text(message.fields.get("path"), "cwd"))
        is_complete = bool(field(message.fields, "time", "completed"))
        for number, (id, part) in enumerate(parts, 1):
            self._reach(id)
            time = _start_of(part) or message.time
            match part.get("type"):
                case "text" if isinstance(text := part.get("text"), str):
                    is_whole = is_complete or number < len(parts) or field(part, "time", "end")
                    if (is_whole or is_identifiable(text)) and not (part.get("synthetic") or part.get("ignored")):
                        self.conversation.reply(text, time)
                case "tool":
                    self._add_call(part, time)
                case _:
                    self._pass_over(part)
        if message.fields.get("finish") == "stop":
            self._hand_over_plan(as_time(field(message.fields, "time", "completed")) or message.time)

    def _add_call(self, part: dict[str, Any], time: float | None) -> None:
        state = as_object(part.get("state"))
        if state.get("status") in ("pending", "streaming"):
            return  # Its arguments, by which it is named, are yet to come.
        request = tools.request(first_text(part, "tool", "name"), state.get("input"), self.conversation.directory)
        result = tools.result(request, state)
        if request.name == "plan_exit":
            self._hand_over_plan(time)
        self.conversation.call("", request, time)
        self.conversation.result("", result, as_time(field(state, "time", "end") or field(part, "time", "completed")))
        if result.outcome is Outcome.APPLIED:
            self._draft.follow(request)

    def _hand_over_plan(self, time: float | None) -> None:
        self.conversation.reply(self._draft.take(), time, kind=Kind.PLAN)

    def _pass_over(self, part: dict[str, Any]) -> None:
        if not part:
            self.skipped[skips.DAMAGED] += 1
        elif (kind := part.get("type")) == "text":
            self.skipped[skips.NOT_UNDERSTOOD] += 1
        elif kind not in _SILENT_PARTS:
            self.skipped[skips.unknown("part", kind, part)] += 1


def _start_of(part: dict[str, Any]) -> float | None:
    times = part.get("time") or field(part, "state", "time")
    return as_time(field(times, "start") or field(times, "created"))
