"""Drive the installed `backstory` command from outside, confined to one suite's home directory."""

import contextlib
import json
import os
import shlex
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Self

COMMAND = [
    os.path.abspath(w) if os.path.isfile(w) else w for w in shlex.split(os.environ.get("BACKSTORY", "backstory"))
]
PATIENCE_S = 300
ARCHIVE_SETTINGS = ("CLAUDE", "CODEX", "COPILOT", "CURSOR", "GEMINI", "VSCODE", "XDG_", "BACKSTORY_")
OWN_ENGINE = "engine"
"""In a suite, a copy of the engine that runs instead of the installed one. `train.py --unseen` makes it."""


def environment(suite: Path, data: Path) -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(ARCHIVE_SETTINGS)}
    models = os.environ.get("BACKSTORY_MODELS", f"{tempfile.gettempdir()}/backstory-models")
    if (suite / OWN_ENGINE).is_dir():
        inherited["PYTHONPATH"] = str(suite / OWN_ENGINE)
    return {**inherited, "HOME": str(suite / "home"), "BACKSTORY_HOME": str(data), "BACKSTORY_MODELS": models}


def run(suite: Path, data: Path, *args: str, stdin: str = "") -> str:
    done = subprocess.run(
        [*COMMAND, *args],
        cwd=suite / "workspace",
        env=environment(suite, data),
        input=stdin,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"backstory {args[0]} exited {done.returncode}: {done.stderr.strip()[-300:]}")
    return done.stdout


class Editor:
    """A plain LSP client: no editor name, no optional capabilities but literal code actions and Markdown."""

    def __init__(self, suite: Path, data: Path, options: dict[str, Any] | None = None) -> None:
        self.workspace = suite / "workspace"
        self.log = tempfile.TemporaryFile()  # noqa: SIM115 (closed on exit)
        self.process = subprocess.Popen(
            [*COMMAND, "serve"],
            env=environment(suite, data),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
        )
        self.last_id = 0
        self.last_ms = 0.0
        uri = self.workspace.as_uri()
        literal_actions = {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["refactor", "quickfix"]}}}
        capabilities = {"textDocument": {"hover": {"contentFormat": ["markdown"]}, "codeAction": literal_actions}}
        self.request(
            "initialize",
            processId=os.getpid(),
            rootUri=uri,
            workspaceFolders=[{"uri": uri, "name": "workspace"}],
            capabilities=capabilities,
            initializationOptions=options or {},
        )
        self.notify("initialized")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.log.close()

    def wait_until_ready(self, *parts: str) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while any((state := self.request("backstory/status"))[part] != "ready" for part in parts):
            if time.monotonic() > deadline or any(state[part] in ("off", "unavailable") for part in parts):
                raise self._failure(f"the index does not become ready: {state}")
            time.sleep(0.05)

    def open(self, path: str, text: str, language: str = "plaintext") -> dict[str, str]:
        uri = (self.workspace / path).as_uri()
        self.notify(
            "textDocument/didOpen", textDocument={"uri": uri, "languageId": language, "version": 1, "text": text}
        )
        return {"uri": uri}

    def hover(self, document: dict[str, str], rows: list[str], line: int) -> Any:
        """Hover on a line's first non-blank character."""
        column = len(rows[line]) - len(rows[line].lstrip())
        return self.request("textDocument/hover", textDocument=document, position={"line": line, "character": column})

    def insertions(self, heading: str) -> list[Any]:
        """The code actions under a heading, in a note of its own."""
        below = {"line": 2, "character": 0}
        actions = self.request(
            "textDocument/codeAction",
            textDocument=self.open(f"note{self.last_id}.md", f"## {heading}\n\n", "markdown"),
            range={"start": below, "end": below},
            context={"diagnostics": [], "triggerKind": 1},
        )
        return actions or []

    def memory_mb(self) -> float:
        """Resident memory of the server and its descendants."""
        total, pending = 0, [str(self.process.pid)]
        while pending:
            process = Path("/proc", pending.pop())
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                total += int((process / "statm").read_text().split()[1])
                pending += [pid for task in process.glob("task/*/children") for pid in task.read_text().split()]
        return total * os.sysconf("SC_PAGE_SIZE") / 1e6

    def notify(self, method: str, **params: Any) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, **params: Any) -> Any:
        watchdog = threading.Timer(PATIENCE_S, self.process.kill)
        watchdog.start()
        try:
            return self._exchange(method, params)
        finally:
            watchdog.cancel()

    def _failure(self, message: str) -> SystemExit:
        self.log.seek(0)
        return SystemExit(f"{self.log.read()[-2000:].decode(errors='replace')}\n{message}")

    def _exchange(self, method: str, params: dict[str, Any]) -> Any:
        self.last_id += 1
        started = time.perf_counter()
        self._send({"id": self.last_id, "method": method, "params": params})
        while True:
            message = self._receive()
            if "method" in message:
                if "id" in message:
                    settings = message["method"] == "workspace/configuration"
                    self._send(
                        {"id": message["id"], "result": [None] * len(message["params"]["items"]) if settings else None}
                    )
            elif message["id"] == self.last_id:
                self.last_ms = (time.perf_counter() - started) * 1000
                if "error" in message:
                    raise self._failure(f"{method} failed: {message['error'].get('message')}")
                return message.get("result")

    def _send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _receive(self) -> Any:
        assert self.process.stdout
        length = 0
        while header := self.process.stdout.readline().strip():
            if header.lower().startswith(b"content-length"):
                length = int(header.split(b":")[1])
        if not length:
            raise self._failure(f"the server closed its output, or gave no answer in {PATIENCE_S} s")
        return json.loads(self.process.stdout.read(length))
