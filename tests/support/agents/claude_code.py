from support.agents.writer import Writer


class ClaudeCode(Writer):
    agent = "claude-code"

    def begin(self):
        self.file = self.home / ".claude/projects/any-name" / f"{self.session}.jsonl"
        self.parent = None

    def add(self, type, content, **fields):
        id = self.next_id()
        context = {"sessionId": self.session, "cwd": self.directory, "timestamp": self.now, "parentUuid": self.parent}
        self.records.append({"type": type, "uuid": id, "message": {"id": id, "content": content}} | context | fields)
        self.parent = id

    def user(self, text):
        self.add("user", text, promptSource="typed", origin={"kind": "human"})
        self.records.append({"type": "api-request-blob", "message": {"role": "user", "content": text}})

    def say(self, text):
        self.add("assistant", [{"type": "text", "text": text}])

    def tool(self, name, input, output="ok", error=False, **fields):
        id = self.next_id()
        self.add("assistant", [{"type": "tool_use", "id": id, "name": name, "input": input}])
        self.add("user", [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": error}], **fields)

    def read(self, name):
        self.tool("Read", {"file_path": self.path(name)})

    def edit(self, name, old, new, outcome="applied"):
        output = "The user doesn't want to proceed with this tool use." if outcome == "rejected" else outcome
        input = {"file_path": self.path(name), "old_string": old, "new_string": new}
        decision = {"decision": "reject", "source": "user_reject"} if outcome == "rejected" else {"decision": "accept"}
        self.tool("Edit", input, output, outcome != "applied", permissionDecision=decision)

    def shell(self, command, output):
        self.tool("Bash", {"command": command}, output)
