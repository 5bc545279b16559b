import json

from backstory.system import application_data
from support.agents.writer import Writer, encoded, write


class Cline(Writer):
    agent, layout = "cline", "document"

    def begin(self):
        self.file = self.home / ".cline/data/sessions" / self.session / f"{self.session}.messages.json"
        self.manifest = {"version": 1, "session_id": self.session, "cwd": self.directory, "interactive": True}
        self.metadata = {"git": {"branch": "main"}}

    def add(self, role, *blocks, **fields):
        content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
        self.records.append({"id": self.next_id(), "role": role, "content": content, "ts": self.milliseconds} | fields)

    def user(self, text, mode="act", **fields):
        self.add("user", f'<user_input mode="{mode}">{text}</user_input>', **fields)
        hidden = {"userRunSpan": 0, "displayRole": "system"}
        self.add("user", '<hook_context source="PromptSubmit">\nhidden\n</hook_context>', metadata=hidden)

    def say(self, text):
        self.add("assistant", {"type": "thinking", "thinking": "hidden"}, text)

    def tool(self, name, given, content, **fields):
        id = f"call_{self.count}"
        self.add("assistant", {"type": "tool_use", "id": id, "name": name, "input": given})
        self.add("user", {"type": "tool_result", "tool_use_id": id, "name": name, "content": content} | fields)

    def read(self, name):
        self.tool("read_files", {"files": [{"path": self.path(name)}]}, [{"result": "hidden", "success": True}])

    def edit(self, name, old, new, outcome="applied"):
        given = {"path": self.path(name), "old_text": old, "new_text": new}
        if outcome == "rejected":
            error = "This tool call was rejected by the user and not executed."
            self.tool("editor", given, json.dumps({"error": error}), is_error=True)
        else:
            self.tool("editor", given, json.dumps({"result": "Edited", "success": outcome == "applied"}))

    def shell(self, command, output):
        self.tool("run_commands", {"commands": [command]}, [{"query": command, "result": output, "success": True}])

    def content(self, encode):
        messages = b", ".join(encode(record).removeprefix(b"\xef\xbb\xbf") for record in self.records)
        return b'{"version": 1, "agent": "lead", "messages": [%b]}' % messages

    def save(self, encode=None):
        write(self.file.with_name(f"{self.session}.json"), encoded(self.manifest | {"metadata": self.metadata}))
        return super().save(encode)


class ClineTask(Cline):
    """The extension before version 4, with a model that writes its calls as tags."""

    def begin(self):
        storage = application_data() / "Code/User/globalStorage/saoudrizwan.claude-dev"
        self.file = storage / "tasks" / self.session / "api_conversation_history.json"

    def reply(self, *blocks):
        listing = f"# Current Working Directory ({self.directory}) Files\ncart.py"
        self.add("user", *blocks, f"<environment_details>\n{listing}\n</environment_details>")

    def user(self, text):
        if self.records:
            self.reply("[TASK RESUMPTION] hidden", f"More to do:\n<user_message>\n{text}\n</user_message>")
        else:
            self.reply(f"<task>\n{text}\n</task>")

    def say(self, text):
        self.add("assistant", f"<thinking>\nhidden\n</thinking>\n\n{text}")

    def call(self, name, **arguments):
        tags = "".join(f"<{key}>\n{value}\n</{key}>\n" for key, value in arguments.items())
        self.add("assistant", f"<{name}>\n{tags}</{name}>")

    def tool(self, name, arguments, result):
        self.call(name, **arguments)
        self.reply(f"[{name} for 'it'] Result:\n{result}")

    def read(self, name):
        self.tool("read_file", {"path": name}, "<feedback>\nhidden\n</feedback>")

    def edit(self, name, old, new, outcome="applied"):
        results = {"applied": "Saved.", "failed": "The tool execution failed", "rejected": "The user denied this"}
        diff = f"------- SEARCH\n{old}\n=======\n{new}\n+++++++ REPLACE"
        self.tool("replace_in_file", {"path": name, "diff": diff}, results[outcome])

    def shell(self, command, output):
        self.tool("execute_command", {"command": command}, f"Command executed (exit code 0).\nOutput:\n{output}")

    def content(self, encode):
        return b"[%b]" % b", ".join(encode(record).removeprefix(b"\xef\xbb\xbf") for record in self.records)

    def save(self, encode=None):
        return Writer.save(self, encode)
