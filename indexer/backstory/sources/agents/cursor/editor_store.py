"""The editor's `state.vscdb`: a row for each chat, which lists its messages ("bubbles"), and one for each of those."""

import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from backstory.domain import Title
from backstory.sources.agents.cursor import EDITOR_DATABASE, bubbles, messages, window_store
from backstory.sources.reader import Reading, Source
from backstory.sources.skips import DAMAGED, NOT_UNDERSTOOD
from backstory.sources.toolkit import databases, editors
from backstory.sources.toolkit.conversation import is_identifiable
from backstory.sources.toolkit.databases import VALUE_SIZE, Connection
from backstory.sources.toolkit.values import as_list, as_object, as_objects, as_time, field, first_text, parse_json

_CHAT = "composerData:"
_WITH_PREFIX = "FROM cursorDiskKV WHERE key >= ?1 AND key < ?1 || x'7f'"
_ACTIVE_CHATS, _NEWEST_ROWS = 4, 500


def discover(home: Path) -> Iterator[Source]:
    """Loads no chat. A new message changes the size of its chat's row, and only recent chats change in other ways."""
    path = home / "globalStorage" / EDITOR_DATABASE
    if not path.is_file():
        return
    modified = path.stat().st_mtime
    with databases.read_only(path) as connection:
        if _is_from_before_chats(connection):
            return
        rows = connection.execute(f"SELECT key, rowid, {VALUE_SIZE} {_WITH_PREFIX}", (_CHAT,)).fetchall()
        signatures = {key.decode(errors="replace")[len(_CHAT) :]: f"{row}:{size}" for key, row, size in rows if size}
        for chat in _active_chats(connection):
            if chat in signatures:
                query = f"SELECT total(rowid), total({VALUE_SIZE}) {_WITH_PREFIX}"
                totals = connection.execute(query, (f"bubbleId:{chat}:",)).fetchone()
                signatures[chat] += f" {totals} {zlib.crc32(_value(connection, _CHAT + chat))}"
    yield from (Source(chat, (str(path),), signature, modified=modified) for chat, signature in signatures.items())


def read(path: Path, source: Source) -> Reading:
    skipped: Counter[str] = Counter()
    with databases.read_only(path) as connection:
        chat = as_object(parse_json(_value(connection, _CHAT + source.name)))
        if "fullConversationHeadersOnly" not in chat and "conversation" not in chat:
            skipped[NOT_UNDERSTOOD if chat else DAMAGED] += 1
        parent = first_text(chat.get("subagentInfo"), "parentComposerId")
        conversation = messages.begin(parent or source.name, "", source.name if parent else "")
        folders = _folders(path, chat, source.name) or _stated_folders(connection, chat, source.name)
        for folder in (*folders, *folders[:1]) or [source.directory]:
            conversation.visit(folder, first_text(chat, "createdOnBranch"))
        time, unfinished = as_time(chat.get("createdAt")), as_list(chat.get("generatingBubbleIds"))
        for bubble in _bubbles(connection, chat, source.name):
            time = bubbles.time_of(bubble) or time
            is_waiting = bubble.get("bubbleId") in unfinished and not is_identifiable(first_text(bubble, "text"))
            if not is_waiting and (problem := bubbles.add(conversation, bubble, time, chat)):
                skipped[problem] += 1
    name = first_text(chat, "name")
    return conversation.reading(skipped=dict(skipped), title=Title(name) if name else None, removal_is_rewind=True)


def _is_from_before_chats(connection: Connection) -> bool:
    """Then it held only the editor's settings. Any other table in place of ours is a new format, and is reported."""
    return connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall() == [(b"ItemTable",)]


def _active_chats(connection: Connection) -> list[str]:
    newest = connection.execute(
        "SELECT CAST(key AS TEXT) FROM cursorDiskKV ORDER BY rowid DESC LIMIT ?", (_NEWEST_ROWS,)
    )
    keys = (key.decode(errors="replace") for (key,) in newest if key)
    return list(dict.fromkeys(key.split(":")[1] for key in keys if key.startswith((_CHAT, "bubbleId:"))))[
        :_ACTIVE_CHATS
    ]


def _value(connection: Connection, key: str) -> bytes:
    rows = connection.execute("SELECT CAST(value AS BLOB) FROM cursorDiskKV WHERE key = ?", (key,)).fetchall()
    return rows[0][0] or b"" if rows else b""


def _bubbles(connection: Connection, chat: dict[str, Any], id: str) -> Iterator[dict[str, Any]]:
    """An empty one stands for a damaged row. A row that is not there yet is left out."""
    headers = as_objects(chat.get("fullConversationHeadersOnly"))
    if not headers:
        yield from as_objects(chat.get("conversation"))
    for header in headers:
        if value := _value(connection, f"bubbleId:{id}:{first_text(header, 'bubbleId')}"):
            bubble = as_object(parse_json(value))
            yield bubble and header | bubble


def _folders(path: Path, chat: dict[str, Any], id: str) -> list[str]:
    identifier = chat.get("workspaceIdentifier")
    if opened := editors.uri_path(field(identifier, "uri") or field(identifier, "configPath")):
        return editors.opened_folders(opened)
    window = window_store.windows_by_chat(path.parent.parent, databases.state_of(path)).get(id)
    return editors.workspace_folders(window) if window else []


def _stated_folders(connection: Connection, chat: dict[str, Any], id: str) -> list[str]:
    for bubble in _bubbles(connection, chat, id):
        # The project directory may be Cursor's own folder for the project, and not the project.
        stated = as_list(bubble.get("workspaceUris")) or [bubble.get("workspaceProjectDir")]
        if folders := [path for path in map(editors.uri_path, stated) if path and "/.cursor/projects/" not in path]:
            return folders
    return []
