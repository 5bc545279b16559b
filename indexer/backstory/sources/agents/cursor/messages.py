"""What Cursor's three stores have in common."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from backstory.domain import Choice
from backstory.sources.toolkit import calls, turns
from backstory.sources.toolkit.calls import Request, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import as_list, as_objects, as_time, field, first_text

_TOOLS = {
    **dict.fromkeys(("Read", "ReadFile", "read_file", "read_file_v2"), Tool.READ),
    **dict.fromkeys(("StrReplace", "MultiStrReplace", "MultiEdit", "Edit"), Tool.EDIT),
    **dict.fromkeys(("search_replace", "edit_file", "edit_file_v2"), Tool.EDIT),
    **dict.fromkeys(("Write", "write"), Tool.WRITE),
    **dict.fromkeys(("ApplyPatch", "apply_patch"), Tool.PATCH),
    **dict.fromkeys(("Delete", "delete_file"), Tool.DELETE),
    **dict.fromkeys(("Shell", "run_terminal_cmd", "run_terminal_command", "run_terminal_command_v2"), Tool.SHELL),
    **dict.fromkeys(("TodoWrite", "todo_write"), Tool.TODOS),
    **dict.fromkeys(("CreatePlan", "create_plan"), Tool.PLAN),
    **dict.fromkeys(("AskQuestion", "ask_question"), Tool.QUESTION),
}
_INJECTED_ELEMENTS = (
    "timestamp user_info rules git_status project_layout agent_transcripts agent_skills attached_files system_reminder "
    "system_notification open_and_recently_viewed_files additional_data image_files mcp_instructions"
).split()
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_TIME = re.compile(
    r"([a-z]{3})[a-z]* (\d\d?), (\d{4}),? (\d\d?):(\d\d)(?::\d\d)?\s?([ap]m)?(?: \(utc([+-]\d\d?)?(?::(\d\d))?\))?"
)


def begin(session: str, directory: str, thread: str = "") -> Conversation:
    conversation = Conversation(session, thread)
    # Cursor can put one prompt to several models at once, and those chats are not forks of one another.
    conversation.anchor(session)
    conversation.visit(directory)
    return conversation


def request(name: Any, arguments: Any, directory: str) -> Request:
    return calls.request(_TOOLS, name, arguments, directory)


def typed(text: str) -> str:
    _, opened, rest = text.partition("<user_query>")
    return (rest.rpartition("</user_query>")[0] or rest) if opened else turns.without_elements(text, _INJECTED_ELEMENTS)


def spoken(text: str) -> str:
    """Without the mark that stands for hidden reasoning."""
    lines = turns.without_elements(text, ("think",)).split("\n")
    return "\n".join(line for line in lines if line.strip() != "[REDACTED]").rstrip().removesuffix(" [REDACTED]")


def stated_time(text: str) -> float | None:
    """From a prompt's tag, such as `Monday, Aug 3, 2026, 9:05 AM (UTC+2)`."""
    stated = (turns.element(text.partition("<user_query>")[0], "timestamp") or "")[:100]
    if not (found := _TIME.search(stated.lower())):
        return as_time(stated)
    month, day, year, hour, minute, half, zone, zone_minutes = found.groups("")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    offset = timedelta(hours=int(zone or 0), minutes=int(zone[:1] + (zone_minutes or "0")))
    try:
        moment = datetime(int(year), _MONTHS.index(month) + 1, int(day), hours, int(minute), tzinfo=UTC) - offset
    except (ValueError, OverflowError):
        return None
    return as_time(moment.timestamp())


def choices(request: Request, result: dict[str, Any]) -> tuple[Choice, ...]:
    answers = {first_text(answer, "questionId"): answer for answer in as_objects(result.get("answers"))}
    found = []
    for question in as_objects(request.arguments.get("questions")) if request.tool is Tool.QUESTION else ():
        answer, options = answers.get(first_text(question, "id")), as_objects(question.get("options"))
        selected = as_list(field(answer, "selectedOptionIds"))
        picked = [first_text(option, "label") for option in options if option.get("id") in selected]
        found.append(
            calls.choice(first_text(question, "prompt"), [*picked, first_text(answer, "freeformText")], options)
        )
    return tuple(found)
