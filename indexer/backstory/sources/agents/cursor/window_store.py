"""A window's own `state.vscdb`. In 2024 it held the window's chats whole, and later only a list of them."""

import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from backstory.domain import Title
from backstory.sources.agents.cursor import EDITOR_DATABASE, WINDOWS, bubbles, messages
from backstory.sources.reader import Reading, Source, names_in
from backstory.sources.skips import DAMAGED
from backstory.sources.toolkit import databases, editors
from backstory.sources.toolkit.values import as_object, as_objects, as_time, first_text, parse_json

_COMPOSERS, _CHAT_PANEL = "composer.composerData", "workbench.panel.aichat.view.aichat.chatdata"
_TAB = "workbench.panel.aichat.view."
_ROWS = f"""SELECT CAST(value AS BLOB) FROM ItemTable WHERE value NOT NULL
    AND (key IN ('{_COMPOSERS}', '{_CHAT_PANEL}') OR key GLOB 'workbench.panel.composerChatViewPane*')"""


class _Contents(Struct, frozen=True):
    listed: list[str] = []
    signatures: dict[str, str] = {}
    """Of the chats that it holds whole, by id."""
    is_unreadable: bool = False


def discover(home: Path) -> Iterator[Source]:
    for file in _databases(home):
        contents = _contents(file, state := databases.state_of(file))
        modified = file.stat().st_mtime if contents.signatures else 0
        for chat, signature in contents.signatures.items():
            yield Source(chat, (str(file),), signature, modified=modified)
        if contents.is_unreadable:
            yield Source(file.parent.name, (str(file),), state)  # Reading it will tell the user why.


def read(path: Path, source: Source) -> Reading:
    rows = _rows(path, databases.state_of(path))
    chat = dict(_whole_chats(rows)).get(source.name, {})
    skipped = Counter(DAMAGED for row in rows if row is None and not chat)
    conversation = messages.begin(source.name, "")
    folders = editors.workspace_folders(path.parent)
    for folder in (*folders, *folders[:1]):
        conversation.visit(folder)
    time = as_time(chat.get("createdAt") or chat.get("lastSendTime"))
    for bubble in _bubbles(chat):
        time = bubbles.time_of(bubble) or time
        if problem := bubbles.add(conversation, bubble, time, chat):
            skipped[problem] += 1
    name = first_text(chat, "name", "chatTitle")
    return conversation.reading(skipped=dict(skipped), title=Title(name) if name else None, removal_is_rewind=True)


@lru_cache(maxsize=2)
def windows_by_chat(home: Path, _state: str) -> dict[str, Path]:
    """For each chat, the storage folder of the window that lists it."""
    return {chat: file.parent for file in _databases(home) for chat in _contents(file, databases.state_of(file)).listed}


def _databases(home: Path) -> Iterator[Path]:
    files = (home / WINDOWS / name / EDITOR_DATABASE for name in names_in(home / WINDOWS))
    return (file for file in files if file.is_file())


@lru_cache(maxsize=4096)
def _contents(path: Path, state: str) -> _Contents:
    with suppress(databases.DatabaseError, OSError):
        rows = _rows(path, state)
        states = list(map(as_object, rows))
        listed = [first_text(chat, "composerId") for row in states for chat in as_objects(row.get("allComposers"))]
        listed += [key.removeprefix(_TAB) for row in states for key in row if key.startswith(_TAB)]
        signatures = {id: str(zlib.crc32(msgspec.json.encode(chat))) for id, chat in _whole_chats(rows)}
        return _Contents(listed, signatures, is_unreadable=None in rows)
    return _Contents(is_unreadable=True)


@lru_cache(maxsize=1)
def _rows(path: Path, _state: str) -> list[Any]:
    """None stands for a damaged one."""
    with databases.read_only(path) as connection:
        values = connection.execute(_ROWS).fetchall() if databases.columns(connection, "ItemTable") else []
    return [parse_json(value) for (value,) in values]


def _whole_chats(rows: list[Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for row in map(as_object, rows):
        for chat in as_objects(row.get("allComposers")) + as_objects(row.get("tabs")):
            if (id := first_text(chat, "composerId", "tabId")) and _bubbles(chat):
                yield id, chat


def _bubbles(chat: dict[str, Any]) -> list[dict[str, Any]]:
    """The chat panel keeps its input box, with whatever was typed and not sent, as a last message of the user's."""
    panel = as_objects(chat.get("bubbles"))
    return as_objects(chat.get("conversation")) or (panel[:-1] if panel and panel[-1].get("type") == "user" else panel)
