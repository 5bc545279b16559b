"""Copilot keeps its to-dos in an SQL table, and its log has only the statements. They are run on a copy."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress

from msgspec.structs import replace

from backstory.sources.toolkit.calls import Request, Tool

_TABLE = """CREATE TABLE todos (
    id TEXT PRIMARY KEY, title TEXT, description TEXT, status TEXT DEFAULT 'pending', created_at TEXT, updated_at TEXT
)"""
_READING = (
    "SELECT CAST(id AS TEXT), CAST(coalesce(title, '') AS TEXT), CAST(status AS TEXT) FROM todos WHERE id NOTNULL"
)
_DONE = "done"

# A transcript is untrusted, so its statements reach only this table, within these bounds.
_ACTIONS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE}
_ACTIONS |= {sqlite3.SQLITE_DELETE}
_FUNCTIONS = frozenset("coalesce count current_timestamp date datetime glob ifnull like lower replace upper".split())
_MOST_CHARACTERS, _MOST_STATEMENTS, _MOST_STEPS, _MOST_PAGES = 1 << 16, 500, 50_000, 256

_Rows = dict[str, tuple[str, str | None]]
"""Each to-do's title and status, by its id."""


class TodoTable:
    def __init__(self) -> None:
        self._rows: _Rows = {}

    @property
    def has_open_items(self) -> bool:
        return any(status != _DONE for _, status in self._rows.values())

    def run(self, request: Request) -> Request:
        """A call of `sql` that succeeded, as a change to the to-dos if it was one."""
        query = request.text("query")
        if "todos" not in query.lower() or len(query) > _MOST_CHARACTERS:
            return request
        before, self._rows = self._rows, _after(self._rows, query)
        deleted = {id: (title, _DONE) for id, (title, _) in before.items()}
        changes = [
            {"id": id, "title": title, "status": "completed" if status == _DONE else status}
            for id, (title, status) in (deleted | self._rows).items()
            if before.get(id) != (title, status)
        ]
        arguments = {"query": query, "todos": changes, "merge": True}
        return replace(request, tool=Tool.TODOS, arguments=arguments) if changes else request


def _after(rows: _Rows, query: str) -> _Rows:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        database.execute(_TABLE)
        values = ((id, *row) for id, row in rows.items())
        database.executemany("INSERT INTO todos (id, title, status) VALUES (?, ?, ?)", values)
        database.execute(f"PRAGMA max_page_count = {_MOST_PAGES}")
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 4 * _MOST_CHARACTERS)
        database.set_authorizer(_authorize)
        database.set_progress_handler(lambda: True, _MOST_STEPS)
        for statement in _statements(query):
            # Those that need the agent's other tables fail here.
            with suppress(sqlite3.Error, ValueError):
                database.execute(statement).close()
        database.set_progress_handler(None, 0)
        return {id: (title, status) for id, title, status in database.execute(_READING)}


def _statements(query: str) -> Iterator[str]:
    statement = ""
    for piece in query.replace("\0", "").split(";", _MOST_STATEMENTS):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement


def _authorize(action: int, _table: str | None, name: str | None, *_: str | None) -> int:
    is_allowed = name in _FUNCTIONS if action == sqlite3.SQLITE_FUNCTION else action in _ACTIONS
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY
