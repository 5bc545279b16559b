"""The messages of a task, as the extension wrote them before version 4.

The user's words are in tags among the tools' results, and most models call a tool by writing tags into their reply.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from backstory.domain import Outcome
from backstory.sources.agents.cline import task_tools
from backstory.sources.agents.cline.messages import Message
from backstory.sources.skips import NOT_UNDERSTOOD
from backstory.sources.toolkit import calls
from backstory.sources.toolkit.calls import Result, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.turns import without_elements
from backstory.sources.toolkit.values import as_object, as_text, first_text, joined_text

_DIRECTORY = re.compile(r"^# Current (?:Working|Workspace) Directory \((?!Primary: )(.+)\) Files$", re.MULTILINE)
_RESULT_HEADER = re.compile(r"\[(\w+)(?: .*?)?\] Result:\s*", re.DOTALL)
_USERS_WORDS = re.compile(r"(?:(?!<).*\n)*+<(task|feedback|user_message|answer)>\n((?s:.*?))\n</\1>")
_INTERRUPTION = re.compile(r"^\[Response interrupted by .*\]$|^Failure: I did not provide a response\.$", re.MULTILINE)
_SPEAKING = ("attempt_completion", "act_mode_respond", "plan_mode_respond", "plan_mode_response")
_END_OF_PLANNING = "[The user has switched to ACT MODE"


def named_directory(messages: list[Message]) -> str:
    details = (text for message in messages for text in message.texts if text.startswith("<environment_details>"))
    return next((found[1] for found in map(_DIRECTORY.search, details) if found), "")


class TaskLog:
    def __init__(self, conversation: Conversation, skipped: Counter[str], started: float | None) -> None:
        """Older tasks time no message, but their id is the time at which they `started`."""
        self._conversation, self._skipped, self._time = conversation, skipped, started
        self._awaited: list[tuple[str, str]] = []
        """The tools' names in the last reply, each with the key of its call."""
        self._todos = ""

    def read(self, messages: list[Message]) -> None:
        self._conversation.anchor(self._conversation.session)
        if messages and not any(map(_users_words, messages[0].texts)):
            self._skipped[NOT_UNDERSTOOD] += 1
        for message in messages:
            self._time = message.time or self._time
            (self._from_model if message.is_from_model else self._to_model)(message)

    def _from_model(self, message: Message) -> None:
        text = _INTERRUPTION.sub("", "\n\n".join(message.texts))
        prose, written = task_tools.split_calls(text)
        self._conversation.reply(without_elements(prose, ["thinking", "think", "task_progress"]), self._time)
        self._awaited = []
        for number, (name, arguments) in enumerate(written):
            self._call(f"{message.position} {number}", name, arguments)
        for use in message.of_type("tool_use"):
            self._call(as_text(use.get("id")), as_text(use.get("name")), as_object(use.get("input")))

    def _call(self, key: str, name: str, arguments: dict[str, Any]) -> None:
        conversation = self._conversation
        self._awaited.append((name, key))
        if (todos := first_text(arguments, "task_progress")) and todos != self._todos:
            self._todos = todos
            checklist = calls.Request("task_progress", Tool.TODOS, {"todos": todos}, conversation.directory)
            conversation.finished_call(checklist, Result(Outcome.APPLIED), self._time)
        if name in _SPEAKING:
            conversation.reply(first_text(arguments, "result", "response"), self._time)
        elif name in ("summarize_task", "condense"):
            conversation.compaction(self._time)
        else:
            conversation.call(key, task_tools.request(name, arguments, conversation.directory), self._time)

    def _to_model(self, message: Message) -> None:
        """What the user typed with a click on "Reject" comes apart from the result, before or after it."""
        conversation = self._conversation
        results: list[tuple[str, Result]] = []
        said: list[str] = []
        for name, key, text in self._parts(message):
            if call := conversation.calls.get(key):
                results.append((key, task_tools.result(call.request, text)))
                said += task_tools.feedback(text)
            elif not name or name in (*_SPEAKING, "condense"):
                said += _users_words(text)
                if text.startswith(_END_OF_PLANNING):
                    conversation.take_reply_for_plan()
        for key, result in results:
            is_explained = result.outcome is Outcome.REJECTED and said
            conversation.result(key, Result(result.outcome, reason=said.pop()) if is_explained else result, self._time)
        for text in said:
            conversation.prompt(text, self._time)

    def _parts(self, message: Message) -> Iterator[tuple[str, str, str]]:
        """Each text, with the name of the tool and the key of the call if it is a result."""
        blocks = iter(message.blocks)
        for block in blocks:
            if block["type"] == "tool_result":
                key, content = as_text(block.get("tool_use_id")), block.get("content")
                name = next((name for name, awaited in self._awaited if awaited == key), "tool")
                text = joined_text(content)
                yield name, key, text[header.end() :] if (header := _RESULT_HEADER.match(text)) else text
            elif header := _RESULT_HEADER.match(text := as_text(block.get("text"))):
                # Older versions put the result in the next block.
                yield header[1], self._take_key(header[1]), text[header.end() :] or first_text(next(blocks, {}), "text")
            else:
                yield "", "no call", text

    def _take_key(self, name: str) -> str:
        number = next((number for number, (awaited, _) in enumerate(self._awaited) if awaited == name), None)
        return "no call" if number is None else self._awaited.pop(number)[1]


def _users_words(text: str) -> list[str]:
    """Only in the first tag, since a file that is attached after it may hold anything."""
    found = _USERS_WORDS.match(without_elements(text, ["explicit_instructions"]))
    return [found[2]] if found else []
