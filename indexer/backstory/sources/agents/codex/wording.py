"""Tell what the user typed from what Codex, its app and its editor extension sent in the user's name."""

import re
from typing import Any

from backstory.domain import Kind
from backstory.sources.toolkit.turns import element, without_elements
from backstory.sources.toolkit.values import as_list, as_objects, first_text, joined_text, parse_json

_INJECTED_ELEMENTS = (
    "environment_context user_instructions INSTRUCTIONS skill turn_aborted subagent_notification recommended_plugins "
    "goal_context codex_internal_context hook_prompt user_shell_command user_action image"
).split()
_APP_ELEMENTS = ("in-app-browser-context", "external_codex_apps_open_page")
_IMAGE_CAPTION = re.compile(r"The next image (?:is|shows) .*\bComment \d")
_FIRST_REQUEST_HEADING = "## My request for Codex:"
_REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_CONTEXT_OPENING = re.compile(r"\s*(?:\Z|# [^\n]+:\s*$)", re.MULTILINE)
_COMMENT_HEADING = re.compile(r"^## User Comment \d+\s*$", re.MULTILINE)
_COMMENT = re.compile(r"^Comment:\s*$(.*?)(?=^# [^\n]+:\s*$|\Z)", re.MULTILINE | re.DOTALL)
_HEARTBEAT = re.compile(r"^[ \t]*<heartbeat>\s*<automation_id>", re.MULTILINE)
_PLAN_OPENING = re.compile(r"PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan below.*")
_REPLY_TAG = "send_user_message_question_reply"


def naming(content: Any) -> str:
    """The wording that a prompt's id is made from. Citations hold those ids, so this must never change."""
    context, heading, request = _without_injections(_blocks(content)).partition(_FIRST_REQUEST_HEADING)
    return request if heading else context


def typed(content: Any) -> tuple[Kind, str]:
    """The text is empty if the user wrote none of it."""
    blocks = [block for block in _blocks(content) if not _IMAGE_CAPTION.match(block)]
    text = without_elements(_without_injections(blocks), _APP_ELEMENTS).strip()
    if _HEARTBEAT.match(text):
        return Kind.MESSAGE, without_elements(text, ["heartbeat"])
    context, request = _context_and_request(text)
    if opening := _PLAN_OPENING.match(request):
        return Kind.PLAN, request[opening.end() :]
    return Kind.MESSAGE, "\n\n".join(filter(None, (*_comments(context), request)))


def answers(text: str) -> tuple[list[tuple[str, str]], str]:
    """The questions that a prompt answers, each with its answer, and what else it says."""
    if not text.startswith(f"<{_REPLY_TAG}>"):
        return [], text
    replies = parse_json(element(text, _REPLY_TAG) or "")
    pairs = [
        (first_text(each, "question"), first_text(each, "answer")) for each in as_objects(as_list(replies) or [replies])
    ]
    return (pairs, without_elements(text, [_REPLY_TAG])) if any(answer for _, answer in pairs) else ([], text)


def shell_command(text: str) -> str:
    """The one that the user ran with `!`, if that is what the text reports."""
    return (element(text, "command") or "") if text.startswith("<user_shell_command>") else ""


def without_heartbeat(reply: str) -> str:
    """The answer to a scheduled check ends with a note for the app, which may hold a message for the user."""
    if not (found := _HEARTBEAT.search(reply)) or not reply.rstrip().endswith("</heartbeat>"):
        return reply
    prose, note = reply[: found.start()], reply[found.start() :]
    return prose.strip() or (element(note, "decision") == "NOTIFY" and element(note, "message")) or ""


def _blocks(content: Any) -> list[str]:
    return [joined_text(block) for block in as_list(content) or [content]]


def _without_injections(blocks: list[str]) -> str:
    own = (block for block in blocks if not block.lstrip().startswith("# AGENTS.md instructions"))
    return without_elements("\n".join(own), _INJECTED_ELEMENTS)


def _context_and_request(text: str) -> tuple[str, str]:
    """The shorter heading is one that people write too, so it counts only below headings such as the app's."""
    heading = _REQUEST_HEADING.search(text)
    context = text[: heading.start()] if heading else ""
    if heading and (heading[0] == _FIRST_REQUEST_HEADING or _CONTEXT_OPENING.match(context)):
        return context, text[heading.end() :].strip()
    return "", text


def _comments(context: str) -> list[str]:
    """What the user wrote beside a diff, a page or a passage of a reply."""
    sections = _COMMENT_HEADING.split(context)[1:]
    annotations = as_objects(parse_json(element(context, "response-annotations") or "[]"))
    comments = [found[1].strip() for found in map(_COMMENT.search, sections) if found]
    return comments + [first_text(annotation, "annotation") for annotation in annotations]
