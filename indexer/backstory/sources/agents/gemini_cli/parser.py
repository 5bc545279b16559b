"""Find and read the sessions of Gemini CLI."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from backstory.domain import Action, Choice, FileTouch, Outcome, Title
from backstory.sources.reader import Checkpoint, Reading, Source, file_source, names_in
from backstory.sources.skips import DAMAGED, NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit import calls, directories, hunks, patches, turns
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.jsonl import Records, decode_object, read_object
from backstory.sources.toolkit.values import (
    as_list,
    as_object,
    as_objects,
    as_text,
    as_time,
    embedded_object,
    field,
    first_text,
    joined_text,
)
from backstory.system import open_foreign
from backstory.text.plain import decode_file

_TOOLS = {
    **dict.fromkeys(("read_file", "read_many_files"), Tool.READ),
    "replace": Tool.EDIT,
    "write_file": Tool.WRITE,
    "run_shell_command": Tool.SHELL,
    "write_todos": Tool.TODOS,
    "exit_plan_mode": Tool.PLAN,
    "ask_user": Tool.QUESTION,
}
_STATUSES = {"success": Outcome.APPLIED, "error": Outcome.FAILED, "cancelled": Outcome.REJECTED}
_INJECTED_OPENINGS = (
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "This is the Gemini CLI. We are setting up the context",
    "System: Please continue.",
)
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d+)$", re.MULTILINE)
_FEEDBACK = re.compile(r"Feedback: (.+)", re.DOTALL)


def discover(home: Path, known: Sequence[str]) -> Iterator[Source]:
    projects = names_in(home / "tmp")
    named = directories.by_hash("sha256", known) | _registered_projects(home) if projects else {}
    for project in projects:
        directory = _project_root(home / "tmp" / project) or named.get(project, "")
        for path in _session_files(home / "tmp" / project / "chats"):
            if source := file_source(os.path.splitext(path)[0], path, directory=directory, likely=directory in known):
                yield source


def _session_files(chats: Path) -> Iterator[str]:
    """Resuming a `.json` session writes a `.jsonl` beside it, which supersedes it."""
    for folder, _, names in os.walk(chats):
        for name in names:
            if name.endswith((".json", ".jsonl")) and not name.startswith(".") and f"{name}l" not in names:
                yield os.path.join(folder, name)


def _registered_projects(home: Path) -> dict[str, str]:
    with suppress(OSError):
        slugs = as_object(read_object(home / "projects.json").get("projects"))
        return {as_text(slug): path for path, slug in slugs.items()}
    return {}


def _project_root(project: Path) -> str:
    with suppress(OSError):
        return decode_file((project / ".project_root").read_bytes(), "replace").strip()
    return ""


def read(source: Source, _: Checkpoint | None) -> Reading:
    path = Path(source.paths[0])
    log = _Log(path)
    reading = _reading(path, log, source.directory)
    if source.directory:
        return reading
    candidates = directories.by_hash("sha256", directories.above_touched_files(reading))
    directory = candidates.get(first_text(log.facts, "projectHash"))
    return _reading(path, log, directory) if directory else reading


class _Message(Struct):
    fields: dict[str, Any]
    rewound: bool = False


class _Log:
    """The state that a file's updates lead to, but with nothing taken away."""

    def __init__(self, path: Path) -> None:
        self.facts: dict[str, Any] = {}
        self.messages: dict[str, _Message] = {}
        self.skipped: Counter[str] = Counter()
        if path.suffix == ".json":
            whole = read_object(path)
            if "messages" not in whole:
                self.skipped[NOT_UNDERSTOOD if whole else DAMAGED] += 1
            self._add_whole(whole)
            return
        with open_foreign(path) as file:
            records = Records(file, decode_object)
            for record in records:
                self._apply(record)
        self.skipped.update(records.skipped)

    def _apply(self, record: dict[str, Any]) -> None:
        if "$rewindTo" in record:
            reached = as_text(record["$rewindTo"]) not in self.messages
            for id, message in self.messages.items():
                reached |= id == record["$rewindTo"]
                message.rewound |= reached
        elif "id" in record:
            self._put(record)
        elif "$set" in record:
            self._add_context(as_object(record["$set"]))
        elif "sessionId" in record:
            self._add_whole(record)
        else:
            self.skipped[unknown("record type", record.get("type"), record)] += 1

    def _add_whole(self, session: dict[str, Any]) -> None:
        for message in as_objects(session.pop("messages", None)):
            self._put(message)
        self.facts |= session

    def _add_context(self, update: dict[str, Any]) -> None:
        """Its messages are the model's context, which compression thins out and masks. They only add to history."""
        if context := as_objects(update.pop("messages", None)):
            known = {joined_text(message.fields.get("content")) for message in self.messages.values()}
            for message in context:
                text = joined_text(message.get("content"))
                if first_text(message, "id") not in self.messages and not (text and text in known):
                    self._put(message)
        self.facts |= update

    def _put(self, message: dict[str, Any]) -> None:
        message.pop("thoughts", None)
        for call in as_objects(message.get("toolCalls")):
            if _TOOLS.get(first_text(call, "name")) in (None, Tool.READ):
                call["result"] = call["resultDisplay"] = None  # The bulk of a file, and of no use.
        self.messages[first_text(message, "id") or f"unnamed {len(self.messages)}"] = _Message(message)


