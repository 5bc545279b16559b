"""What a tool call and its result mean."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct

from backstory.domain import Action, Choice, Commit, FileTouch, Hunk, Outcome, Todo, ToolCall
from backstory.sources.toolkit import hunks, shell
from backstory.sources.toolkit.values import as_list, as_object, as_objects, as_text, joined_text, parse_json
from backstory.system import canonical_path, relative_to

_SUBJECT_ARGUMENTS = ("command", "pattern", "query", "url", "subject", "description", "skill", "path")
_ANSWER_IN_PROSE = re.compile(r'"([^"\n]{1,1000})"="(.{1,2000}?)"(?=, "|\. You can now| user notes|\.?$)', re.DOTALL)


class Result(Struct, frozen=True):
    outcome: Outcome = Outcome.UNKNOWN
    content: Raw = Raw(b"null")
    structured: Raw = Raw(b"null")

    def text(self) -> str:
        return joined_text(parse_json(self.content))

    def detail(self) -> dict[str, Any]:
        return as_object(parse_json(self.structured))


class Request(Struct, frozen=True):
    name: str
    arguments: dict[str, Any]
    directory: str

    def text(self, argument: str) -> str:
        return as_text(self.arguments.get(argument))

    def path(self) -> str:
        path = self.text("file_path") or self.text("notebook_path")
        return canonical_path(path, self.directory) if path else ""


def subject(request: Request) -> str:
    if path := request.path():
        return relative_to(path, canonical_path(request.directory)) or path
    return next(filter(None, map(request.text, _SUBJECT_ARGUMENTS)), "")


def describe(request: Request, result: Result) -> ToolCall:
    name, outcome = request.name, result.outcome
    match name:
        case "Read" if request.path():
            return ToolCall(name, outcome, (FileTouch(request.path(), Action.READ),))
        case "Edit" | "MultiEdit" | "Write" | "NotebookEdit" if request.path():
            return ToolCall(name, outcome, (_change(request, result.detail()),))
        case "Bash" | "PowerShell":
            command = request.text("command")
            commits = _commits(result) if shell.may_commit(command) else ()
            touches = shell.touches(command, request.directory)
            ran_and_failed = touches and outcome is Outcome.FAILED and result.text().startswith("Exit code")
            if ran_and_failed and shell.goes_on_after_writing(command):
                outcome = Outcome.UNKNOWN
            return ToolCall(name, outcome, touches, commits)
        case "TodoWrite":
            items = enumerate(as_objects(request.arguments.get("todos")))
            todos = tuple(Todo(str(n), as_text(item.get("content")), _is_done(item)) for n, item in items)
            return ToolCall(name, outcome, todos=todos, replaces_todos=True)
        case "TaskCreate" | "TaskUpdate":
            key = request.arguments.get("taskId") or as_object(result.detail().get("task")).get("id")
            todo = Todo(str(key or request.text("subject")), request.text("subject"), _is_done(request.arguments))
            return ToolCall(name, outcome, todos=(todo,))
    return ToolCall(name, outcome)


def choices(request: Request, result: Result) -> Iterator[Choice]:
    detail = result.detail()
    given = as_object(detail.get("answers")) or dict(_ANSWER_IN_PROSE.findall(result.text()[:20_000]))
    options_of = {
        as_text(question.get("question")): as_objects(question.get("options"))
        for question in as_objects(request.arguments.get("questions"))
    }
    for question, value in given.items():
        answer = joined_text(value).replace("\n", ", ") if isinstance(value, list) else as_text(value)
        options = {as_text(o.get("label")): as_text(o.get("description")) for o in options_of.get(question, [])}
        note = as_text(as_object(as_object(detail.get("annotations")).get(question)).get("notes"))
        reason = note if note and note != answer else options.get(answer, "")
        passed_over = tuple(label for label in options if label and f", {label}, " not in f", {answer}, ")
        yield Choice(question, answer, reason, passed_over)


def _change(request: Request, detail: dict[str, Any]) -> FileTouch:
    path = request.path()
    recorded = tuple(map(_recorded_hunk, as_objects(detail.get("structuredPatch"))))
    if request.name == "NotebookEdit":
        return FileTouch(path, Action.EDIT, (hunks.replacement("", request.text("new_source")),))
    if request.name != "Write":
        edits = as_objects(request.arguments.get("edits")) or [request.arguments]
        requested = (hunks.replacement(as_text(e.get("old_string")), as_text(e.get("new_string"))) for e in edits)
        return FileTouch(path, Action.EDIT, recorded or tuple(requested))
    content = as_text(detail.get("content")) or request.text("content")
    if detail.get("type") == "create":
        return FileTouch(path, Action.CREATE, hunks.whole_file(content))
    if recorded or (before := as_text(detail.get("originalFile"))):
        return FileTouch(path, Action.EDIT, recorded or hunks.between_versions(before, content))
    return FileTouch(path, Action.OVERWRITE, hunks.whole_file(content))


def _recorded_hunk(hunk: dict[str, Any]) -> Hunk:
    start = hunk.get("newStart")
    is_line_number = type(start) is int and 0 <= start < 1 << 31
    return hunks.marked_lines(map(as_text, as_list(hunk.get("lines"))), start if is_line_number else None)


def _commits(result: Result) -> tuple[Commit, ...]:
    recorded = as_text(as_object(as_object(result.detail().get("gitOperation")).get("commit")).get("sha"))
    return shell.commits(result.text()) or ((Commit(recorded),) if recorded else ())


def _is_done(item: dict[str, Any]) -> bool:
    return item.get("status") in ("completed", "deleted")
