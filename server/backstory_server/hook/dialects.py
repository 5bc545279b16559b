"""How each agent words a prompt's event, and wants the answer.

The event itself tells whose it is. The entry that ran us cannot, since agents also run one another's hooks.
"""

import os
from typing import Any, NamedTuple

GEMINI_PROMPT, CURSOR_PROMPT = "BeforeAgent", "beforeSubmitPrompt"


class Prompt(NamedTuple):
    text: str
    session: str
    folders: list[str]


def prompt_in(payload: dict[str, Any]) -> Prompt:
    if payload["hook_event_name"] == CURSOR_PROMPT:
        return Prompt(payload["prompt"], str(payload["conversation_id"]), payload["workspace_roots"])
    return Prompt(payload["prompt"], str(payload["session_id"]), [payload.get("cwd") or os.getcwd()])


def answer_to(payload: dict[str, Any], context: str) -> dict[str, Any]:
    event = payload["hook_event_name"]
    if event == CURSOR_PROMPT:
        return {"continue": True, "additional_context": context}
    nested = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
    # Copilot CLI reads only the outer field, and its event looks like VS Code's, which reads only the inner one.
    return nested | {"additionalContext": context} if is_timed(payload) else nested


def is_timed(payload: dict[str, Any]) -> bool:
    """The events of Claude Code, and of Codex, which refuses an answer with a field too many, are not."""
    return "timestamp" in payload
