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
        return self.add("gemini", text, model="gemini", thoughts=[{"description": "hidden"}])

    def tool(self, name, args, output="ok", status="success", shown=""):
        """The message is written again as its call goes on. Then the response follows, in the user's name."""
        id = self.add("gemini", "", model="gemini")
        result = [{"functionResponse": {"response": {"output" if status == "success" else "error": output}}}]
        call = {"id": self.next_id(), "name": name, "args": args}
        self.records.append(self.records[-1] | {"toolCalls": [call | {"status": "scheduled"}]})
        call |= {"status": status, "result": result, "resultDisplay": shown}
        self.records.append(self.records[-1] | {"toolCalls": [call]})
        if status != "cancelled":
            self.add("user", result)
        return id

    def read(self, name):
        self.tool("read_file", {"file_path": name}, "hidden")

    def edit(self, name, old, new, outcome="applied"):
        status = {"applied": "success", "failed": "error", "rejected": "cancelled"}[outcome]
        args = {"file_path": name, "old_string": old, "new_string": new}
        self.tool("replace", args, status=status, shown={"fileDiff": diff(old, new)})

    def shell(self, command, output, exit_code=0):
        lines = [f"Output: {output}", *[f"Exit Code: {exit_code}"] * bool(exit_code), "Process Group PGID: 7"]
        report = "\n".join(["<untrusted_context>", *lines, "</untrusted_context>"])
        self.tool("run_shell_command", {"command": command}, report)

    def write_context(self, *texts):
        """As after compressing or masking: the user's and the model's texts in turn, in place of all before."""
        removed = [record["id"] for record in self.records if "id" in record]
        ids = [self.add("gemini" if number % 2 else "user", [{"text": text}]) for number, text in enumerate(texts)]
        self.records.append({"$patch": {"removeIds": removed}})
        return ids


class GeminiJson(Gemini):
    layout, extension = "document", "json"

    def content(self, encode):
        header, *messages = self.records
        return encode(header | {"messages": list({message["id"]: message for message in messages}.values())})
