from support.agents.vscode import window
from support.agents.writer import Writer, diff


class CopilotCli(Writer):
    agent = "copilot-cli"

    def begin(self):
        self.file = self.home / ".copilot/session-state" / self.session / "events.jsonl"
        self.extra = {}
        self.event("session.start", sessionId=self.session, context={"cwd": self.directory, "branch": "main"})

    def event(self, type, **data):
        self.records.append({"type": type, "id": self.next_id(), "timestamp": self.now, "data": data} | self.extra)

    def user(self, text):
        self.event("system.message", content="hidden")
        self.event("user.message", content=text, transformedContent=f"hidden {text}")

    def say(self, text):
        self.event("assistant.message", content=text, reasoningText="hidden")

    def tool(self, name, arguments, output="ok", success=True, detail="", permission=None, response=None, **facts):
        id = self.next_id()
        self.event(
            "assistant.message", content="", toolRequests=[{"toolCallId": id, "name": name, "arguments": arguments}]
        )
        self.event("tool.execution_start", toolCallId=id, toolName=name, arguments=arguments)
        if permission:
            self.event("permission.completed", toolCallId=id, result=permission)
        if response:
            self.event("human_response.recorded", toolCallId=id, **{"actor": "human_response"} | response)
        result = {"content": output, "detailedContent": detail}
        self.event("tool.execution_complete", toolCallId=id, success=success, result=result, **facts)

    def read(self, name):
        self.tool("view", {"path": self.path(name)}, "hidden")

    def edit(self, name, old, new, outcome="applied"):
        permission = {"kind": "denied-interactively-by-user" if outcome == "rejected" else "approved"}
        arguments = {"path": self.path(name), "old_str": old, "new_str": new}
        self.tool("edit", arguments, "", outcome == "applied", f"--- a/x\n+++ b/x\n{diff(old, new)}", permission)

    def shell(self, command, output):
        report = f"{output}\n<shellId: 0 completed with exit code 0>"
        self.tool("bash", {"command": command}, report, shellExecution={"exitCode": 0})

    def sql(self, query, success=True):
        self.tool("sql", {"description": "To-dos", "query": query}, success=success)


class VsCodeEvents(CopilotCli):
    agent = "vscode-chat"

    def begin(self):
        self.file = window(self, "Code") / "GitHub.copilot-chat/transcripts" / f"{self.session}.jsonl"
        self.extra = {}
        self.event("session.start", sessionId=self.session)
