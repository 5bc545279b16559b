import sqlite3
from contextlib import closing

from support.agents.writer import Writer, diff, encoded, touch, write
from support.sandbox import START

_ROW = "id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT"
_SESSION = "id TEXT PRIMARY KEY, parent_id, directory, title, revert, permission, time_updated"


class OpenCode(Writer):
    """Each record is a message: its id, its fields, and its parts with their ids."""

    agent, layout = "opencode", "database"
    refusal = "The user rejected permission to use this specific tool call."
    tables = (f"session ({_SESSION})", f"message ({_ROW})", f"part (message_id TEXT, {_ROW})")

    def begin(self):
        self.file = self.home / ".local/share/opencode/opencode.db"
        self.title, self.parent, self.revert = "New session - 2026-03-02T12:00:00.000Z", None, None
        self.permission = None

    def next_id(self):
        self.count += 1
        return f"{self.count:05}-{self.session[-4:]}"

    def message(self, role, *parts, **fields):
        id = self.next_id()
        time = {"created": self.milliseconds} | ({"completed": self.milliseconds} if role == "assistant" else {})
        parts = {f"{id}-{number}": part for number, part in enumerate(parts)}
        self.records.append((id, {"role": role, "time": time} | fields, parts))
        return id

    def user(self, text):
        return self.message(
            "user", {"type": "text", "text": text}, {"type": "text", "text": "hidden", "synthetic": True}
        )

    def step(self, *parts, finish):
        parts = ({"type": "step-start"}, *parts, {"type": "step-finish", "reason": finish})
        return self.message("assistant", *parts, path={"cwd": self.directory, "root": self.directory}, finish=finish)

    def say(self, text):
        return self.step({"type": "reasoning", "text": "hidden"}, {"type": "text", "text": text}, finish="stop")

    def tool(self, name, arguments, text="ok", error=None, **facts):
        state = {"status": "error", "error": error} if error else {"status": "completed", "output": text}
        state |= {"input": arguments, "metadata": facts}
        self.step({"type": "tool", "tool": name, "callID": "call", "state": state}, finish="tool-calls")

    def read(self, name):
        self.tool("read", {"filePath": self.path(name)}, "hidden")

    def edit(self, name, old, new, outcome="applied"):
        arguments = {"filePath": self.path(name), "oldString": old, "newString": new}
        error = {"applied": None, "failed": "No match", "rejected": self.refusal}[outcome]
        self.tool("edit", arguments, error=error, diff=f"Index: x\n===\n--- x\n+++ x\n{diff(old, new)}")

    def shell(self, command, output, status=0):
        self.tool("bash", {"command": command}, output, output=output, exit=status)

    def save(self, encode=None):
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.file)) as database, database:
            for table in (*self.tables, "credential (value)"):
                database.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            sessions, *contents = (table.split()[0] for table in self.tables)
            for table in contents:
                database.execute(f"DELETE FROM {table} WHERE session_id = ?", (self.session,))
            settings = (each and encoded(each).decode() for each in (self.revert, self.permission))
            row = (self.session, self.parent, self.directory, self.title, *settings, START * 1000)
            database.execute(f"INSERT OR REPLACE INTO {sessions} VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            for table, *row, data in self.rows():
                values = (*row, (encode or encoded)(data))
                database.execute(f"INSERT INTO {table} VALUES ({'?, ' * len(row)}CAST(? AS TEXT))", values)
        touch(self.file)
        return self

    def rows(self):
        for id, fields, parts in self.records:
            times = (fields["time"]["created"], self.milliseconds)
            yield "message", id, self.session, *times, fields
            yield from (("part", id, key, self.session, *times, part) for key, part in parts.items())


class OpenCodeJson(OpenCode):
    """A document for each record, as a database has a row. `file` is the session's own."""

    def begin(self):
        super().begin()
        self.storage = self.file.parent / "storage"
        self.file = self.storage / "session" / "project" / f"{self.session}.json"

    def save(self, encode=None):
        encode = encode or encoded
        for old in (self.storage / "message" / self.session).glob("*"):
            old.unlink()
        session = {"id": self.session, "directory": self.directory, "title": self.title}
        write(self.file, encode(session | {"parentID": self.parent, "revert": self.revert}))
        for id, fields, parts in self.records:
            write(self.storage / "message" / self.session / f"{id}.json", encode({"id": id} | fields))
            for key, part in parts.items():
                write(self.storage / "part" / id / f"{key}.json", encode({"id": key} | part))
        return self


class OpenCode2(OpenCode):
    """Each record is a message: its id, its type and its fields."""

    refusal = "The user declined this tool call"
    tables = (f"session_v2 ({_SESSION})", f"session_message (type TEXT, seq INTEGER, {_ROW})")

    def message(self, type, **fields):
        id = self.next_id()
        time = {"created": self.milliseconds} | ({"completed": self.milliseconds} if type == "assistant" else {})
        self.records.append((id, type, {"time": time} | fields))
        return id

    def user(self, text):
        id = self.message("user", text=text)
        self.records.append((f"{id}-note", "synthetic", {"time": {"created": self.milliseconds}, "text": "hidden"}))
        return id

    def step(self, *parts, finish):
        return self.message("assistant", content=list(parts), finish=finish)

    def tool(self, name, arguments, text="ok", error=None, error_type="tool.execution", **facts):
        failure = {"status": "error", "error": {"type": error_type, "message": error}}
        state = failure if error else {"status": "completed", "content": [{"type": "text", "text": text}]}
        state |= {"input": arguments, "metadata": facts}
        self.step({"type": "tool", "id": "call", "name": name, "state": state}, finish="tool-calls")

    def edit(self, name, old, new, outcome="applied"):
        error = {"applied": None, "failed": "No match", "rejected": self.refusal}[outcome]
        self.tool("edit", {"path": name, "oldString": old, "newString": new}, error=error)

    def shell(self, command, output, status=0):
        self.tool("shell", {"command": command}, output, exit=status)

    def rows(self):
        for number, (id, type, fields) in enumerate(self.records):
            yield (
                "session_message",
                type,
                number,
                id,
                self.session,
                fields["time"]["created"],
                self.milliseconds,
                fields,
            )
