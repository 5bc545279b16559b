"""Turn Qwen Code's records into a conversation."""

from typing import Any

from backstory.domain import Title
from backstory.sources.agents.qwen_code import tools
from backstory.sources.reader import Reading
from backstory.sources.skips import NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.gemini_family import spoken, without_attached_files
from backstory.sources.toolkit.jsonl import Records
from backstory.sources.toolkit.turns import without_elements
from backstory.sources.toolkit.values import as_list, as_object, as_time, field, first_text, joined_text

_TYPED = ("", "mid_turn_user_message", "realtime_message")
_SENT_BY_THE_AGENT = ("notification", "cron", "goal_runtime")
_INJECTED_TAGS = ("system-reminder", "qwen:user-prompt-submit-context")
_ATTACHMENTS = {"inlineData", "fileData", "functionResponse"}
_BOOKKEEPING = """
    agent_bootstrap agent_launch_prompt agent_retry agent_session_ready at_command attribution_snapshot
    background_task_completed branch_checkpoint file_history_snapshot goal_turn_end omni_recall
    parent_session rewind session_artifact_event session_artifact_snapshot session_model session_source
    session_sources_snapshot turn_result ui_telemetry
""".split()


class Transcript:
    def __init__(self, session: str, thread: str, records: Records[dict[str, Any]]) -> None:
        self._records = records
        self._conversation = Conversation(session, thread, records.memory)
        self._title: Title | None = None
        self._forked_from: str | None = None
        self._last_prompt = self._objective = ""
        self._command = ""
        """A slash command whose expansion is yet to be recorded, as if the user had typed that."""

    def add(self, record: dict[str, Any], *, is_rewound: bool = False, is_resumable: bool = False) -> None:
        conversation, time = self._conversation, as_time(record.get("timestamp"))
        conversation.rewound = is_rewound
        conversation.visit(first_text(record, "cwd"), first_text(record, "gitBranch"))
        self._forked_from = first_text(record.get("forkedFrom"), "sessionId") or self._forked_from
        parts = field(record, "message", "parts")
        match record.get("type"):
            case "system":
                self._add_event(record, time)
            case "user" | "assistant" | "tool_result" if not isinstance(parts, list):
                # Of a response that was cut off, only the tokens are recorded.
                if record["type"] != "assistant" or "model" not in record or "message" in record:
                    self._records.skip(NOT_UNDERSTOOD)
            case "user":
                self._add_prompt(record, time, is_resumable)
            case "assistant":
                self._command = ""
                conversation.reply(spoken(parts), time)
                tools.add_calls(conversation, as_list(parts), time)
            case "tool_result":
                tools.add_results(conversation, as_list(parts), as_object(record.get("toolCallResult")), time)
            case other:
                self._records.skip(unknown("record type", other, record))

    def reading(self) -> Reading:
        return self._conversation.reading(self._records, title=self._title, forked_from=self._forked_from)

    def _add_prompt(self, record: dict[str, Any], time: float | None, is_resumable: bool) -> None:
        subtype = first_text(record, "subtype")
        is_typed = first_text(record, "provenance") in ("", "real_user")
        if not is_typed or subtype in _SENT_BY_THE_AGENT or record.get("externalInputKind") == "notification":
            return
        if subtype not in _TYPED:
            self._records.skip(unknown("message type", subtype, record))
            return
        command, self._command, parts = self._command, "", record["message"]["parts"]
        if not parts or not all(map(_is_text_or_attachment, parts)):
            self._records.skip(NOT_UNDERSTOOD)
        sent = without_attached_files(joined_text(parts))
        text = first_text(record.get("systemPayload"), "displayText") or command or sent
        self._last_prompt = without_elements(text, _INJECTED_TAGS).strip()
        self._conversation.anchor(first_text(record, "uuid"))
        # A reading that began at an expansion would not know its command.
        self._conversation.prompt(self._last_prompt, time, tail=self._records if is_resumable and not command else None)

    def _add_event(self, record: dict[str, Any], time: float | None) -> None:
        payload = as_object(record.get("systemPayload"))
        match record.get("subtype"):
            case "chat_compression":
                self._conversation.compaction(time)
            case "custom_title" if name := first_text(payload, "customTitle"):
                title = Title(name, by_user=payload.get("titleSource") != "auto")
                self._title = title if title.replaces(self._title) else self._title
            case "goal_state":
                self._objective = first_text(field(payload, "snapshot", "goal"), "objective")
            case "slash_command" if payload.get("phase") == "invocation":
                self._add_command(first_text(payload, "rawCommand"), record, time)
            case subtype if subtype not in (*_BOOKKEEPING, "custom_title", "slash_command"):
                self._records.skip(unknown("event", subtype, record))

    def _add_command(self, command: str, record: dict[str, Any], time: float | None) -> None:
        """Most only operate the agent. A goal is a request, of which no prompt is recorded."""
        is_new, words = command != self._last_prompt, self._objective.split()
        self._command = command if is_new and field(record, "systemPayload", "sentToModel") else ""
        if is_new and words and command.startswith("/goal") and command.split()[-len(words) :] == words:
            self._conversation.anchor(first_text(record, "uuid"))
            self._conversation.prompt(command, time)


def _is_text_or_attachment(part: Any) -> bool:
    return isinstance(part, str) or isinstance(field(part, "text"), str) or bool(as_object(part).keys() & _ATTACHMENTS)
