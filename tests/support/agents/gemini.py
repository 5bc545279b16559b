from support.agents.writer import Writer, diff, write


class Gemini(Writer):
    agent = "gemini-cli"
    extension = "jsonl"

    def begin(self):
        project = self.home / ".gemini/tmp" / f"shop-{self.session[-1]}"
        write(project / ".project_root", self.directory)
        self.file = project / "chats" / f"session-2026-03-02T12-00-{self.session[-8:]}.{self.extension}"
        self.records.append({"sessionId": self.session, "projectHash": "0" * 64, "startTime": self.now})

    def add(self, type, content, **fields):
        self.records.append({"id": self.next_id(), "timestamp": self.now, "type": type, "content": content} | fields)
        return self.records[-1]["id"]

    def user(self, text):
        return self.add("user", [{"text": text}])

    def say(self, text):
        return self.add("gemini", text, thoughts=[{"description": "hidden"}])

    def tool(self, name, args, output="ok", status="success", shown=""):
        self.add("gemini", "")
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {
            "id": self.next_id(),
            "name": name,
            "args": args,
            "status": status,
            "result": result,
            "resultDisplay": shown,
        }
        self.records.append(self.records[-1] | {"toolCalls": [call]})

    def read(self, name):
        self.tool("read_file", {"file_path": name}, "hidden")

    def edit(self, name, old, new, outcome="applied"):
        status = {"applied": "success", "failed": "error", "rejected": "cancelled"}[outcome]
        args = {"file_path": name, "old_string": old, "new_string": new}
        self.tool("replace", args, status=status, shown={"fileDiff": diff(old, new)})

    def shell(self, command, output):
        self.tool("run_shell_command", {"command": command}, f"{output}\nExit Code: 0")


class GeminiJson(Gemini):
    layout, extension = "document", "json"

    def content(self, encode):
        header, *messages = self.records
        return encode(header | {"messages": list({message["id"]: message for message in messages}.values())})
