"""What the user made of a tool call: a rejection and its reason, answers to questions, or a plan in another form."""

import re
from collections.abc import Iterator

from backstory.domain import Choice, Kind, Outcome, Role, Turn
from backstory.sources.agents.claude_code import prompts
from backstory.sources.agents.claude_code.records import Record
from backstory.sources.agents.claude_code.tools import RawResult
from backstory.sources.toolkit import turns
from backstory.sources.toolkit.calls import Request, Tool
from backstory.sources.toolkit.values import as_object, as_objects, as_text, as_time, field, joined_text

_REJECTING_SOURCES = ("user_reject", "user_abort")
_REJECTION_OPENINGS = (
    "The user doesn't want to proceed",
    "The user doesn't want to take this action",
    "Permission for this tool use was denied",
)
_LOST_RESULT_OPENINGS = ("[Tool call interrupted", "[Tool call result not in")
_QUOTED_REASON = re.compile(
    r"(?:the user said|reason for the rejection):\s*(.*?)(?:\n+Note: The user's next message|\Z)", re.DOTALL | re.I
)
_ABOUT_THE_USER = re.compile(r"^(?:the )?user\b|\bby (?:the )?user\b", re.I)
_WISH_TO_CLARIFY = "The user wants to clarify these questions"
_ANSWER_IN_PROSE = re.compile(r'"([^"\n]{1,1000})"="(.{1,2000}?)"(?=, "|\. You can now| user notes|\.?$)', re.DOTALL)
_NO_ANSWERS = ("", "(No answer provided)", "[No preference]", "(no option selected)", "(notes only)")


def outcome_of_error(record: Record, text: str) -> Outcome:
    """A call that a rule, a hook or a classifier stopped has failed. Only the user rejects."""
    if text.startswith(_LOST_RESULT_OPENINGS):
        return Outcome.UNKNOWN
    is_rejected = (
        field(record.permission_decision, "source") in _REJECTING_SOURCES
        or record.tool_denial_kind == "user-rejected"
        or text.removeprefix("Error: ").startswith(_REJECTION_OPENINGS)
    )
    return Outcome.REJECTED if is_rejected else Outcome.FAILED


def users_turn(id: str, request: Request, result: RawResult, record: Record, thread: str) -> Turn | None:
    time = as_time(record.timestamp)
    if result.outcome is Outcome.REJECTED:
        return turns.message(id, Role.USER, _reason(record, result.text()), time, thread, Kind.REJECTION)
    if result.outcome is not Outcome.APPLIED:
        return None
    if request.tool is Tool.QUESTION:
        return turns.answers(id, _choices(request, result), time, thread)
    if request.tool is Tool.PLAN and (detail := result.detail()).get("planWasEdited") is True:
        plan = as_text(detail.get("plan"))
        if plan.strip() != request.text("plan").strip():
            return turns.message(id, Role.USER, plan, time, thread, Kind.PLAN)
    return None


def _reason(record: Record, text: str) -> str:
    reason = as_text(record.user_feedback)
    if not reason and (quoted := _QUOTED_REASON.search(text)):
        reason = quoted[1]
    # A host such as an editor sends the user's words bare, or else a notice of its own.
    if not reason and record.holds_persons_words is True:
        is_notice = text.startswith(_REJECTION_OPENINGS) or _ABOUT_THE_USER.search(text)
        reason = "" if is_notice else text
    return "" if reason.startswith(_WISH_TO_CLARIFY) else prompts.without_wrappers(reason)


def _choices(request: Request, result: RawResult) -> Iterator[Choice]:
    detail = result.detail()
    if detail.get("afkTimeoutMs"):  # The dialog closed by itself.
        return
    given = as_object(detail.get("answers")) or dict(_ANSWER_IN_PROSE.findall(result.text()[:20_000]))
    options_of = {
        as_text(question.get("question")): as_objects(question.get("options"))
        for question in as_objects(request.arguments.get("questions"))
    }
    for question, value in given.items():
        annotation = as_object(field(detail, "annotations", question))
        answer = joined_text(value).replace("\n", ", ") if isinstance(value, list) else as_text(value)
        note = as_text(annotation.get("notes"))
        answer = prompts.without_paste_tags(note if answer in _NO_ANSWERS or annotation.get("unanswered") else answer)
        options = {as_text(o.get("label")): as_text(o.get("description")) for o in options_of.get(question, [])}
        reason = note if note and note != answer else options.get(answer, "")
        passed_over = tuple(label for label in options if label and f", {label}, " not in f", {answer}, ")
        yield Choice(question, answer, reason, passed_over)
    if response := as_text(detail.get("response")):
        yield Choice(" ".join(options_of), prompts.without_paste_tags(response))
