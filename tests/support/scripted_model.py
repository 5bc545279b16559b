"""A language model that follows a script, on a free loopback port, in the dialects of OpenAI, Anthropic and Google."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import dialects


@dataclass(frozen=True)
class Say:
    text: str = ""
    calls: tuple = ()
    """Of tools, each a name and its arguments."""
    is_cut_short: bool = False
    context_tokens: int = 10
    """As Google's dialect reports them. Gemini CLI compacts only a context that is longer than its summary."""


@dataclass(frozen=True)
class Raw:
    """Any HTTP response. A body that is not bytes is sent as JSON."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Hang:
    drips: bool = False
    """Whether it keeps the connection busy with spaces."""


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def tools(self):
        return dialects.tools_offered(self.body)


class ScriptedModel(ThreadingHTTPServer):
    """Each request for an answer takes the next step, and the last repeats. A step may be a function of the request."""

    def __init__(self, *steps, models=("scripted",)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps, self.models = list(steps), models
        self.requests = []
        """Those that asked for an answer."""
        self.paths = []
        """Of all requests."""
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def step_for(self, request):
        self.requests.append(request)
        if request.body.get("tools") == [{"functionDeclarations": []}]:
            return Raw(400, {"error": {"code": 400, "message": "Google's API refuses an empty list of functions."}})
        step = self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]
        step = step(request) if callable(step) else step
        return Say(step) if isinstance(step, str) else step


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        listing = {"object": "list", "data": [{"id": name, "object": "model"} for name in self.server.models]}
        self._send(Raw(200, listing) if self.path == "/v1/models" else Raw(404))

    def do_POST(self):
        self.server.paths.append(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if not (dialect := dialects.spoken_at(self.path)):
            self._send(Raw(200, dialects.TOKEN_COUNT) if "count" in self.path else Raw(404))
            return
        request = Request(self.path, dict(self.headers), json.loads(body))
        match self.server.step_for(request):
            case Say() as say:
                content_type, content = dialect(say, request)
                self._send(Raw(200, content.encode(), {"Content-Type": content_type}))
            case Hang(drips=True):
                self.send_response(200)
                self.end_headers()
                while not self.server.closing.wait(0.02):
                    self.wfile.write(b" ")
            case Hang():
                self.server.closing.wait()
            case raw:
                self._send(raw)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *_):
        pass

    def _send(self, raw):
        body = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        self.send_response(raw.status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": len(body)} | raw.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
