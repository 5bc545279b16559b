"""Codex's app server, through which its terminal interface, its app and its editor extension all work."""

import itertools
import json
import queue
import subprocess
import threading

_PATIENCE_SECONDS = 180


class AppServer:
    def __init__(self, directory):
        self.thread = self.model = self.turn = None
        self._directory, self._ids = str(directory), itertools.count()
        self._arrived, self._unclaimed = queue.Queue(), []
        self._process = subprocess.Popen(
            ["codex", "app-server"], cwd=directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self):
        client = {"name": "tests", "version": "1"}
        self.ask("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        self._send({"method": "initialized"})
        return self

    def __exit__(self, *_):
        self._process.stdin.close()
        try:
            self._process.wait(_PATIENCE_SECONDS)
        finally:
            self._process.terminate()

    def start_thread(self, **options):
        self._enter(self.ask("thread/start", cwd=self._directory, **options))

    def resume_thread(self, thread):
        self._enter(self.ask("thread/resume", threadId=thread))

    def start_turn(self, text, mode="default", **options):
        mode = {"mode": mode, "settings": {"model": self.model}}
        started = self.ask("turn/start", threadId=self.thread, input=_input(text), collaborationMode=mode, **options)
        self.turn = started["turn"]["id"]

    def steer(self, text):
        self.ask("turn/steer", threadId=self.thread, input=_input(text), expectedTurnId=self.turn)

    def finish_turn(self):
        self._take(lambda message: _is(message, "turn/completed") and message["params"]["threadId"] == self.thread)

    def talk(self, text, **options):
        self.start_turn(text, **options)
        self.finish_turn()

    def compact(self):
        self.ask("thread/compact/start", threadId=self.thread)
        self.finish_turn()

    def ask(self, method, **params):
        id = next(self._ids)
        self._send({"id": id, "method": method, "params": params})
        response = self._take(lambda message: "method" not in message and message["id"] == id)
        assert "result" in response, response
        return response["result"]

    def wait_for(self, method):
        return self._take(lambda message: _is(message, method))

    def answer(self, request, **result):
        self._send({"id": request["id"], "result": result})

    def _enter(self, opened):
        self.thread, self.model = opened["thread"]["id"], opened["model"]

    def _take(self, is_awaited):
        while not (message := next(filter(is_awaited, self._unclaimed), None)):
            try:
                self._unclaimed.append(self._arrived.get(timeout=_PATIENCE_SECONDS))
            except queue.Empty:
                raise AssertionError(f"Codex fell silent after {self._unclaimed[-5:]}") from None
        self._unclaimed.remove(message)
        return message

    def _listen(self):
        with self._process.stdout as lines:
            for line in lines:
                self._arrived.put(json.loads(line))

    def _send(self, message):
        print(json.dumps(message), file=self._process.stdin, flush=True)


def _is(message, method):
    return message.get("method") == method


def _input(text):
    return [{"type": "text", "text": text}]
