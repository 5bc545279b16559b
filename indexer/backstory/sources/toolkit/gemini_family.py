"""What Qwen Code keeps of Gemini CLI, from which it was forked: messages made of parts, and the tools' results."""

import re
from typing import Any

from backstory.domain import Action, Choice, FileTouch, Outcome
from backstory.sources.toolkit import calls, hunks, patches
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.values import as_list, field, first_text, joined_text

TOOLS = {
    **dict.fromkeys(("read_file", "read_many_files"), Tool.READ),
    "replace": Tool.EDIT,
    "write_file": Tool.WRITE,
    "run_shell_command": Tool.SHELL,
    "exit_plan_mode": Tool.PLAN,
}
STATUSES = {"success": Outcome.APPLIED, "error": Outcome.FAILED, "cancelled": Outcome.REJECTED}

_COMMAND_ECHO = re.compile(r"(?:Command: .*?\n)?Directory: [^\n]*\n", re.DOTALL)
_OUTPUT_LABEL = re.compile(r"^(?:Output|Stdout): ", re.MULTILINE)
_LAST_LABEL = "Process Group PGID"
_LABELS_FROM_LAST = (_LAST_LABEL, "Background PIDs", "Signal", "Exit Code")
_PLACEHOLDER = re.compile(r"^(?:Error: \(none\)|(?:Stderr: )?\(empty\))$|^Stderr: ", re.MULTILINE)
_STOPPED = ("Command was cancelled", "Command was automatically cancelled", "Command timed out")


def spoken(content: Any) -> str:
    """The model's words, without its thoughts."""
    return "".join(joined_text(part) for part in as_list(content) or [content] if not field(part, "thought"))


def without_attached_files(text: str) -> str:
    return text.partition("--- Content from referenced files ---")[0]


def response_text(parts: Any) -> str:
    """What the model was told of a call."""
    responses = (field(part, "functionResponse", "response") for part in as_list(parts))
    return "\n".join(filter(None, (first_text(response, "output", "error") for response in responses)))


def shell_result(report: str, outcome: Outcome) -> Result:
    """A report has the output between labelled lines. A command that failed may still count as a successful call."""
    if outcome is Outcome.REJECTED:
        return Result(outcome)
    if report.startswith(_STOPPED):
        return Result(Outcome.FAILED)
    if report.startswith("Command moved to background"):
        return Result(Outcome.UNKNOWN)
    echo = _COMMAND_ECHO.match(report)
    label = _OUTPUT_LABEL.search(report, echo.end() if echo else 0)
    output, facts = _without_last_labels(report[label.end() if label else 0 :])
    if not label and not facts:
        return Result(outcome)
    was_killed = facts.get("Signal", "(none)") not in ("(none)", "0")
    output = _PLACEHOLDER.sub("", output).strip("\n")
    return calls.shell_result(facts.get("Exit Code"), output, Outcome.FAILED if was_killed else outcome)


def change_result(request: Request, outcome: Outcome, shown: dict[str, Any]) -> Result:
    """`shown` is the change as the user saw it, with any edits of theirs."""
    if shown.get("truncatedForSession"):
        shown = {} if shown.get("fileDiffTruncated") else {"fileDiff": shown.get("fileDiff")}
    had_no_content = "originalContent" in shown and not shown["originalContent"]
    if shown.get("isNewFile", had_no_content) is True and (path := request.text("file_path")):
        content = first_text(shown, "newContent") or request.text("content", "new_string")
        return Result(outcome, touches=(FileTouch(request.resolve(path), Action.CREATE, hunks.whole_file(content)),))
    return Result(outcome, hunks=patches.unified_diff(first_text(shown, "fileDiff")))


def choice(question: dict[str, Any], answer: str) -> Choice:
    """Several picks are recorded as one text."""
    labels = [first_text(option, "label") for option in as_list(question.get("options"))]
    picked = answer.split(", ")
    is_several = answer not in labels and all(label in labels for label in picked)
    return calls.choice(first_text(question, "question"), picked if is_several else [answer], question.get("options"))


def _without_last_labels(text: str) -> tuple[str, dict[str, str]]:
    """Closing tags and notes for the model may follow the last one."""
    before, last, after = text.rpartition(f"\n{_LAST_LABEL}: ")
    text = before + last + after.partition("\n")[0] if last else text.removesuffix("\n</untrusted_context>")
    facts = {}
    for label in _LABELS_FROM_LAST:
        before, _, line = text.rpartition("\n")
        if line.startswith(f"{label}: "):
            text, facts[label] = before, line.removeprefix(f"{label}: ")
    return text, facts
