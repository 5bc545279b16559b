"""Write a transcript as Claude Code would, and apply its edits. The sample, the tests and the benchmark use it."""

import difflib
import json
import re
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

_REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


class Recorder:
    """Each method appends records to the file at once, a few seconds apart."""

    def __init__(self, claude_home: Path, directory: Path, session: str, time: float, branch: str = "main") -> None:
        self.session, self.directory, self.time, self.branch = session, directory, time, branch
        self.file = claude_home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(directory)) / f"{session}.jsonl"
        self.parent: str | None = None
        """The record that the next one follows. Set it to an earlier one to rewind."""
        self.extra: dict[str, Any] = {}
        self._count = 0

    def record(self, type: str, **fields: Any) -> str:
        """Returns the record's id."""
        self._count += 1
        self.time += 7
        id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.file.name} {self._count}"))
        context = {"sessionId": self.session, "cwd": str(self.directory), "gitBranch": self.branch}
        moment = datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        record = {"type": type, "uuid": id, "parentUuid": self.parent, "timestamp": moment} | context
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self.file.open("a", encoding="utf-8", newline="\n") as stream:
            stream.write(json.dumps(record | self.extra | fields, ensure_ascii=False, separators=(",", ":")) + "\n")
        self.parent = id
        return id

    def title(self, text: str) -> str:
        return self.record("ai-title", aiTitle=text)

    def user(self, text: str) -> str:
        return self.record("user", message={"role": "user", "content": text})

    def plan(self, text: str) -> str:
        return self.user(f"Implement the following plan:\n\n{text}")

    def say(self, text: str) -> str:
        return self._assistant({"type": "text", "text": text})

    def tool(
        self, name: str, input: dict[str, Any], output: str = "ok", detail: Any = None, error: bool = False
    ) -> str:
        call = f"toolu_{self._count}"
        self._assistant({"type": "tool_use", "id": call, "name": name, "input": input})
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": error}
        return self.record("user", message={"role": "user", "content": [result]}, toolUseResult=detail)

    def reject(self, name: str, input: dict[str, Any], reason: str) -> str:
        return self.tool(name, input, _REJECTED + reason, error=True)

    def read(self, path: str) -> str:
        return self.tool("Read", {"file_path": str(self.directory / path)})

    def write(self, path: str, content: str) -> str:
        is_new = not (self.directory / path).exists()
        patch = self._apply(path, content)
        detail = {"type": "create" if is_new else "update", "structuredPatch": [] if is_new else patch}
        return self.tool("Write", {"file_path": str(self.directory / path), "content": content}, detail=detail)

    def edit(self, path: str, old: str, new: str) -> str:
        before = (self.directory / path).read_text(encoding="utf-8")
        if old not in before:
            raise ValueError(f"{path} does not hold {old!r}")
        patch = self._apply(path, before.replace(old, new, 1))
        input = {"file_path": str(self.directory / path), "old_string": old, "new_string": new}
        return self.tool("Edit", input, detail={"structuredPatch": patch})

    def bash(self, command: str, output: str = "ok") -> str:
        return self.tool("Bash", {"command": command}, output)

    def commit(self, hash: str, subject: str) -> str:
        return self.bash(f'git commit -am "{subject}"', f"[{self.branch} {hash}] {subject}\n 1 file changed")

    def ask(self, question: str, options: dict[str, str], answer: str) -> str:
        listed = [{"label": label, "description": description} for label, description in options.items()]
        input = {"questions": [{"question": question, "options": listed}]}
        return self.tool("AskUserQuestion", input, detail=input | {"answers": {question: answer}})

    def _assistant(self, block: dict[str, Any]) -> str:
        return self.record("assistant", message={"id": f"msg_{self._count}", "role": "assistant", "content": [block]})

    def _apply(self, path: str, content: str) -> list[dict[str, Any]]:
        file = self.directory / path
        before = file.read_text(encoding="utf-8") if file.exists() else ""
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, encoding="utf-8", newline="\n")
        hunks: list[dict[str, Any]] = []
        for line in list(difflib.unified_diff(before.splitlines(), content.splitlines(), lineterm=""))[2:]:
            if header := re.match(r"@@ -\S+ \+(\d+)", line):
                hunks.append({"newStart": int(header[1]), "lines": []})
            else:
                hunks[-1]["lines"].append(line)
        return hunks
