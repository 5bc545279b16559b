"""VS Code's chat: one file per session, below the storage folder of the window that it was held in."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from backstory.sources.agents.vscode_chat import requests
from backstory.sources.agents.vscode_chat.state import load
from backstory.sources.reader import Checkpoint, Reader, Reading, Source, file_source, names_in
from backstory.sources.toolkit import editors
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.copilot_events import add_event
from backstory.sources.toolkit.jsonl import Records, decode_object
from backstory.system import open_foreign

_WINDOWLESS = ("globalStorage/emptyWindowChatSessions", "globalStorage/transferredChatSessions")
_EVENT_LOGS = os.path.join("GitHub.copilot-chat", "transcripts")


def _default_folders() -> list[Path]:
    folders = [editors.user_folder(product) for product in ("Code", "Code - Insiders", "VSCodium")]
    others = [Path.home() / server / "data" / "User" for server in (".vscode-server", ".vscode-server-insiders")]
    if portable := os.environ.get("VSCODE_PORTABLE"):
        others.append(Path(portable).absolute() / "user-data" / "User")
    return folders + others


def _discover(home: Path, _: Sequence[str]) -> Iterator[Source]:
    storage = str(home / "workspaceStorage")
    folders = [
        os.path.join(storage, window, name) for window in names_in(storage) for name in ("chatSessions", _EVENT_LOGS)
    ]
    for folder in (*folders, *(str(home / name) for name in _WINDOWLESS)):
        for name in names_in(folder):
            session, extension = os.path.splitext(name)
            if extension in (".json", ".jsonl") and (source := file_source(session, os.path.join(folder, name))):
                yield source


def _read(source: Source, _: Checkpoint | None) -> Reading:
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


READER = Reader(
    agent="vscode-chat",
    name="VS Code Chat",
    version=2,
    default_folders=_default_folders,
    session_folders=lambda home: [home / name for name in ("workspaceStorage", *_WINDOWLESS)],
    session_patterns=("workspaceStorage/*/chatSessions/*", f"workspaceStorage/*/{_EVENT_LOGS}/*"),
    discover=_discover,
    read=_read,
)
