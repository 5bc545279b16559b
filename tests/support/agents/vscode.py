import hashlib
import json
from urllib.parse import quote

from backstory.sources.reader import user_folder
from support.agents.writer import Writer, encoded, write


def uri(path):
    return "file:///" + quote(path.replace("\\", "/").lstrip("/"))


def window(writer, product):
    folder = user_folder(product) / "workspaceStorage" / f"window{writer.session[-1]}"
    write(folder / "workspace.json", encoded({"folder": uri(writer.directory)}))
    return folder


def serve(writer, label, authority=""):
    """Move the chat to where VS Code's server keeps it. That folder has no `workspace.json`."""
    remote = uri(writer.directory).replace("file://", f"vscode-remote://{quote(authority)}")
    id = hashlib.md5(remote.encode()).hexdigest()
    folder = writer.home / ".vscode-server/data/User/workspaceStorage" / id
    write(folder / "meta.json", encoded({"id": id, "name": label}))
    writer.window, writer.file = folder, folder / "GitHub.copilot-chat/transcripts" / writer.file.name
    return writer


class VsCodeLog(Writer):
    agent = "vscode-chat"
    extension = "jsonl"

    def begin(self):
        self.window = window(self, "Code")
        self.file = self.window / "chatSessions" / f"{self.session}.{self.extension}"
        self.header = {"version": 3, "sessionId": self.session, "creationDate": self.milliseconds}
        self.records.append({"kind": 0, "v": self.header | {"requests": []}})
        self.requests = []

    def user(self, text, **fields):
        request = {"requestId": self.next_id(), "timestamp": self.milliseconds, "message": {"text": text}} | fields
        self.requests.append(request | {"response": []})
        self.records.append({"kind": 2, "k": ["requests"], "v": [request | {"response": []}]})

    def respond(self, *parts):
        self.requests[-1]["response"] += parts
        self.records.append({"kind": 2, "k": ["requests", len(self.requests) - 1, "response"], "v": list(parts)})

    def say(self, text):
        if self.requests[-1]["response"] and "kind" not in self.requests[-1]["response"][-1]:
            self.tool("copilot_getErrors")  # Or it would be one reply with the last.
        self.respond({"kind": "thinking", "value": "hidden"}, {"value": text})

    def tool(self, name, **fields):
        self.respond({"kind": "toolInvocationSerialized", "toolId": name, "isConfirmed": {"type": 1}} | fields)

    def uri(self, name):
        return {"scheme": "file", "path": "/" + self.path(name).replace("\\", "/").lstrip("/")}

    def read(self, name):
        self.tool("copilot_readFile", invocationMessage={"value": "Reading", "uris": {"file": self.uri(name)}})

    def edit(self, name, old, new, outcome="applied"):
        arguments = json.dumps({"filePath": self.path(name), "oldString": old, "newString": new})
        earlier = self.requests[-1].get("result", {"metadata": {"toolCallRounds": []}})["metadata"]["toolCallRounds"]
        rounds = [*earlier, {"toolCalls": [{"name": "replace_string_in_file", "arguments": arguments}]}]
        self.requests[-1]["result"] = result = {"metadata": {"toolCallRounds": rounds}}
        self.records.append({"kind": 1, "k": ["requests", len(self.requests) - 1, "result"], "v": result})
        states = {"rejected": {"isConfirmed": {"type": 0}}, "failed": {"resultDetails": {"isError": True}}}
        self.tool("copilot_replaceString", **states.get(outcome, {}))
        if outcome == "applied":
            self.edit_group(name, new)

    def edit_group(self, name, text):
        group = {"kind": "textEditGroup", "uri": self.uri(name), "edits": [[{"text": text}], []], "done": True}
        marker = {"kind": "codeblockUri", "uri": self.uri(name), "isEdit": True}
        self.respond(
            {"value": "\n```\n"}, {"kind": "undoStop"}, marker, group, {"value": "\n```\n"}, {"kind": "undoStop"}
        )

    def shell(self, command, output):
        detail = {"commandLine": {"original": command}, "terminalCommandOutput": {"text": output}}
        self.tool("run_in_terminal", toolSpecificData=detail)


class VsCodeJson(VsCodeLog):
    layout, extension = "document", "json"

    def content(self, encode):
        return encode(self.header | {"requests": self.requests})
