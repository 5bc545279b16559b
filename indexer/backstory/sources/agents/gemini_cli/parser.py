"""Find and read the sessions of Gemini CLI."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from backstory.domain import Role, Title
from backstory.sources.agents.gemini_cli import prompts
from backstory.sources.agents.gemini_cli.log import Log, Message
from backstory.sources.agents.gemini_cli.tools import Tools
from backstory.sources.reader import Checkpoint, Reading, Source, file_source, names_in
from backstory.sources.skips import NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit import directories, turns
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.jsonl import read_object
from backstory.sources.toolkit.values import as_object, as_objects, as_text, as_time, first_text
from backstory.text.plain import decode_file

_NOTICES = ("info", "warning", "error")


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
    log = Log(path)
    reading = _reading(path, log, source.directory)
    if source.directory:
        return reading
    candidates = directories.by_hash("sha256", directories.above_touched_files(reading))
    directory = candidates.get(first_text(log.facts, "projectHash"))
    return _reading(path, log, directory) if directory else reading


def _reading(path: Path, log: Log, directory: str) -> Reading:
    own_id, is_nested = first_text(log.facts, "sessionId") or path.stem, path.parent.name != "chats"
    is_subagent = is_nested or log.facts.get("kind") == "subagent"
    conversation = Conversation(path.parent.name if is_nested else own_id, path.stem if is_subagent else "")
    conversation.visit(directory)
    tools, skipped = Tools(conversation, directory), log.skipped.copy()
    for message in log.messages.values():
        conversation.rewound, fields = message.rewound, message.fields
        time = as_time(fields.get("timestamp"))
        if "content" not in fields and "toolCalls" not in fields:
            skipped[NOT_UNDERSTOOD] += 1
        elif message.type == "user":
            conversation.anchor(first_text(fields, "id") or own_id)
            _add_users_message(conversation, message, time)
        elif message.type == "gemini":
            if not message.original and not message.is_filler:
                conversation.reply(message.text, time)
            for call in as_objects(fields.get("toolCalls")):
                tools.add(call, as_time(call.get("timestamp")) or time)
        elif message.type not in _NOTICES:
            skipped[unknown("message type", fields.get("type"), fields)] += 1
    summary = first_text(log.facts, "summary")
    title = Title(summary) if summary else None
    return conversation.reading(skipped=dict(skipped), title=title, removal_is_rewind=path.suffix == ".json")


def _add_users_message(conversation: Conversation, message: Message, time: float | None) -> None:
    if message.is_summary and not message.original:
        conversation.compaction(time)
    wording = prompts.wording(message.fields)
    typed = "" if message.is_summary or message.original else prompts.typed(wording)
    conversation.prompt_shown_as(wording, turns.message("", Role.USER, typed, time, conversation.thread))
