from support.agents.writer import Writer, diff


class Pi(Writer):
    agent = "pi"

    def begin(self):
        self.file = self.home / ".pi/agent/sessions/--work-shop--" / f"2026-03-02T12-00-00-000Z_{self.session}.jsonl"
        self.header = {"type": "session", "version": 3, "id": self.session, "timestamp": self.now}
        self.header["cwd"] = self.directory
        self.records.append(self.header)
        self.leaf = None
        """The entry that the next one follows."""
        self.entry("model_change", provider="acme", modelId="large")
        self.message("system", content="", sections={"preamble": "hidden"})

    def entry(self, type, **fields):
        self.records.append({"type": type, "id": self.next_id(), "parentId": self.leaf, "timestamp": self.now} | fields)
        self.leaf = self.records[-1]["id"]
        return self.leaf

    def message(self, role, **fields):
        return self.entry("message", message={"role": role, "timestamp": self.milliseconds} | fields)

    def user(self, text):
        return self.message("user", content=[{"type": "text", "text": text}])

    def say(self, text):
        content = [{"type": "thinking", "thinking": "hidden"}, {"type": "text", "text": text}]
        return self.message("assistant", content=content, stopReason="stop")

    def tool(self, name, arguments, output="ok", is_error=False, **fields):
        id = self.next_id()
        call = {"type": "toolCall", "id": id, "name": name, "arguments": arguments}
        self.message("assistant", content=[call], stopReason="toolUse")
        content = [{"type": "text", "text": output}]
        self.message("toolResult", toolCallId=id, toolName=name, content=content, isError=is_error, **fields)

    def read(self, name):
        self.tool("read", {"path": name}, "hidden")

    def edit(self, name, old, new, outcome="applied"):
        arguments = {"path": name, "edits": [{"oldText": old, "newText": new}]}
        if outcome == "applied":
            self.tool("edit", arguments, details={"patch": f"--- {name}\n+++ {name}\n{diff(old, new)}"})
        else:
            self.tool("edit", arguments, "Blocked by user" if outcome == "rejected" else "No match", True, details={})

    def shell(self, command, output, status=0):
        ending = f"\n\nCommand exited with code {status}" if status else ""
        self.tool("bash", {"command": command}, output + ending, bool(status))
