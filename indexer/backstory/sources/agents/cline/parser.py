"""Find Cline's files, and put a session together from them. Each is one JSON document that is written anew."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from backstory.domain import Title
from backstory.sources.agents.cline import MESSAGES_SUFFIX
from backstory.sources.agents.cline.messages import Message, messages_in
from backstory.sources.agents.cline.sessions import SessionLog, is_typed
from backstory.sources.agents.cline.tasks import TaskLog, named_directory
from backstory.sources.reader import Checkpoint, Reading, Source, file_source, names_in
from backstory.sources.skips import DAMAGED
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.jsonl import read_document, read_object
from backstory.sources.toolkit.values import as_count, as_object, as_objects, as_text, as_time, field, first_text

_TASK_FILE = "api_conversation_history.json"
_END_OF_CONVERTED_TASK = "Warning: this is a legacy conversation"


def discover(home: Path, directories: Sequence[str]) -> Iterator[Source]:
    """A task that is resumed becomes a session of the same id, and so the two are one source."""
    for id in names_in(home / "tasks"):
        if source := file_source(id, os.path.join(home, "tasks", id, _TASK_FILE)):
            yield source
    for id in names_in(home / "sessions"):
        folder = os.path.join(home, "sessions", id)
        names = names_in(folder)
        for name in (name for name in names if name.endswith(MESSAGES_SUFFIX)):
            thread = name.removesuffix(MESSAGES_SUFFIX)
            beside = [each for each in (f"{id}.json", f"{thread}.compaction.json") if each in names]
            paths = (os.path.join(folder, each) for each in (name, *beside))
            if source := file_source(id if thread == id else f"{id}/{thread}", *paths):
                yield source


def read(source: Source, checkpoint: Checkpoint | None) -> Reading:
    id, _, thread = source.name.partition("/")
    conversation, skipped = Conversation(id, thread), Counter[str]()
    task, log = (_newest(source, suffix) for suffix in (_TASK_FILE, MESSAGES_SUFFIX))
    converted, messages = _split_at_conversion(_messages(log, "messages", skipped=skipped))
    manifest = _object(_newest(source, f"{os.sep}{id}.json"))
    metadata = as_object(manifest.get("metadata"))

    earlier = _messages(task, skipped=skipped) or converted
    directory = first_text(manifest, "cwd") or named_directory(earlier) or (task and _listed_directory(Path(task)))
    conversation.visit(directory, first_text(metadata.get("git"), "branch"))
    TaskLog(conversation, skipped, started=as_time(id)).read(earlier)

    if metadata.get("importedFrom") and not thread:
        # What comes before is a copy of another agent's session.
        messages = messages[next((n for n, message in enumerate(messages) if is_typed(message)), len(messages)) :]
    compaction = _object(_newest(source, ".compaction.json"))
    compacted = as_count(compaction.get("source_message_count"))
    session = SessionLog(conversation, skipped, is_interactive=manifest.get("interactive") is not False)
    session.read(messages, compacted, as_time(compaction.get("updated_at")))

    reading = conversation.reading(
        skipped=dict(skipped),
        remote=first_text(metadata.get("git"), "url"),
        forked_from=first_text(metadata.get("fork"), "forkedFromSessionId") or None,
        automated=field(metadata, "sessionHistoryOrigin", "mode") == "automation",
        removal_is_rewind=not log and not skipped,
    )
    return reading if thread else replace(reading, title=_given_title(first_text(metadata, "title"), reading))


def _newest(source: Source, suffix: str) -> str:
    """Several homes may hold a copy of one session."""
    return max((path for path in source.paths if path.endswith(suffix)), key=os.path.getmtime, default="")


def _object(path: str) -> dict[str, Any]:
    return read_object(path) if path else {}


def _messages(path: str, *keys: str, skipped: Counter[str]) -> list[Message]:
    records = field(read_document(path), *keys) if path else []
    if not isinstance(records, list):
        skipped[DAMAGED] += 1
        return []
    return messages_in(records, skipped)


def _split_at_conversion(messages: list[Message]) -> tuple[list[Message], list[Message]]:
    """A session that goes on from a task begins with a shortened copy of it."""
    marks = (n for n, m in enumerate(messages) if any(text.startswith(_END_OF_CONVERTED_TASK) for text in m.texts))
    end = next(marks, 0)
    return messages[:end], messages[end:]


def _listed_directory(task: Path) -> str:
    """The tasks of a window with several folders name none of them by its path."""
    with suppress(OSError):
        for item in as_objects(read_document(task.parents[2] / "state" / "taskHistory.json")):
            if item.get("id") == task.parent.name:
                return as_text(item.get("cwdOnTaskInitialization"))
    return ""


def _given_title(title: str, reading: Reading) -> Title | None:
    """Until the session is renamed, its title is the opening of its first prompt."""
    prompt = next((turn.text for turn in reading.turns if turn.is_prompt), "")
    opening = title.removesuffix(" (fork)").rstrip(".…")
    return None if " ".join(prompt.split()).startswith(" ".join(opening.split())) else Title(title)
