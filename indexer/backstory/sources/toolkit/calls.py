"""What a tool call means. Agents' tools do the same few things, under many names and spellings of their arguments."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import Any

from msgspec import Struct

from backstory.domain import Action, Choice, FileTouch, Hunk, Outcome, Run, Todo, ToolCall
from backstory.sources.toolkit import hunks, patches, runs, shell
from backstory.sources.toolkit.values import as_list, as_object, as_objects, as_text, embedded_object, first_text
from backstory.system import canonical_path, relative_to

_PATH = ("file_path", "filePath", "path", "relativeWorkspacePath", "targetFile", "target_file", "absolute_path")
_OLD = ("old_string", "old_str", "oldString", "oldText")
_NEW = ("new_string", "new_str", "newString", "newText")
_CONTENT = ("content", "contents", "file_text")
_PATCH = ("input", "patch", "patchText")
_COMMAND = ("command", "cmd")
_PURPOSE = ("description", "explanation")
_WORKING_DIRECTORY = ("workdir", "dir_path", "cwd", "working_directory", "directory")
_TOPIC = ("pattern", "glob_pattern", "query", "search_term", "url", "question", "description", *_PATH, "dir_path")
_PATCHER = re.compile("apply_?patch")
_PLACEHOLDER = re.compile(r"^.{0,20}\.\.\. ?existing code ?\.\.\..{0,20}$\n?", re.MULTILINE)


class Tool(Enum):
    READ = auto()
    EDIT = auto()
    WRITE = auto()
    PATCH = auto()
    DELETE = auto()
    SHELL = auto()
    TODOS = auto()
    PLAN = auto()
    QUESTION = auto()
    OTHER = auto()


class Request(Struct, frozen=True):
    name: str
    tool: Tool
    arguments: dict[str, Any]
    directory: str

    def text(self, *spellings: str) -> str:
        return first_text(self.arguments, *spellings)

    def resolve(self, path: str) -> str:
        return canonical_path(path, self.working_directory)

    @property
    def working_directory(self) -> str:
        own = self.text(*_WORKING_DIRECTORY)
        return canonical_path(own, self.directory) if own else self.directory

    @property
    def command(self) -> str:
        words = [as_text(word) for word in as_list(self.arguments.get("command"))]
        runs_script = len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command")
        return words[-1] if runs_script else " ".join(words) or self.text(*_COMMAND)


class Result(Struct, frozen=True):
    outcome: Outcome = Outcome.UNKNOWN
    output: str = ""
    """What a command printed, without the agent's own words around it."""
    hunks: tuple[Hunk, ...] = ()
    """The change to the request's file as the agent recorded it, which is more exact than the request."""
    touches: tuple[FileTouch, ...] | None = None
    """Where the agent recorded all that the call changed."""
    reason: str = ""
    """The user's own words in rejecting the call."""
    choices: tuple[Choice, ...] = ()
    exit_status: int | None = None


def request(tools: dict[str, Tool], name: Any, arguments: Any, directory: str) -> Request:
    """`arguments` is an object, the same as JSON in a string, or free text such as a patch."""
    given = embedded_object(arguments) or {"input": as_text(arguments)}
    return Request(as_text(name) or "tool", tools.get(as_text(name), Tool.OTHER), given, directory)


def describe(request: Request, result: Result) -> ToolCall:
    touches = _touches(request, result.hunks) if result.touches is None else result.touches
    if request.tool is Tool.TODOS:
        replaces = request.arguments.get("merge") is not True
        return ToolCall(request.name, result.outcome, todos=_todos(request), replaces_todos=replaces)
    commits = shell.commits(result.output) if request.tool is Tool.SHELL and shell.may_commit(request.command) else ()
    may_have_written = touches and result.outcome is Outcome.FAILED and shell.goes_on_after_writing(request.command)
    outcome = Outcome.UNKNOWN if may_have_written else result.outcome
    return ToolCall(request.name, outcome, touches, commits, run=_run(request, result, touches))


def subject(request: Request, call: ToolCall) -> str:
    """What the call was about: its command, its files, or its most telling argument."""
    if request.tool is Tool.SHELL and not (call.touches and patches.BEGIN_PATCH in request.command):
        return request.command
    base = canonical_path(request.directory)
    paths = dict.fromkeys(relative_to(touch.path, base) or touch.path for touch in call.touches)
    return ", ".join(paths) or request.text(*_TOPIC)


