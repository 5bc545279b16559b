"""One message of a chat in the editor's database."""

from typing import Any

from backstory.domain import Hunk, Outcome
from backstory.sources.agents.cursor import messages
from backstory.sources.skips import DAMAGED, NOT_UNDERSTOOD
from backstory.sources.toolkit import calls, editors, hunks
from backstory.sources.toolkit.calls import Result, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import (
    as_count,
    as_object,
    as_objects,
    as_text,
    as_time,
    embedded_object,
    field,
    first_text,
)
from backstory.text.plain import split_lines

_USER, _ASSISTANT = (1, "user"), (2, "ai")
_BLOCK_STATUSES = {"accepted": Outcome.APPLIED, "rejected": Outcome.REJECTED, "cancelled": Outcome.REJECTED}
_STATUSES = {"completed": Outcome.APPLIED, "error": Outcome.FAILED, "cancelled": Outcome.REJECTED}


def time_of(bubble: dict[str, Any]) -> float | None:
    stated = (bubble.get("createdAt"), bubble.get("timestamp"), field(bubble, "timingInfo", "clientStartTime"))
    # Some versions count `clientStartTime` from the editor's start, which would be a day in 1970.
    return next((time for time in map(as_time, stated) if time and time > 1.5e9), None)


def add(conversation: Conversation, bubble: dict[str, Any], time: float | None, chat: dict[str, Any]) -> str:
    """Returns the reason if the bubble was skipped."""
    text = first_text(bubble, "text", "rawText")
    if bubble.get("type") in _USER and bubble.keys() & {"text", "rawText"}:
        conversation.prompt(messages.typed(text), time)
    elif bubble.get("type") in _ASSISTANT:
        conversation.reply(messages.spoken(text), time)
        for call in _calls(bubble):
            _add_call(conversation, call, time)
        for block in as_objects(bubble.get("codeBlocks")) if _is_from_before_tools(chat) else ():
            _add_code_block(conversation, block, chat, time)
    else:
        return NOT_UNDERSTOOD if bubble else DAMAGED
    return ""


def _is_from_before_tools(chat: dict[str, Any]) -> bool:
    """Later, a code block repeats the call that made it."""
    inline = as_objects(chat.get("conversation"))
    return bool(inline) and not any(map(_calls, inline))


def _add_code_block(
    conversation: Conversation, block: dict[str, Any], chat: dict[str, Any], time: float | None
) -> None:
    """A reply proposed a sketch of a file, and the chat notes what became of each version of that."""
    path = editors.uri_path(block.get("uri"))
    by_file = as_object(chat.get("codeBlockData"))
    versions = (each for uri, listed in by_file.items() if editors.uri_path(uri) == path for each in as_objects(listed))
    if version := next((each for each in versions if each.get("version") == block.get("version")), None):
        arguments = {"path": path, "code": first_text(version, "content")}
        outcome = _BLOCK_STATUSES.get(first_text(version, "status"), Outcome.UNKNOWN)
        conversation.finished_call(
            messages.request("edit_file", arguments, conversation.directory), Result(outcome), time
        )


def _calls(bubble: dict[str, Any]) -> list[dict[str, Any]]:
    found = [bubble.get("toolFormerData")]
    for capability in as_objects(bubble.get("capabilities")) if not found[0] else ():
        found += embedded_object(field(capability, "data", "bubbleDataMap")).values()
    return [call for call in as_objects(found) if call.get("name")]


def _add_call(conversation: Conversation, call: dict[str, Any], time: float | None) -> None:
    raw, detail = call.get("rawArgs"), embedded_object(call.get("result"))
    arguments = embedded_object(call.get("params")) | (embedded_object(raw) or {"input": as_text(raw)})
    request = messages.request(call["name"], arguments, conversation.directory)
    outcome = _STATUSES.get(first_text(call, "status"), Outcome.UNKNOWN)
    if call.get("userDecision") == "rejected" or detail.get("rejected") is True:
        outcome = Outcome.REJECTED
    elif detail.get("applyFailed") is True:
        outcome = Outcome.FAILED
    recorded = tuple(map(_hunk, as_objects(as_object(detail.get("diff")).get("chunks"))))
    if request.tool is Tool.SHELL and outcome is not Outcome.REJECTED:
        exit_code = detail.get("exitCodeV2", detail.get("exitCode"))
        result = calls.shell_result(exit_code, first_text(detail, "output"), outcome)
    else:
        result = Result(outcome, hunks=recorded, choices=messages.choices(request, detail))
    conversation.finished_call(request, result, time)


def _hunk(chunk: dict[str, Any]) -> Hunk:
    lines = split_lines(first_text(chunk, "diffString").rstrip("\n"))
    # Most versions set each line's mark apart with a space.
    if all(line[1:2] in " " for line in lines):
        lines = [line[:1] + line[2:] for line in lines]
    return hunks.marked_lines(lines, as_count(chunk.get("newStart")))
