"""The messages of pi's entries, and those of subagents, which a tool's result holds."""

import re
from typing import Any

from backstory.domain import Outcome
from backstory.sources import skips
from backstory.sources.agents.pi import tools
from backstory.sources.toolkit import calls, turns
from backstory.sources.toolkit.conversation import Call, Conversation
from backstory.sources.toolkit.jsonl import Records
from backstory.sources.toolkit.values import as_objects, as_time, field, first_text

_INJECTED_ROLES = ("system", "custom", "hookMessage", "branchSummary", "compactionSummary")
_SKILL = re.compile(r'\A<skill name="([^"]+)" location="[^"]*">\n.*?\n</skill>(?:\n\n|\Z)', re.DOTALL)
_ATTACHED_FILE = re.compile(r'<file name="((?:\w:)?[/\\][^"\n]+)">(?:\n.*?\n|(?!\n).*?)</file>\n', re.DOTALL)


class Messages:
    def __init__(self, conversation: Conversation, entries: Records[Any], thread: str = "") -> None:
        self._conversation, self._entries, self._thread = conversation, entries, thread

    def add(self, message: dict[str, Any], time: float | None, *, may_resume_here: bool = False) -> None:
        conversation = self._conversation
        match role := message.get("role"):
            case "user" | "assistant" if not isinstance(message.get("content"), str | list):
                self._entries.skip(skips.NOT_UNDERSTOOD)
            case "user":
                # A fork's copy keeps its time. So does an entry of the first format, when pi makes up an id for it.
                conversation.anchor(str(time or conversation.session))
                text = _as_typed("\n".join(map(self._text_in, _blocks(message))))
                conversation.prompt(text, time, tail=self._entries if may_resume_here else None)
            case "assistant":
                self._add_reply(message, time)
            case "toolResult":
                self._add_result(message, time)
            case "bashExecution":
                request = tools.request("bash", {"command": message.get("command")}, conversation.directory)
                result = calls.shell_result(message.get("exitCode"), first_text(message, "output"), Outcome.UNKNOWN)
                conversation.finished_call(request, result, time)
            case _ if role not in _INJECTED_ROLES:
                self._entries.skip(skips.unknown("role", role, message))

    def _add_reply(self, message: dict[str, Any], time: float | None) -> None:
        # The calls of a reply that broke off are never run.
        broke_off = message.get("stopReason") in ("error", "aborted")
        for block in _blocks(message):
            if block.get("type") != "toolCall":
                self._conversation.reply(self._text_in(block), time, self._thread)
            elif not broke_off:
                self._add_call(self._thread + first_text(block, "id"), block, time)

    def _text_in(self, block: dict[str, Any]) -> str:
        match block.get("type"), block.get("text"):
            case "text", str(text):
                return text
            case "text", _:
                self._entries.skip(skips.NOT_UNDERSTOOD)
            case kind, _ if kind not in ("thinking", "image"):
                self._entries.skip(skips.unknown("block", kind, block))
        return ""

    def _add_call(self, key: str, record: dict[str, Any], time: float | None) -> None:
        request = tools.request(record.get("name"), record.get("arguments"), self._conversation.directory)
        self._conversation.call(key, request, time, self._thread)

    def _add_result(self, message: dict[str, Any], time: float | None) -> None:
        key = self._thread + first_text(message, "toolCallId")
        if (call := self._conversation.calls.get(key)) is None:
            return
        self._conversation.result(key, tools.result(call.request, message), time)
        for number, nested in enumerate(as_objects(field(message, "nestedCalls", "calls"))):
            self._add_call(f"{key}/{number}", nested, time)
            self._conversation.result(f"{key}/{number}", tools.nested_result(nested))
        if call.request.name == "subagent":
            self._add_subagents(call, as_objects(field(message, "details", "results")))

    def _add_subagents(self, call: Call, runs: list[dict[str, Any]]) -> None:
        for number, run in enumerate(runs):
            thread = turns.turn_id(call.turn.id, number)
            self._conversation.prompt(first_text(run, "task"), call.turn.time, thread)
            subagent = Messages(self._conversation, self._entries, thread)
            for message in as_objects(run.get("messages")):
                if message.get("role") in ("assistant", "toolResult"):
                    subagent.add(message, as_time(message.get("timestamp")) or call.turn.time)


def _blocks(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)


def _as_typed(text: str) -> str:
    """pi puts a skill's instructions in place of its command, and files from its command line before the prompt."""
    mentions, position = [], 0
    while attached := _ATTACHED_FILE.match(text, position):
        mentions.append(f"@{attached[1]}")
        position = attached.end()
    return " ".join([*mentions, _SKILL.sub(r"/skill:\1 ", text[position:])])
