import hashlib
import json
import re
import sqlite3
from contextlib import closing

from backstory.sources.reader import user_folder
from support.agents.vscode import uri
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

    def shell(self, command, output):
        self.tool("Shell", {"command": command}, f"Exit code: 0\n\n{output}")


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


def database(file, *tables):
    file.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(file, isolation_level=None)
    connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL")
    for table in tables:
        connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
    return connection
