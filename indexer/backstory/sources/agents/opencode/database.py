"""OpenCode's database. It also holds accounts and their tokens, so only the tables named here are ever queried."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import dropwhile
from pathlib import Path
from typing import Any

from backstory.sources.agents.opencode.records import Message, Session, root_of
from backstory.sources.reader import Source
from backstory.sources.toolkit import databases
from backstory.sources.toolkit.databases import Connection
from backstory.sources.toolkit.turns import turn_id
from backstory.sources.toolkit.values import as_object, as_objects, as_time, first_text, parse_json

_SESSION_TABLES = ("session", "session_v2")
"""The older first. Version 2 copies the sessions of version 1, and leaves their rows as they were."""
_CONTENT_TABLES = ("message", "part", "session_message")
_SESSION_COLUMNS = ("parent_id", "directory", "title", "fork_session_id", "revert", "permission")
_ROWS_THAT_MAY_CHANGE = 16


def discover(path: Path) -> list[Source]:
    """Loads no content. Rows change in place, but only a session's newest do."""
    with _snapshot(path) as connection:
        sessions, content = _present(connection, _SESSION_TABLES), _present(connection, _CONTENT_TABLES)
        if not (sessions and content) and connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            raise databases.DatabaseError(f"{path.name} has no tables of sessions. Its format may have changed.")
        states = ", ".join(map(_state_of_rows, content))
        queries = (f"SELECT id, time_updated, title, revert, {states} FROM {table} AS owner" for table in sessions)
        rows = {_text(id): state for query in queries for id, *state in connection.execute(query)}
    # A signature is stored as it is, so it must not spell out the title or the undone changes.
    return [Source(id, (str(path),), turn_id(*state), modified=as_time(state[0]) or 0) for id, state in rows.items()]


@contextmanager
def opened(path: str, id: str) -> Iterator[tuple[Session, Iterator[Message]]]:
    with _snapshot(path) as connection:
        table, row = _session_row(connection, id)
        session = Session(
            id=id,
            root=root_of(id, lambda each: _session_row(connection, each)[1].get("parent_id")),
            is_subagents=bool(row.get("parent_id")),
            directory=row.get("directory", ""),
            title=row.get("title", ""),
            forked_from=row.get("fork_session_id", ""),
            revert=as_object(parse_json(row.get("revert", ""))),
            permissions=as_objects(parse_json(row.get("permission", ""))),
        )
        yield session, (_whole_messages if table == "session_v2" else _messages_of_both_kinds)(connection, id)


@contextmanager
def _snapshot(path: str | Path) -> Iterator[Connection]:
    with databases.read_only(path) as connection:
        connection.execute("BEGIN")
        yield connection


def _present(connection: Connection, tables: tuple[str, ...]) -> list[str]:
    return [table for table in tables if databases.columns(connection, table)]


def _state_of_rows(table: str) -> str:
    rows = f"FROM {table} WHERE session_id = owner.id"
    newest = f"SELECT rowid {rows} ORDER BY rowid DESC LIMIT {_ROWS_THAT_MAY_CHANGE}"
    return f"(SELECT count(*) {rows}), (SELECT total(time_updated) FROM {table} WHERE rowid IN ({newest}))"


def _session_row(connection: Connection, id: str) -> tuple[str, dict[str, str]]:
    for table in reversed(_SESSION_TABLES):
        if not (names := sorted(databases.columns(connection, table).intersection(_SESSION_COLUMNS))):
            continue
        if row := connection.execute(f"SELECT {', '.join(names)} FROM {table} WHERE id = ?", (id,)).fetchone():
            return table, dict(zip(names, map(_text, row), strict=True))
    return "", {}


def _messages_of_both_kinds(connection: Connection, session: str) -> Iterator[Message]:
    """Version 1 has the engine of version 2 as well. What it wrote in both forms is read in the older one."""
    end = 0.0
    for message in _messages_in_parts(connection, session):
        end = max(end, message.time or 0)
        yield message
    later = _whole_messages(connection, session)
    yield from dropwhile(lambda message: end and (message.kind != "user" or (message.time or 0) <= end), later)


def _messages_in_parts(connection: Connection, session: str) -> Iterator[Message]:
    if not databases.columns(connection, "message"):
        return
    messages = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for id, data in connection.execute(messages, (session,)):
        fields = _object(data)
        parts = connection.execute("SELECT id, data FROM part WHERE message_id = ? ORDER BY id", (_text(id),))
        yield Message(_text(id), first_text(fields, "role"), fields, [(_text(key), _object(p)) for key, p in parts])


def _whole_messages(connection: Connection, session: str) -> Iterator[Message]:
    if not (columns := databases.columns(connection, "session_message")):
        return
    order = "seq" if "seq" in columns else "time_created, id"
    messages = f"SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY {order}"
    for id, kind, data in connection.execute(messages, (session,)):
        yield Message(_text(id), _text(kind), _object(data))


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else ""


def _object(value: object) -> dict[str, Any]:
    return as_object(parse_json(value)) if isinstance(value, bytes) else {}
