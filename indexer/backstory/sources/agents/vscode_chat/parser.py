"""Find and read the sessions of VS Code Chat."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from backstory.sources.agents.vscode_chat import EVENT_LOGS, WINDOWLESS, requests
from backstory.sources.agents.vscode_chat.state import load
from backstory.sources.agents.vscode_chat.windows import Mount, ServedWindow
from backstory.sources.reader import Checkpoint, Reading, Source, file_source, names_in
from backstory.sources.toolkit import directories, editors
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.copilot.events import EventLog
from backstory.sources.toolkit.jsonl import Records, decode_object
from backstory.system import open_foreign


def discover(home: Path, known: Sequence[str]) -> Iterator[Source]:
    for name in names_in(home / "workspaceStorage"):
        window = home / "workspaceStorage" / name
        if sources := list(_sources_of_window(window)):
            directory = ServedWindow.of(window).proven_folder(known)
            yield from (replace(source, directory=directory, likely=bool(directory)) for source in sources)
    for name in WINDOWLESS:
        yield from _sources_in(str(home / name))


def read(source: Source, _: Checkpoint | None) -> Reading:
    paths = sorted(map(Path, source.paths), key=_preference)
    windows = [window for path in paths for window in path.parents if window.parent.name == "workspaceStorage"]
    folders = list(dict.fromkeys(chain.from_iterable(map(_stated_folders, windows))))
    reading = _best_reading(source.name, paths, folders or list(filter(None, [source.directory])))
    if not reading.visits and (folder := next(filter(None, (_folder_of_files(w, reading) for w in windows)), "")):
        return _best_reading(source.name, paths, [folder])
    if mount := next(filter(None, map(Mount.of, windows)), None):
        visits = tuple((mount.path(directory), branch) for directory, branch in reading.visits)
        return replace(reading, visits=visits, turns=tuple(map(mount.seen_from_outside, reading.turns)))
    return reading


def _sources_of_window(window: Path) -> Iterator[Source]:
    for name in ("chatSessions", EVENT_LOGS):
        yield from _sources_in(os.path.join(window, name))


def _sources_in(folder: str) -> Iterator[Source]:
    for name in names_in(folder):
        session, extension = os.path.splitext(name)
        if extension in (".json", ".jsonl") and (source := file_source(session, os.path.join(folder, name))):
            yield source


def _stated_folders(window: Path) -> list[str]:
    return editors.workspace_folders(window) or editors.opened_folders(ServedWindow.of(window).workspace_file)


def _folder_of_files(window: Path, reading: Reading) -> str:
    """A chat that names no file was held where the window's other chats were."""
    served = ServedWindow.of(window)
    for each in chain([reading], _readings_of(window)) if served.label else ():
        if folder := served.likely_folder(directories.above_touched_files(each)):
            return folder
    return ""


def _readings_of(window: Path) -> Iterator[Reading]:
    for source in _sources_of_window(window):
        try:
            yield _best_reading(source.name, [Path(source.paths[0])], [])
        except OSError:
            continue  # Its own reading will tell the user.


def _best_reading(session: str, paths: list[Path], folders: list[str]) -> Reading:
    """The editor's own file tells more than the extension's event log, but it is written later, or never."""
    readings = []
    for path in paths:
        conversation = Conversation(session)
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
        log = EventLog(conversation, records)
        for event in records:
            log.add(event)
    return conversation.reading(skipped=records.skipped)


def _is_event_log(path: Path) -> bool:
    return path.parent.name == "transcripts"


def _preference(path: Path) -> tuple[bool, bool, float]:
    return _is_event_log(path), path.suffix == ".json", -path.stat().st_mtime
