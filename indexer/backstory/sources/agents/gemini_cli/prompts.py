"""Tell the user's words from all else that Gemini CLI sends in their name. No field of a message does."""

import re
from typing import Any

from backstory.sources.toolkit.gemini_family import without_attached_files
from backstory.sources.toolkit.turns import without_elements
from backstory.sources.toolkit.values import joined_text

SUMMARY_TAG = "<state_snapshot>"

_CONTEXT_OPENINGS = (
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "This is the Gemini CLI. We are setting up the context",
    "System: Please continue.",
    SUMMARY_TAG,
)
_NOTICE = re.compile(
    r"System: Potential loop detected\.|\[System: You |### \[System Note: |<intent_summary>"
    r"|User has manually exited Plan Mode\.|[^\n]{0,80} You have one final chance to complete the task"
)
_SHELL_ESCAPE = re.compile(r"I ran the following shell command:\n```sh\n(.*?)\n```\n", re.DOTALL)
_HINT = re.compile(r"User (?:steering update|hints):\n<user_input>\n(.*)\n</user_input>", re.DOTALL)


def wording(message: dict[str, Any]) -> str:
    """What the turns are named by. Citations hold those names, so further cleaning belongs in `typed`."""
    text = joined_text(message.get("displayContent")) or joined_text(message.get("content"))
    text = without_elements(without_attached_files(text), ("session_context", "hook_context")).strip()
    return "" if text == "Please continue." or text.startswith(_CONTEXT_OPENINGS) else text


def typed(wording: str) -> str:
    if command := _SHELL_ESCAPE.match(wording):
        return "! " + re.sub(r"\\([\\`])", r"\1", command[1])
    if hint := _HINT.match(wording):
        return hint[1]
    return "" if _NOTICE.match(wording) else wording
