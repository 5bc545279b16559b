import http.client
import json
import socket
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager

from support import scenario
from support.real_agents.agent import RealAgent
from support.real_agents.terminal import Terminal
from support.sandbox import eventually
from support.scripted_model import Say

_TURNED_OFF = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")


class RealOpenCode(RealAgent):
    agent, program, plain_command = "opencode", "opencode", ("opencode", "run")
    settings_file, session_pattern = ".config/opencode/opencode.json", ".local/share/opencode/opencode*.db"

    def variables(self):
        flags = [*(f"OPENCODE_DISABLE_{feature}" for feature in _TURNED_OFF), "OPENCODE_EXPERIMENTAL_PLAN_MODE"]
        return dict.fromkeys([*flags, "npm_config_offline"], "true")

    def first_settings(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": self.model.url, "apiKey": "made-up"},
            "models": {"scripted": {}},
        }
        return {"model": "scripted/scripted", "enabled_providers": ["scripted"], "provider": {"scripted": provider}}

    def script(self, *steps):
        """A request without tools is for a title or a summary. The last step repeats."""
        pending = list(steps)

        def answer(request):
            if not request.tools:
                return "Longer carts" if "Generate a title" in request.text else scenario.SUMMARY
            step = pending.pop(0) if len(pending) > 1 else pending[0]
            return step() if callable(step) else step

        self.model.steps[:] = [answer]

    @contextmanager
    def serving(self):
        """Its terminal interface and its desktop app are clients of this same server."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        command = ["opencode", "serve", "--hostname", "127.0.0.1", "--port", str(port)]
        with subprocess.Popen(command, cwd=self.box.project, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert any(f":{port}" in line for line in server.stdout)
                yield Client(port)
            finally:
                server.kill()

    def play(self):
        self.configure({"permission": {"bash": {"*": "allow", "rm *": "ask"}}})
        is_working, has_interjected = threading.Event(), threading.Event()

        def commit_once_interrupted():
            is_working.set()
            has_interjected.wait()
            return Say(calls=[("bash", {"command": scenario.COMMIT_COMMAND})])

        options = [{"label": label, "description": text} for label, text in scenario.OPTIONS.items()]
        question = {"question": scenario.QUESTION, "header": "Storage", "options": options}
        edit = {"filePath": scenario.FILE, "oldString": scenario.OLD_LINE, "newString": scenario.NEW_LINE}
        with self.serving() as client:
            session = client.post("/session")
            route, plan = f"/session/{session['id']}", f"{session['time']['created']}-{session['slug']}.md"
            self.script(
                Say(scenario.OPENING_REPLY, [("question", {"questions": [question]})]),
                Say(calls=[("write", {"filePath": f".opencode/plans/{plan}", "content": scenario.PLAN})]),
                Say(calls=[("plan_exit", {})]),
                Say(calls=[("edit", edit)]),
                Say(calls=[("bash", {"command": scenario.FAILING_COMMAND})]),
                commit_once_interrupted,
                Say(calls=[("bash", {"command": scenario.REJECTED_COMMAND})]),
                Say(calls=[("task", {"description": "Callers", "prompt": scenario.TASK, "subagent_type": "general"})]),
                scenario.REPORT,
                scenario.DECISION,
            )
            client.post(f"{route}/prompt_async", agent="plan", parts=typed(scenario.PROMPT))
            client.answer("/question", answers=[[scenario.ANSWER]])
            client.answer("/question", answers=[["Yes"]])
            eventually(is_working.is_set)
            client.post(f"{route}/prompt_async", agent="build", parts=typed(scenario.INTERJECTION))
            eventually(lambda: self.has_saved(scenario.INTERJECTION))
            has_interjected.set()
            client.answer("/permission", reply="reject", message=scenario.REASON)
            eventually(lambda: self.has_saved(scenario.DECISION) and not client.get("/session/status"))
            client.post(f"{route}/summarize", providerID="scripted", modelID="scripted")

    def resume(self, command):
        self.script(scenario.RESUMING_REPLY)
        with Terminal(command, self.box.project) as terminal:
            terminal.wait_for(scenario.SUMMARY)
            terminal.submit(scenario.RESUMING_PROMPT)
            terminal.wait_for(lambda: self.has_saved(scenario.RESUMING_REPLY, '"end":'))

    def has_saved(self, *texts):
        (file,) = self.session_files()
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
            return any(all(text in data for text in texts) for (data,) in database.execute("SELECT data FROM part"))


class Client:
    def __init__(self, port):
        self._port = port

    def get(self, route):
        return self._ask("GET", route, None)

    def post(self, route, **body):
        return self._ask("POST", route, json.dumps(body))

    def answer(self, route, **body):
        """Wait for a question or a request for permission."""
        (asked,) = eventually(lambda: self.get(route))
        self.post(f"{route}/{asked['id']}/reply", **body)

    def _ask(self, method, route, body):
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=180)) as connection:
            connection.request(method, route, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            content = response.read()
        assert response.status < 300, content
        return json.loads(content or "null")


def typed(text):
    return [{"type": "text", "text": text}]
