"""Find and read the sessions of VS Code Chat."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from backstory.sources.agents.vscode_chat import EVENT_LOGS, WINDOWLESS, requests
from backstory.sources.agents.vscode_chat.state import load
from backstory.sources.reader import Checkpoint, Reading, Source, file_source, names_in
from backstory.sources.toolkit import editors
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.copilot_events import add_event
from backstory.sources.toolkit.jsonl import Records, decode_object
from backstory.system import open_foreign


def discover(home: Path, _: Sequence[str]) -> Iterator[Source]:
    storage = str(home / "workspaceStorage")
    folders = [
        os.path.join(storage, window, name) for window in names_in(storage) for name in ("chatSessions", EVENT_LOGS)
    ]
    for folder in (*folders, *(str(home / name) for name in WINDOWLESS)):
        for name in names_in(folder):
            session, extension = os.path.splitext(name)
            if extension in (".json", ".jsonl") and (source := file_source(session, os.path.join(folder, name))):
                yield source


def read(source: Source, _: Checkpoint | None) -> Reading:
    """The editor's own file tells more than the extension's event log, but it is written later, or never."""
    paths = sorted(map(Path, source.paths), key=_preference)
    windows = (window for path in paths for window in path.parents if window.parent.name == "workspaceStorage")
    folders = list(dict.fromkeys(folder for window in windows for folder in editors.workspace_folders(window)))
    readings = []
    for path in paths:
        conversation = Conversation(source.name)
        for folder in (*folders, *folders[:1]):
            conversation.visit(folder)
        readings.append(
            _read_events(path, conversation) if _is_event_log(path) else requests.read(load(path), conversation)
        )
        if readings[-1].turns:
            return readings[-1]
    return readings[0]


def _read_events(path: Path, conversation: Conversation) -> Reading:
    with open_foreign(path) as file:
        records = Records(file, decode_object)
        for event in records:
            add_event(conversation, event, records)
    return conversation.reading(skipped=records.skipped)


def _is_event_log(path: Path) -> bool:
    return path.parent.name == "transcripts"


def _preference(path: Path) -> tuple[bool, bool, float]:
    return _is_event_log(path), path.suffix == ".json", -path.stat().st_mtime
