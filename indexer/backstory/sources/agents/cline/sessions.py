"""The messages of a session, as the command line and the extension from version 4 write them."""

import re
from collections import Counter
from typing import Any

from backstory.sources.agents.cline import session_tools
from backstory.sources.agents.cline.messages import Message
from backstory.sources.skips import NOT_UNDERSTOOD
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.turns import without_elements
from backstory.sources.toolkit.values import as_text, first_text

_WRAPPER = re.compile(r"<(user_input|user_command)\b([^<>]*)>")
_SLASH_COMMAND = re.compile(r'\bslash="([^"]+)"')
_WRAPPED_BUT_NOT_TYPED = (
    "[TASK RESUMPTION]",
    "The user approved switching to act mode.",
    "System-delivered teammate",
)


def is_typed(message: Message) -> bool:
    """Cline wraps what the user sends, and not its own reminders and notices."""
    return not message.is_from_model and any(map(_wrapper, message.texts))


class SessionLog:
    def __init__(self, conversation: Conversation, skipped: Counter[str], *, is_interactive: bool) -> None:
        self._conversation, self._skipped, self._is_interactive = conversation, skipped, is_interactive
        self._is_planning = self._has_proposal = self._has_task = False
        self._keys: dict[str, list[str]] = {}
        """A call that runs several commands is a turn for each."""

    def read(self, messages: list[Message], compacted: int | None, compaction_time: float | None) -> None:
        """The context was last compacted when it held `compacted` messages."""
        if messages and not (self._conversation.thread or any(map(is_typed, messages)) or messages[0].position):
            self._skipped[NOT_UNDERSTOOD] += 1
        for message in messages:
            if message.metadata.get("kind") in ("compaction", "compaction_summary"):
                self._conversation.compaction(message.time)
            elif message.metadata.get("displayRole") not in ("system", "status", "error"):
                (self._from_model if message.is_from_model else self._to_model)(message)
            if message.position + 1 == compacted:
                self._conversation.compaction(compaction_time or message.time)

    def _from_model(self, message: Message) -> None:
        uses = message.of_type("tool_use")
        if any(use.get("name") == "switch_to_act_mode" for use in uses):
            self._end_planning()
        self._conversation.reply("\n\n".join(message.texts), message.time)
        self._has_proposal |= self._is_planning and bool(message.texts) and not uses
        for use in uses:
            self._call(use, message.time)

    def _call(self, use: dict[str, Any], time: float | None) -> None:
        conversation, id = self._conversation, as_text(use.get("id"))
        if use.get("name") == "submit_and_exit":
            conversation.reply(first_text(use.get("input"), "summary"), time)
            return
        requests = session_tools.requests(as_text(use.get("name")), use.get("input"), conversation.directory)
        self._keys[id] = [f"{id} {number}" for number in range(len(requests))]
        for key, request in zip(self._keys[id], requests, strict=True):
            conversation.call(key, request, time)

    def _to_model(self, message: Message) -> None:
        conversation = self._conversation
        for block in message.of_type("tool_result"):
            for number, key in enumerate(self._keys.pop(as_text(block.get("tool_use_id")), ())):
                if call := conversation.calls.get(key):
                    result = session_tools.result(call.request, block, number, is_interactive=self._is_interactive)
                    conversation.result(key, result, message.time)
        if is_typed(message):
            # A fork's copy of a message keeps its id.
            conversation.anchor(message.id)
            for text in message.texts:
                self._prompt(text, message.time)
        elif conversation.thread and not self._has_task:
            conversation.prompt("\n\n".join(message.texts), message.time)
        self._has_task = True

    def _prompt(self, text: str, time: float | None) -> None:
        if not (wrapper := _wrapper(text)):
            return
        if 'mode="plan"' in wrapper[2]:
            self._is_planning = True
        elif "mode=" in wrapper[2]:
            self._end_planning()
        wrapper = _WRAPPER.match(wrapper.string[wrapper.end() :].lstrip()) or wrapper  # A command within the input.
        content = wrapper.string[wrapper.end() :].rsplit(f"</{wrapper[1]}>", 1)[0].strip()
        if command := _SLASH_COMMAND.search(wrapper[2]):
            content = f"/{command[1]} {content}"
        if not content.startswith(_WRAPPED_BUT_NOT_TYPED):
            self._conversation.prompt(content, time)

    def _end_planning(self) -> None:
        """Most replies in plan mode are mere talk. The one that the user leaves it with is the plan."""
        if self._has_proposal:
            self._conversation.take_reply_for_plan()
        self._is_planning = self._has_proposal = False


def _wrapper(text: str) -> re.Match[str] | None:
    return _WRAPPER.match(without_elements(text, ["mode_notice"]).lstrip())
