"""What each record of a rollout adds. Most things are there twice: as the model saw them, and as the user did."""

import re
from typing import Any

from backstory.domain import Kind
from backstory.sources.agents.codex import tools
from backstory.sources.agents.codex.archive import Rollout
from backstory.sources.skips import NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit import turns
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import as_count, as_list, as_object, as_text, as_time, first_text, joined_text

_INJECTED_ELEMENTS = (
    "environment_context user_instructions INSTRUCTIONS skill turn_aborted subagent_notification recommended_plugins "
    "goal_context codex_internal_context hook_prompt user_shell_command user_action image"
).split()
_TEXT_FIELDS = {"message", "content"}
_REQUEST_HEADING = "## My request for Codex:"
_SILENT_RECORDS = frozenset("session_state world_state inter_agent_communication token_usage_record".split())
_SILENT_ITEMS = frozenset(
    "reasoning ghost_snapshot compaction compaction_summary context_compaction agent_message tool_search_call "
    "tool_search_output image_generation_call Reasoning WebSearch ImageView ImageGeneration ContextCompaction "
    "McpToolCall DynamicToolCall CollabAgentToolCall HookPrompt EnteredReviewMode ExitedReviewMode".split()
)
_SILENT_EVENT = re.compile(
    r"token_count|error|warning|stream_error|context_compacted|item_started|turn_(aborted|diff|complete)|task_complete"
    r"|(agent_reasoning|thread|collab|guardian|hook|undo|mcp|dynamic_tool|image_generation|view_image|web_search).*"
    r"|.*(_begin|_delta|_review_mode|_request|_update)"
)


class Events:
    def __init__(self, conversation: Conversation, *, has_prompt_events: bool) -> None:
        self._conversation, self._has_prompt_events = conversation, has_prompt_events
        self._unconfirmed: list[tuple[str, float | None]] = []
        """Prompts as the model saw them. They count only in the oldest files, which have no events."""
        self.copied_from: str | None = None

    def add(self, record: dict[str, Any], records: Rollout, tail: Rollout | None = None) -> None:
        conversation, kind = self._conversation, as_text(record.get("type"))
        payload, time = as_object(record.get("payload")), as_time(record.get("timestamp"))
        if kind == "event_msg":
            problem = self._add_event(payload, time, tail)
        elif kind == "response_item":
            problem = self._add_response_item(payload, time)
        elif "payload" not in record:
            is_old_bookkeeping = not kind and ("record_type" in record or "id" in record)
            problem = "" if is_old_bookkeeping else self._add_response_item(record, time)
            self._confirm_prompts()
        else:
            problem = ""
            if kind == "turn_context":
                conversation.visit(first_text(payload, "cwd"))
                self._start_turn(payload)
            elif kind == "compacted":
                conversation.compaction(time)
            elif kind == "session_meta":
                if (thread := first_text(payload, "id")) not in ("", conversation.session):
                    self.copied_from = self.copied_from or thread
            elif kind not in _SILENT_RECORDS:
                problem = unknown("record type", kind, payload)
        if problem:
            records.skip(problem)

    def _add_event(self, event: dict[str, Any], time: float | None, tail: Rollout | None) -> str:
        """Returns the reason if the event was skipped."""
        is_item = event.get("type") == "item_completed"
        event = as_object(event.get("item")) if is_item else event
        match kind := as_text(event.get("type")):
            case "user_message" | "UserMessage" | "agent_message" | "AgentMessage" if not event.keys() & _TEXT_FIELDS:
                return NOT_UNDERSTOOD
            case "user_message" | "UserMessage":
                self._has_prompt_events, self._unconfirmed = True, []
                self._conversation.prompt(_typed(event.get("message") or event.get("content")), time, tail=tail)
            case "agent_message" | "AgentMessage":
                self._add_reply(joined_text(event.get("message") or event.get("content")), time, "event")
            case "Plan":
                self._conversation.reply(first_text(event, "text"), time, kind=Kind.PLAN, stream="event")
            case "task_started" | "turn_started":
                self._start_turn(event)
            case "patch_apply_end" | "FileChange":
                tools.add_changes(self._conversation, event, time)
            case "CommandExecution":
                tools.add_execution(self._conversation, event, time)
            case "thread_rolled_back":
                self._conversation.withdraw(as_count(event.get("num_turns")) or 0)
            case _ if kind not in (*_SILENT_ITEMS, "exec_command_end") and not _SILENT_EVENT.fullmatch(kind):
                return unknown("item type" if is_item else "event", kind, event)
        return ""

    def _add_response_item(self, item: dict[str, Any], time: float | None) -> str:
        """Returns the reason if the item was skipped."""
        conversation, key = self._conversation, first_text(item, "call_id", "id")
        match kind := as_text(item.get("type")):
            case "message" if "content" not in item:
                return NOT_UNDERSTOOD
            case "message" if item.get("role") == "user":
                if not self._has_prompt_events:
                    self._note_directory(joined_text(item.get("content")))
                    self._unconfirmed.append((_typed(item.get("content")), time))
            case "message":
                if item.get("role") == "assistant":
                    self._add_reply(joined_text(item.get("content")), time, "model")
            case "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call":
                self._confirm_prompts()
                conversation.call(key, tools.request(item, conversation.directory), time)
                if kind == "web_search_call":
                    tools.add_output(conversation, key, "", time)
            case "function_call_output" | "custom_tool_call_output":
                tools.add_output(conversation, key, item.get("output"), time)
            case _ if kind not in _SILENT_ITEMS:
                return unknown("item type", kind, item)
        return ""

    def _start_turn(self, payload: dict[str, Any]) -> None:
        if turn := first_text(payload, "turn_id"):
            self._conversation.anchor(turn)

    def _note_directory(self, text: str) -> None:
        if not self._conversation.directory and text.startswith("<environment_context>"):
            self._conversation.visit(turns.element(text, "cwd") or "")

    def _add_reply(self, text: str, time: float | None, stream: str) -> None:
        self._confirm_prompts()
        prose = turns.without_elements(text, ("proposed_plan", "oai-mem-citation"))
        self._conversation.reply(prose, time, stream=stream)
        if prose != text and (plan := turns.element(text, "proposed_plan")):
            self._conversation.reply(plan, time, kind=Kind.PLAN, stream=stream)

    def _confirm_prompts(self) -> None:
        for text, time in self._unconfirmed:
            self._conversation.prompt(text, time)
        self._unconfirmed.clear()


def _typed(content: Any) -> str:
    blocks = (joined_text(block) for block in as_list(content) or [content])
    own = (block for block in blocks if not block.lstrip().startswith("# AGENTS.md instructions"))
    text = turns.without_elements("\n".join(own), _INJECTED_ELEMENTS)
    context, heading, request = text.partition(_REQUEST_HEADING)
    return request if heading else context
