import re

from support.agents.writer import Writer, diff

_PROVENANCES = {"user": "real_user", "assistant": "assistant_output"}


class Qwen(Writer):
    agent = "qwen-code"

    def begin(self):
        self.project = self.home / ".qwen/projects" / re.sub(r"[^a-zA-Z0-9]", "-", self.directory)[-60:]
        self.file = self.project / "chats" / f"{self.session}.jsonl"

    def add(self, type, **fields):
        record = {
            "uuid": self.next_id(),
            "parentUuid": self.records[-1]["uuid"] if self.records else None,
            "sessionId": self.session,
            "timestamp": self.now,
            "type": type,
            "provenance": _PROVENANCES.get(type, type),
            "cwd": self.directory,
            "gitBranch": "main",
        }
        self.records.append(record | fields)
        return self.records[-1]

    def event(self, subtype, **payload):
        return self.add("system", subtype=subtype, systemPayload=payload)

    def user(self, *texts, **fields):
        return self.add("user", message={"role": "user", "parts": [{"text": text} for text in texts]}, **fields)

    def answer(self, *parts):
        self.event("ui_telemetry", uiEvent={"event.name": "qwen-code.api_response", "response_text": "hidden words"})
        return self.add("assistant", model="qwen", message={"role": "model", "parts": list(parts)})

    def say(self, text):
        return self.answer({"text": "hidden", "thought": True}, {"text": text})

    def tool(self, name, args, output="ok", status="success", shown=""):
        id = self.next_id()
        self.answer({"functionCall": {"id": id, "name": name, "args": args}})
        response = {"id": id, "name": name, "response": {"output" if status == "success" else "error": output}}
        details = {"callId": id, "status": status, "resultDisplay": shown}
        message = {"role": "user", "parts": [{"functionResponse": response}]}
        return self.add("tool_result", message=message, toolCallResult=details)

    def read(self, name):
        self.tool("read_file", {"file_path": self.path(name)}, "hidden")

    def edit(self, name, old, new, outcome="applied"):
        status = {"applied": "success", "failed": "error", "rejected": "cancelled"}[outcome]
        args = {"file_path": self.path(name), "old_string": old, "new_string": new}
        self.tool("edit", args, status=status, shown={"fileDiff": diff(old, new), "originalContent": old})

    def shell(self, command, output, exit_code=0):
        report = (
            f"Command: {command}\nDirectory: (root)\nOutput: {output}\nError: (none)\n"
            f"Exit Code: {exit_code}\nSignal: (none)\nProcess Group PGID: 7"
        )
        shown = {"type": "shell_result", "exitCode": exit_code, "output": output}
        return self.tool("run_shell_command", {"command": command}, report, "error" if exit_code else "success", shown)
