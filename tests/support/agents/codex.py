import json

import zstandard

from support.agents.writer import Writer, diff, patch


class Codex(Writer):
    agent = "codex"

    def __init__(self, *arguments, suffix="", meta=None, **options):
        self.suffix, self.meta = suffix, meta or {}
        super().__init__(*arguments, **options)

    def begin(self):
        name = f"rollout-2026-03-02T12-00-00-{self.session}{self.suffix}.jsonl"
        self.file = self.home / ".codex/sessions/2026/03/02" / name
        self.add("session_meta", {"id": self.session, "cwd": self.directory, "git": {"branch": "main"}} | self.meta)

    def add(self, type, payload):
        self.count += 1
        self.records.append({"timestamp": self.now, "type": type, "payload": payload})

    def event(self, type, **fields):
        self.add("event_msg", {"type": type} | fields)

    def item(self, type, **fields):
        self.add("response_item", {"type": type} | fields)

    def message(self, role, *texts):
        self.item("message", role=role, content=[{"type": "input_text", "text": text} for text in texts])

    def user(self, text):
        turn = self.next_id() + self.suffix
        self.event("task_started", turn_id=turn)
        self.message("developer", "Sandboxing is on.")
        self.message("user", "# AGENTS.md instructions for shop\n\nBe brief.", "<new_kind_of_context>hidden")
        self.add("turn_context", {"turn_id": turn, "cwd": self.directory})
        self.message("user", text)
        self.shown("user", text)

    def say(self, text):
        self.item("reasoning", summary=[{"text": "hidden"}])
        self.shown("agent", text)
        self.message("assistant", text)

    def shown(self, role, text):
        self.event(f"{role}_message", message=text)

    def tool(self, name, arguments, output):
        id = self.next_id()
        self.item("function_call", name=name, arguments=json.dumps(arguments), call_id=id)
        self.item("function_call_output", call_id=id, output=output)

    def shell(self, command, output):
        self.tool(
            "exec_command", {"cmd": command}, f"Wall time: 1 seconds\nProcess exited with code 0\nOutput:\n{output}"
        )

    def read(self, name):
        self.shell(f"sed -n '1,80p' {name}", "hidden")

    def edit(self, name, old, new, outcome="applied"):
        id = self.next_id()
        self.item("custom_tool_call", name="apply_patch", call_id=id, input=patch(name, old, new))
        status = {"applied": "completed", "rejected": "declined"}.get(outcome, outcome)
        self.changed(id, status, {self.path(name): {"type": "update", "unified_diff": diff(old, new)}})
        output = {"rejected": "patch rejected by user", "failed": "apply_patch verification failed: no match"}
        self.item(
            "custom_tool_call_output", call_id=id, output=output.get(outcome, "Success. Updated the following files")
        )

    def script(self, code, *printed, verdict="completed", meanwhile=lambda: None):
        id = self.next_id()
        self.item("custom_tool_call", name="exec", call_id=id, input=code)
        meanwhile()
        texts = (f"Script {verdict}\nWall time 0.1 seconds\nOutput:\n", *printed)
        self.item("custom_tool_call_output", call_id=id, output=[{"type": "input_text", "text": t} for t in texts])

    def changed(self, id, status, changes):
        self.event("patch_apply_end", call_id=id, status=status, changes=changes)


class CodexPaginated(Codex):
    """As today's version writes it: tools are called from scripts, and items tell what they did."""

    def add(self, type, payload):
        super().add(type, payload)
        self.records[-1]["ordinal"] = len(self.records) - 1

    def shown(self, role, text):
        item = {
            "type": f"{role.title()}Message",
            "id": f"item-{self.count}",
            "content": [{"type": "Text", "text": text}],
        }
        self.event("item_completed", item=item)

    def shell(self, command, output, exit_code=0):
        item = {
            "type": "CommandExecution",
            "id": f"exec-{self.next_id()}",
            "command": ["/bin/bash", "-lc", command],
            "status": "failed" if exit_code else "completed",
            "aggregated_output": output,
            "exit_code": exit_code,
        }
        self.script(
            f"text(await tools.exec_command({json.dumps({'cmd': command})}));",
            json.dumps({"exit_code": exit_code, "output": output}),
            meanwhile=lambda: self.event("item_completed", item=item),
        )

    def changed(self, id, status, changes):
        self.event("item_completed", item={"type": "FileChange", "id": id, "status": status, "changes": changes})


class CodexOldest(Codex):
    """A bare header, unwrapped items, and no events."""

    def add(self, type, payload):
        self.count += 1
        if type == "session_meta":
            self.records.append({"id": self.session, "timestamp": self.now, "instructions": None})
            self.message("user", f"<environment_context>\n<cwd>{self.directory}</cwd>\n</environment_context>")
        elif type == "response_item":
            self.records += [{"record_type": "state"}, payload]

    def user(self, text):
        self.message("user", text)


class CodexCompressed(Codex):
    layout = "compressed"

    def begin(self):
        super().begin()
        self.file = self.file.with_suffix(".jsonl.zst")

    def content(self, encode):
        return zstandard.compress(super().content(encode))