def _reading(path: Path, log: _Log, directory: str) -> Reading:
    own_id, is_nested = first_text(log.facts, "sessionId") or path.stem, path.parent.name != "chats"
    is_subagent = is_nested or log.facts.get("kind") == "subagent"
    conversation = Conversation(path.parent.name if is_nested else own_id, path.stem if is_subagent else "")
    conversation.visit(directory)
    skipped = log.skipped.copy()
    for message in log.messages.values():
        conversation.rewound, fields = message.rewound, message.fields
        time, text = as_time(fields.get("timestamp")), joined_text(fields.get("content"))
        if "content" not in fields and "toolCalls" not in fields:
            skipped[NOT_UNDERSTOOD] += 1
        elif text.lstrip().startswith("<state_snapshot>"):
            conversation.compaction(time)
        elif fields.get("type") == "user":
            conversation.anchor(first_text(fields, "id") or own_id)
            conversation.prompt(_typed(fields), time)
        elif fields.get("type") == "gemini":
            conversation.reply(_spoken(fields.get("content")), time)
            for call in as_objects(fields.get("toolCalls")):
                request = calls.request(_TOOLS, call.get("name"), call.get("args"), directory)
                conversation.finished_call(request, _result(request, call), as_time(call.get("timestamp")) or time)
        elif fields.get("type") not in ("info", "warning", "error"):
            skipped[unknown("message type", fields.get("type"), fields)] += 1
    summary = first_text(log.facts, "summary")
    title = Title(summary) if summary else None
    return conversation.reading(skipped=dict(skipped), title=title, removal_is_rewind=path.suffix == ".json")


def _typed(message: dict[str, Any]) -> str:
    text = joined_text(message.get("displayContent")) or joined_text(message.get("content"))
    text = text.partition("--- Content from referenced files ---")[0]
    text = turns.without_elements(text, ("session_context", "hook_context")).strip()
    return "" if text == "Please continue." or text.startswith(_INJECTED_OPENINGS) else text


def _spoken(content: Any) -> str:
    return "".join(joined_text(part) for part in as_list(content) or [content] if not field(part, "thought"))


def _result(request: Request, call: dict[str, Any]) -> Result:
    responses = (field(part, "functionResponse", "response") for part in as_list(call.get("result")))
    output = "\n".join(first_text(response, "output", "error") for response in responses)
    outcome, shown = _STATUSES.get(first_text(call, "status"), Outcome.UNKNOWN), as_object(call.get("resultDisplay"))
    if request.tool is Tool.SHELL and outcome is Outcome.APPLIED and (codes := _EXIT_CODE.findall(output[-500:])):
        outcome = calls.shell_outcome(codes[-1])
    if (outcome is Outcome.REJECTED or request.tool is Tool.PLAN) and (feedback := _FEEDBACK.search(output)):
        return Result(Outcome.REJECTED, reason=feedback[1])
    if request.tool is Tool.QUESTION:
        return Result(outcome, choices=tuple(_choices(request, embedded_object(output))))
    if shown.get("isNewFile") is True and (path := request.text("file_path")):
        content = first_text(shown, "newContent") or request.text("content", "new_string")
        return Result(outcome, touches=(FileTouch(request.resolve(path), Action.CREATE, hunks.whole_file(content)),))
    return Result(outcome, output, patches.unified_diff(first_text(shown, "fileDiff")))


def _choices(request: Request, output: dict[str, Any]) -> Iterator[Choice]:
    for number, question in enumerate(as_objects(request.arguments.get("questions"))):
        answer = as_text(field(output, "answers", str(number)))
        yield calls.choice(first_text(question, "question"), [answer], question.get("options"))
