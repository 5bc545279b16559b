"""The parts of a response that stand for tool calls."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from backstory.domain import Action, FileTouch, Hunk, Outcome
from backstory.sources.toolkit import calls, editors, hunks
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.copilot import tools as copilot
from backstory.sources.toolkit.values import as_list, as_object, as_objects, as_text, field, first_text

_EDITING = re.compile(r"replaceString|applyPatch|createFile|insertEdit|editFile|editNotebook", re.IGNORECASE)
_DENIED, _SKIPPED = 0, 5
_EMPTY_LINK = re.compile(r"\[\]\(([^()\s]*)\)")
_AUTOPILOTS_ANSWER = "The user is not available to respond"
_EXTERNAL_ACTIONS = {"create": Action.CREATE, "delete": Action.DELETE, "rename": Action.MOVE}

Calls = list[tuple[Request, Result]]


class Edits:
    """A response shows only an edit's new text. The model's own calls, where they were kept, also have the old."""

    def __init__(self, request: dict[str, Any], directory: str) -> None:
        self.directory = directory
        self._requested: dict[str, list[FileTouch]] = {}
        for made in requested(request, directory):
            if made.tool in (Tool.EDIT, Tool.WRITE, Tool.PATCH):
                for touch in calls.describe(made, Result()).touches:
                    self._requested.setdefault(touch.path, []).append(touch)
        groups = (part for part in as_objects(request.get("response")) if part.get("kind") == "textEditGroup")
        shown = Counter(editors.uri_path(group.get("uri")) for group in groups)
        self._unshown = [touch for path, touches in self._requested.items() if not shown[path] for touch in touches]
        # Where the counts differ, some call failed, and nothing tells which.
        self._requested = {path: touches for path, touches in self._requested.items() if len(touches) == shown[path]}

    def of_group(self, group: dict[str, Any], outcome: Outcome) -> Calls:
        path = editors.uri_path(group.get("uri"))
        touches = self._requested.get(path)
        touch = touches.pop(0) if touches else FileTouch(path, Action.EDIT, _new_text(group))
        return [self._call(touch, Outcome.UNKNOWN if group.get("done") is False else outcome)] if path else []

    def made_elsewhere(self, part: dict[str, Any]) -> Calls:
        """By an agent that runs outside the editor. The chat has the file's name, but not the text."""
        path, action = (
            editors.uri_path(part.get("uri")),
            _EXTERNAL_ACTIONS.get(first_text(part, "editKind"), Action.EDIT),
        )
        origin = editors.uri_path(part.get("originalUri")) if action is Action.MOVE else ""
        return [self._call(FileTouch(path, action, moved_from=origin or None), Outcome.APPLIED)] if path else []

    def next_unshown(self, outcome: Outcome) -> Calls:
        return [self._call(self._unshown.pop(0), outcome)] if self._unshown else []

    def _call(self, touch: FileTouch, outcome: Outcome) -> tuple[Request, Result]:
        return Request("edit", Tool.EDIT, {"path": touch.path}, self.directory), Result(outcome, touches=(touch,))


def requested(request: dict[str, Any], directory: str) -> Iterator[Request]:
    """The calls as the model made them. A response that was cancelled has none."""
    for step in as_objects(field(request, "result", "metadata", "toolCallRounds")):
        for call in as_objects(step.get("toolCalls")):
            yield copilot.request(call.get("name"), call.get("arguments"), directory)


def invocation(part: dict[str, Any], edits: Edits) -> Calls:
    name, detail = (
        first_text(part, "toolId").removeprefix("copilot_") or "tool",
        as_object(part.get("toolSpecificData")),
    )
    outcome, message = _outcome(part), part.get("invocationMessage")
    if _EDITING.search(name):
        unshown = edits.next_unshown(Outcome.UNKNOWN if outcome is Outcome.APPLIED else outcome)
        if unshown or outcome is not Outcome.REJECTED:
            return unshown
    description = as_text(message) or first_text(message, "value")
    files = [editors.uri_path(uri) for uri in as_object(field(message, "uris")).values()]
    files = files or [editors.uri_path(link.partition("#")[0]) for link in _EMPTY_LINK.findall(description)]
    request = Request(name, Tool.OTHER, {"description": _EMPTY_LINK.sub(r"\1", description)}, edits.directory)
    if command := first_text(detail.get("commandLine"), "userEdited", "original") or first_text(detail, "command"):
        exit_code = None if outcome is Outcome.REJECTED else field(detail, "terminalCommandState", "exitCode")
        result = calls.shell_result(exit_code, first_text(detail.get("terminalCommandOutput"), "text"), outcome)
        return [(replace(request, tool=Tool.SHELL, arguments={"command": command}), result)]
    if name == "readFile" and files:
        request = replace(request, tool=Tool.READ, arguments={"paths": files})
    elif "todoList" in detail:
        todos = [item | {"description": ""} for item in as_objects(detail["todoList"])]
        request = replace(request, tool=Tool.TODOS, arguments={"todos": todos})
    return [(request, Result(outcome))]


def questions(part: dict[str, Any]) -> Calls:
    choices = []
    for question in as_objects(part.get("questions")):
        given = field(part, "data", first_text(question, "id"))
        picked = [as_text(given), first_text(given, "selectedValue"), first_text(given, "freeformValue")]
        picked += map(as_text, as_list(field(given, "selectedValues")))
        options = as_objects(question.get("options"))
        labels = {first_text(option, "value"): first_text(option, "label") for option in options}
        picked = [labels.get(each) or each for each in picked if each and not each.startswith(_AUTOPILOTS_ANSWER)]
        asked = first_text(question.get("message"), "value") or first_text(question, "message", "title")
        choices.append(calls.choice(asked, picked, question.get("options")))
    return [(Request("askQuestions", Tool.QUESTION, {}, ""), Result(Outcome.APPLIED, choices=tuple(choices)))]


def plan_review(part: dict[str, Any]) -> tuple[Request, Result]:
    """Feedback that comes with none of the offered actions asks for another plan."""
    arguments = {"plan": first_text(part, "content"), "description": first_text(part, "title") or "Plan"}
    request, verdict = Request("reviewPlan", Tool.PLAN, arguments, ""), as_object(part.get("data"))
    feedback = first_text(verdict, "feedback")
    if verdict.get("rejected") is True or (feedback and not first_text(verdict, "actionId", "action")):
        return request, Result(Outcome.REJECTED, reason=feedback)
    return request, Result(Outcome.APPLIED if verdict else Outcome.UNKNOWN)


def _outcome(part: dict[str, Any]) -> Outcome:
    confirmed = part.get("isConfirmed")
    if confirmed is False or field(confirmed, "type") in (_DENIED, _SKIPPED):
        return Outcome.REJECTED
    if field(part, "resultDetails", "isError") is True:
        return Outcome.FAILED
    return Outcome.UNKNOWN if part.get("isComplete") is False else Outcome.APPLIED


def _new_text(group: dict[str, Any]) -> tuple[Hunk, ...]:
    edits = (edit for batch in as_list(group.get("edits")) for edit in as_objects(batch) or as_objects([batch]))
    return tuple(hunks.replacement("", text) for edit in edits if (text := first_text(edit, "text")).strip())
