"""What each record of a rollout adds. Most things are there twice: as the model saw them, and as the user did."""

import re
from typing import Any

from backstory.domain import Kind
from backstory.sources.agents.codex import scripts, tools, wording
from backstory.sources.agents.codex.archive import Rollout
from backstory.sources.agents.codex.prompts import Prompts
from backstory.sources.skips import NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit import turns
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import as_count, as_object, as_text, as_time, field, first_text, joined_text

_TEXT_FIELDS = {"message", "content"}
_SILENT_RECORDS = frozenset(
    "session_state world_state inter_agent_communication inter_agent_communication_metadata token_usage_record "
    "retained_context".split()
)
_SILENT_ITEMS = frozenset(
    "reasoning ghost_snapshot compaction compaction_summary context_compaction tool_search_call tool_search_output "
    "image_generation_call additional_tools configuration_update Reasoning WebSearch ImageView ImageGeneration "
    "ContextCompaction McpToolCall DynamicToolCall CollabAgentToolCall HookPrompt SubAgentActivity Extension Sleep "
    "FunctionCallOutput".split()
)
_SILENT_EVENT = re.compile(
    r"token_count|error|warning|stream_error|context_compacted|item_started|turn_(diff|complete)|task_complete"
    r"|(agent_reasoning|thread|collab|guardian|hook|undo|mcp|dynamic_tool|image_generation|view_image|web_search).*"
    r"|.*(_begin|_delta|_request|_update)|exec_command_end|raw_response_completed|sub_agent_activity"
)


class Events:
    """`started` is the time of records that have none, as in the oldest files."""

    def __init__(self, conversation: Conversation, started: float | None, *, has_prompt_events: bool) -> None:
        self._conversation, self._started = conversation, started
        self._prompts = Prompts(conversation, has_events=has_prompt_events)
        self._scripts = scripts.Scripts(conversation)
        self._last_reply: dict[str, str] = {}
        """By stream."""
        self.copied_from: str | None = None

    def add(self, record: dict[str, Any], records: Rollout, tail: Rollout | None = None) -> None:
        kind, payload = as_text(record.get("type")), as_object(record.get("payload"))
        time = as_time(record.get("timestamp"))
        if kind == "event_msg":
            problem = self._add_event(payload, time, tail)
        elif kind == "response_item":
            is_summary = field(record, "metadata", "compaction_output") is True
            problem = "" if is_summary else self._add_response_item(payload, time, is_paginated="ordinal" in record)
        elif "payload" in record:
            problem = self._add_context(kind, payload, time)
        else:
            is_old_bookkeeping = not kind and ("record_type" in record or "id" in record)
            problem = "" if is_old_bookkeeping else self._add_response_item(record, time or self._started)
            self._prompts.confirm()
        if problem:
            records.skip(problem)

    def _add_context(self, kind: str, payload: dict[str, Any], time: float | None) -> str:
        """Returns the reason if the record was skipped."""
        conversation = self._conversation
        if kind == "turn_context":
            conversation.visit(first_text(payload, "cwd"))
            self._start_turn(payload)
        elif kind == "compacted":
            # Older versions save the summary like a reply, but never show it.
            reply, shown = self._last_reply.pop("model", ""), self._last_reply.get("event")
            if reply and reply != shown and first_text(payload, "message").rstrip().endswith(reply):
                conversation.take_back_reply()
            conversation.compaction(time)
        elif kind == "session_meta":
            if (thread := first_text(payload, "id")) not in ("", conversation.session):
                self.copied_from = self.copied_from or thread
        elif kind not in _SILENT_RECORDS:
            return unknown("record type", kind, payload)
        return ""

    def _add_event(self, event: dict[str, Any], time: float | None, tail: Rollout | None) -> str:
        """Returns the reason if the event was skipped."""
        is_item = event.get("type") == "item_completed"
        event = as_object(event.get("item")) if is_item else event
        match kind := as_text(event.get("type")):
            case "user_message" | "UserMessage" | "agent_message" | "AgentMessage" if not event.keys() & _TEXT_FIELDS:
                return NOT_UNDERSTOOD
            case "user_message" | "UserMessage":
                self._prompts.add_event(event.get("message") or event.get("content"), time, tail)
            case "agent_message" | "AgentMessage":
                self._add_reply(joined_text(event.get("message") or event.get("content")), time, "event")
                self._prompts.note_questions(event.get("questions"))
            case "Plan":
                self._conversation.reply(first_text(event, "text"), time, kind=Kind.PLAN, stream="event")
            case "task_started" | "turn_started":
                self._start_turn(event)
            case "patch_apply_end" | "FileChange":
                self._scripts.note_item(event)
                tools.add_changes(self._conversation, event, time)
            case "CommandExecution":
                if event.get("source") != "user_shell":
                    self._scripts.note_item(event)
                    tools.add_execution(self._conversation, event, time)
            case "thread_goal_updated":
                self._prompts.add_goal(event)
            case "entered_review_mode" | "EnteredReviewMode":
                self._prompts.enter_review(event)
            case "exited_review_mode" | "ExitedReviewMode" | "turn_aborted":
                self._prompts.leave_review()
            case "thread_rolled_back":
                self._conversation.withdraw(as_count(event.get("num_turns")) or 0)
            case _ if kind not in _SILENT_ITEMS and not _SILENT_EVENT.fullmatch(kind):
                return unknown("item type" if is_item else "event", kind, event)
        return ""

    def _add_response_item(self, item: dict[str, Any], time: float | None, *, is_paginated: bool = False) -> str:
        """Returns the reason if the item was skipped."""
        conversation, key = self._conversation, first_text(item, "call_id", "id")
        match kind := as_text(item.get("type")):
            case "message" if "content" not in item:
                return NOT_UNDERSTOOD
            case "message" if item.get("role") == "user":
                self._prompts.add_model_item(item, time)
            case "message":
                if item.get("role") == "assistant":
                    self._add_reply(joined_text(item.get("content")), time, "model")
            case "agent_message":
                self._prompts.add_task(item, time)
            case "custom_tool_call" if item.get("name") == scripts.NAME:
                self._prompts.confirm()
                self._scripts.start(key, first_text(item, "input"), time, expects_items=is_paginated)
            case "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call":
                self._prompts.confirm()
                conversation.call(key, tools.request(item, conversation.directory), time)
                if kind == "web_search_call":
                    tools.add_output(conversation, key, "", time)
            case "custom_tool_call_output" if key in self._scripts:
                self._scripts.finish(key, item.get("output"), time)
            case "function_call_output" | "custom_tool_call_output":
                tools.add_output(conversation, key, item.get("output"), time)
            case _ if kind not in _SILENT_ITEMS:
                return unknown("item type", kind, item)
        return ""

    def _start_turn(self, payload: dict[str, Any]) -> None:
        if turn := first_text(payload, "turn_id"):
            self._conversation.anchor(turn)

    def _add_reply(self, text: str, time: float | None, stream: str) -> None:
        self._prompts.confirm()
        self._last_reply[stream] = text.strip()
        prose = turns.without_elements(text, ("proposed_plan", "oai-mem-citation"))
        self._conversation.reply(wording.without_heartbeat(prose), time, stream=stream)
        if prose != text and (plan := turns.element(text, "proposed_plan")):
            self._conversation.reply(plan, time, kind=Kind.PLAN, stream=stream)
