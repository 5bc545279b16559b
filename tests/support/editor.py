"""A small LSP client for the real server over stdio. It works in raw JSON, so that tests see what an editor sees."""

import json
import os
import queue
import subprocess
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from support.sandbox import COMMAND, eventually


class RequestError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Editor:
    """Use it as a context manager. On leaving, it fails if the server logged a traceback."""

    def __init__(self, *folders, capabilities=None, options=None, env=None, **params):
        self.folder = folders[0] if folders else None
        self.received = []
        """The server's notifications and requests, as (method, params)."""
        self.choice = None
        """What the user answers to a question."""
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._replies, self._last_id, self._sending = {}, 0, threading.Lock()
        self.process = subprocess.Popen(
            [*COMMAND, "serve", "--stdio"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | (env or {}),
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        defaults = {
            "processId": os.getpid(),
            "capabilities": capabilities or {},
            "workspaceFolders": [{"uri": folder.as_uri(), "name": folder.name} for folder in folders],
            "initializationOptions": options,
        }
        self.capabilities = self.request("initialize", **defaults | params)["capabilities"]
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait(60)
        self._reader.join(60)
        self.process.stdout.close()
        log = self.log()
        self._log.close()
        assert "Traceback" not in log, log

    def log(self):
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def ready(self, *, vectors=False):
        def check():
            status = self.request("backstory/status")
            return status["keywords"] == "ready" and (not vectors or status["vectors"] in ("ready", "off"))

        eventually(check)
        return self

    def sent(self, method):
        return [params for name, params in self.received if name == method]

    def open(self, name, text=None, language="plaintext"):
        """Returns the document's identifier. Without `text`, the file is read."""
        file = self.folder / name
        text = file.read_bytes().decode() if text is None else text
        item = {"uri": file.as_uri(), "languageId": language, "version": 1, "text": text}
        self.notify("textDocument/didOpen", textDocument=item)
        return {"uri": file.as_uri()}

    def change(self, document, text):
        self.notify("textDocument/didChange", textDocument=document | {"version": 2}, contentChanges=[{"text": text}])

    def search(self, query, **params):
        return [row["session"] for row in self.request("backstory/search", query=query, **params)]

    def hover(self, document, line, character=0):
        """The hover's Markdown, or None."""
        answer = self.request("textDocument/hover", textDocument=document, position=position(line, character))
        return answer and answer["contents"]["value"]

    def actions(self, document, line, character=0, end=None, **context):
        span = {"start": position(line, character), "end": position(*(end or (line, character)))}
        context = {"diagnostics": [], "triggerKind": 1} | context
        return self.request("textDocument/codeAction", textDocument=document, range=span, context=context)

    def request(self, method, /, **params):
        return self.reply(self.start(method, **params))

    def start(self, method, /, **params):
        """Send a request without waiting, and return its id."""
        self._last_id += 1
        self._replies[self._last_id] = queue.SimpleQueue()
        self._send({"id": self._last_id, "method": method, "params": params})
        return self._last_id

    def reply(self, id):
        message = self._replies[id].get(timeout=120)
        del self._replies[id]
        if "error" in message:
            raise RequestError(message["error"])
        return message["result"]

    def notify(self, method, /, **params):
        self._send({"method": method, "params": params})

    def _send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._sending:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _read(self):
        while header := self.process.stdout.readline():
            while self.process.stdout.readline().strip():
                pass
            message = json.loads(self.process.stdout.read(int(header.split(b":")[1])))
            if "method" not in message:
                self._replies[message["id"]].put(message)
                continue
            self.received.append((message["method"], message.get("params")))
            if "id" in message and not self.process.stdin.closed:
                results = {
                    "window/showDocument": {"success": True},
                    "window/showMessageRequest": self.choice and {"title": self.choice},
                }
                self._send({"id": message["id"], "result": results.get(message["method"])})


def position(line, character=0):
    return {"line": line, "character": character}


def path_of(uri):
    return Path(url2pathname(urlparse(uri).path))


def applied(text, edit):
    """The text after a workspace edit, with columns in UTF-16 units."""
    (edits,) = edit["changes"].values()
    lines = text.split("\n")

    def offset(place):
        line = lines[place["line"]].encode("utf-16-le")[: 2 * place["character"]].decode("utf-16-le")
        return sum(len(earlier) + 1 for earlier in lines[: place["line"]]) + len(line)

    for change in sorted(edits, key=lambda change: offset(change["range"]["start"]), reverse=True):
        text = text[: offset(change["range"]["start"])] + change["newText"] + text[offset(change["range"]["end"]) :]
    return text


def diagnostics(editor, document):
    published = [each for each in editor.sent("textDocument/publishDiagnostics") if each["uri"] == document["uri"]]
    return published[-1]["diagnostics"] if published else None
