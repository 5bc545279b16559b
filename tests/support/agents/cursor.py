import hashlib
import json
import re
import sqlite3
from contextlib import closing

from backstory.sources.reader import user_folder
from support.agents.vscode import uri, window
from support.agents.writer import Writer, encoded, touch


class CursorTranscript(Writer):
    agent = "cursor"
    has_outcomes = False

    def begin(self):
        slug = re.sub(r"[/\\.:]+", "-", self.directory).lstrip("-")
        self.file = self.home / ".cursor/projects" / slug / "agent-transcripts" / self.session / f"{self.session}.jsonl"

    def add(self, role, block):
        self.records.append({"role": role, "message": {"content": [block]}})

    def user(self, text):
        clock = "<timestamp>Monday, Mar 2, 2026, 2:05 PM (UTC+2)</timestamp>"
        self.add("user", {"type": "text", "text": f"{clock}\n<rules>hidden</rules><user_query>\n{text}\n</user_query>"})

    def say(self, text):
        self.add("assistant", {"type": "text", "text": f"{text}\n\n[REDACTED]"})

    def tool(self, name, input, output=""):
        self.add("assistant", {"type": "tool_use", "name": name, "input": input})

    def read(self, name):
        self.tool("Read", {"path": self.path(name)}, "hidden")

    def edit(self, name, old, new, outcome="applied"):
        output = {"applied": "The file has been updated.", "failed": "Error: no match", "rejected": "Edit rejected"}
        self.tool("StrReplace", {"path": self.path(name), "old_string": old, "new_string": new}, output[outcome])

    def shell(self, command, output, status=0):
        fenced = f"Command output:\n\n```\n{output}\n\n```"
        self.tool("Shell", {"command": command}, f"Exit code: {status}\n\n{fenced}\n\nCommand completed in 9 ms.")


class CursorText(CursorTranscript):
    def begin(self):
        super().begin()
        self.file = self.file.parent.with_suffix(".txt")

    def user(self, text):
        self.records.append(f"user:\n<user_query>\n{text}\n</user_query>\n")

    def say(self, text, thought="hidden.\n\nHidden too:\n- hidden.\nHidden still."):
        self.records.append(f"assistant:\n[Thinking] {thought}\n{text}\n")

    def tool(self, name, input, output=""):
        values = {key: value if isinstance(value, str) else json.dumps(value) for key, value in input.items()}
        arguments = "".join(f"  {key}: {value}\n" for key, value in values.items())
        self.records.append(f"assistant:\n[Tool call] {name}\n{arguments}\n[Tool result] {name}\n")

    def content(self, encode):
        return "\n".join(self.records).encode()


class CursorCli(CursorTranscript):
    layout, has_outcomes = "database", True

    def begin(self):
        project = hashlib.md5(self.directory.encode()).hexdigest()
        self.file = self.home / ".cursor/chats" / project / self.session / "store.db"
        self.records += [{"role": "system", "content": "hidden"}, {"role": "user", "content": "<user_info>hidden"}]

    def add(self, role, block):
        self.records.append({"role": role, "content": [block]})

    def tool(self, name, input, output=""):
        id = self.next_id()
        self.add("assistant", {"type": "tool-call", "toolCallId": id, "toolName": name, "args": input})
        self.add("tool", {"type": "tool-result", "toolCallId": id, "result": output})

    def save(self, encode=encoded):
        messages = [encode(record) for record in self.records]
        root = b"".join(b"\x0a\x20" + hashlib.sha256(blob).digest() for blob in messages) + b"\x50\x96\x01"
        unreached = encoded({"role": "user", "content": "hidden"})
        meta = {
            "createdAt": self.milliseconds,
            "latestRootBlobId": hashlib.sha256(root).hexdigest(),
            "name": "New Agent",
        }
        with closing(
            database(self.file, "meta(key TEXT PRIMARY KEY, value)", "blobs(id TEXT PRIMARY KEY, data)")
        ) as db:
            blobs = [(hashlib.sha256(blob).hexdigest(), blob) for blob in (unreached, *messages, root)]
            db.executemany("REPLACE INTO blobs VALUES (?, ?)", blobs)
            db.execute("REPLACE INTO meta VALUES ('0', ?)", (encoded(meta).hex(),))
        touch(self.file)
        return self


class CursorEditor(Writer):
    agent, layout = "cursor", "database"

    def begin(self):
        self.file = user_folder("Cursor") / "globalStorage/state.vscdb"
        self.chat = {"createdAt": self.milliseconds, "workspaceIdentifier": {"uri": {"external": uri(self.directory)}}}

    def add(self, type, **fields):
        self.records.append({"bubbleId": self.next_id(), "type": type, "createdAt": self.now} | fields)

    def user(self, text):
        self.add(1, text=text)

    def say(self, text):
        self.add(2, text=text, thinking={"text": "hidden"})

    def tool(self, name, arguments, result, **fields):
        call = {"name": name, "status": "completed", "params": json.dumps(arguments), "result": json.dumps(result)}
        self.add(2, toolFormerData=call | fields)

    def read(self, name):
        self.tool("read_file_v2", {"targetFile": name}, {"contents": "hidden"})

    def edit(self, name, old, new, outcome="applied"):
        result = {
            "diff": {"chunks": [{"diffString": f"- {old}\n+ {new}", "newStart": 7}]},
            "applyFailed": outcome == "failed",
        }
        decision = "rejected" if outcome == "rejected" else "accepted"
        self.tool("search_replace", {"relativeWorkspacePath": name}, result, userDecision=decision)

    def shell(self, command, output):
        self.tool("run_terminal_cmd", {"command": command}, {"output": output})

    def connect(self):
        return database(self.file, "cursorDiskKV(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")

    def save(self, encode=encoded):
        headers = [{"bubbleId": bubble["bubbleId"], "type": bubble["type"]} for bubble in self.records]
        rows = {f"bubbleId:{self.session}:{bubble['bubbleId']}": bubble for bubble in self.records}
        rows[f"composerData:{self.session}"] = {"fullConversationHeadersOnly": headers} | self.chat
        in_place = (
            "INSERT INTO cursorDiskKV VALUES (?, CAST(? AS TEXT)) ON CONFLICT DO UPDATE SET value = excluded.value"
        )
        with closing(self.connect()) as db:
            db.executemany(in_place, [(key, encode(value)) for key, value in rows.items()])
        return self


def save_in_window(writer, composers=(), tabs=()):
    """As in 2024, when a window's own database held its chats."""
    rows = {
        "composer.composerData": {"allComposers": composers},
        "workbench.panel.aichat.view.aichat.chatdata": {"tabs": tabs},
    }
    file = window(writer, "Cursor") / "state.vscdb"
    with closing(database(file, "ItemTable(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")) as db:
        db.executemany("INSERT INTO ItemTable VALUES (?, ?)", [(key, json.dumps(row)) for key, row in rows.items()])
    touch(file)
    return file


def database(file, *tables):
    file.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(file, isolation_level=None)
    connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
    for table in tables:
        connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
    return connection