def choice(question: str, picked: Iterable[str], options: Any) -> Choice:
    """`options` are labels, or objects with a label and perhaps a description."""
    offered = {
        as_text(option) or first_text(option, "label"): first_text(option, "description") for option in as_list(options)
    }
    answers = [answer for answer in picked if answer]
    reason = " ".join(filter(None, map(offered.get, answers)))
    return Choice(
        question, ", ".join(answers), reason, tuple(label for label in offered if label not in (*answers, ""))
    )


def outcome_of(success: Any) -> Outcome:
    if not isinstance(success, bool):
        return Outcome.UNKNOWN
    return Outcome.APPLIED if success else Outcome.FAILED


def shell_result(exit_code: Any, output: str, otherwise: Outcome = Outcome.APPLIED) -> Result:
    """`exit_code` is a number or its digits. Where the agent recorded none, the outcome is `otherwise`."""
    if not re.fullmatch(r"-?\d{1,10}", str(exit_code)):
        return Result(otherwise, output)
    return Result(outcome_of(int(exit_code) == 0), output, exit_status=int(exit_code))


def _run(request: Request, result: Result, touches: tuple[FileTouch, ...]) -> Run | None:
    command = request.command
    if request.tool is not Tool.SHELL or not command.strip() or (touches and patches.BEGIN_PATCH in command):
        return None
    return runs.run_of(command, request.text(*_PURPOSE), result.outcome, result.exit_status, result.output)


def _touches(request: Request, recorded: tuple[Hunk, ...]) -> tuple[FileTouch, ...]:
    path = request.text(*_PATH)
    match request.tool:
        case Tool.SHELL if patches.BEGIN_PATCH in request.command and (program := _PATCHER.search(request.command)):
            return _patch_in_shell(request, program[0])
        case Tool.SHELL:
            return shell.touches(request.command, request.working_directory)
        case Tool.PATCH:
            return patches.patch_touches(request.text(*_PATCH), request.working_directory)
        case Tool.READ:
            paths = [path, *map(as_text, as_list(request.arguments.get("paths") or request.arguments.get("include")))]
            return tuple(FileTouch(request.resolve(each), Action.READ) for each in paths if each and "*" not in each)
        case Tool.DELETE if path:
            return (FileTouch(request.resolve(path), Action.DELETE),)
        case Tool.EDIT | Tool.WRITE if path and recorded:
            return (FileTouch(request.resolve(path), Action.EDIT, recorded),)
        case Tool.WRITE if path:
            return (FileTouch(request.resolve(path), Action.OVERWRITE, hunks.whole_file(request.text(*_CONTENT))),)
        case Tool.EDIT:
            return _replacements(request, path)
    return ()


def _patch_in_shell(request: Request, program: str) -> tuple[FileTouch, ...]:
    command, start = request.command, request.working_directory
    if (directory := shell.directory_of(program, command, start)) is not None:
        return patches.patch_touches(command, directory)
    # The script only writes about patches, or it is in another shell's language.
    return shell.touches(command, start) or patches.patch_touches(command, start)


def _replacements(request: Request, path: str) -> tuple[FileTouch, ...]:
    arguments = request.arguments
    by_file: dict[str, list[Hunk]] = {}
    for edit in as_objects(arguments.get("edits") or arguments.get("replacements")) or [arguments]:
        # A sketch gives only the new code, with a comment in place of what stays.
        sketched = [("", part) for part in _PLACEHOLDER.split(first_text(edit, "code_edit", "code"))]
        pairs = [(first_text(edit, *_OLD), first_text(edit, *_NEW)), *sketched]
        if file := first_text(edit, *_PATH) or path:
            by_file.setdefault(file, []).extend(hunks.replacement(old, new) for old, new in pairs if old or new)
    return tuple(FileTouch(request.resolve(file), Action.EDIT, tuple(found)) for file, found in by_file.items())


def _todos(request: Request) -> tuple[Todo, ...]:
    given = next(filter(None, map(request.arguments.get, ("todos", "plan", "todoList"))), None)
    checklist = re.findall(r"^ *[-*] \[([ xX])\] +(.+)", as_text(given), re.MULTILINE)
    items = as_objects(given) or [{"step": text, "status": mark.strip() and "completed"} for mark, text in checklist]
    return tuple(
        Todo(
            str(as_object(item).get("id") or number),
            first_text(item, "content", "step", "description", "title"),
            item.get("status") in ("completed", "cancelled"),
        )
        for number, item in enumerate(items)
    )
