"""What driving Gemini CLI and its fork Qwen Code has in common."""

import threading

from support import scenario
from support.real_agents.agent import RealAgent, shell_server
from support.real_agents.terminal import Terminal
from support.scripted_model import Say

READY = "Type your message"
QUESTION = {
    "question": scenario.QUESTION,
    "header": "Storage",
    "options": [{"label": label, "description": text} for label, text in scenario.OPTIONS.items()],
}


class GeminiFamily(RealAgent):
    def add_mcp_server(self, command):
        self.configure({"mcpServers": {"mine": shell_server(command)}})

    def shell_call(self, command):
        return "run_shell_command", {"command": command}

    def running(self, command):
        return Say(calls=[self.shell_call(command)])

    def follow(self, *steps):
        """A request for a summary or a title uses up no step."""
        left = list(steps)

        def answer(request):
            if self.asks_for_summary(request):
                return f"<state_snapshot>{scenario.SUMMARY}</state_snapshot>"
            step = left.pop(0) if request.tools else "Carts"
            return step() if callable(step) else step

        self.model.steps = [answer]

    def terminal(self, *arguments):
        return Terminal([self.program, *arguments], self.box.project)

    def finish(self, terminal):
        """From the user's reason on."""
        self.submit_when_idle(terminal, scenario.REASON)
        terminal.wait_for(scenario.DECISION)
        self.submit_when_idle(terminal, "/compress")
        terminal.wait_for("compressed from")
        self.quit(terminal)

    def wait_until_idle(self, terminal):
        terminal.wait_for(lambda: "esc to cancel" not in terminal.text and READY in terminal.text)

    def submit_when_idle(self, terminal, text):
        self.wait_until_idle(terminal)
        terminal.submit(text)

    def quit(self, terminal):
        self.submit_when_idle(terminal, "/quit")
        terminal.wait_for_exit()

    def resume(self, command):
        program, *arguments = command
        assert program == self.program
        self.follow(scenario.RESUMING_REPLY)
        self.run(scenario.RESUMING_PROMPT, *arguments)


class Interjection:
    """A step that keeps the model busy until the user has typed their message."""

    def __init__(self, step):
        self._step, self._is_working, self._has_typed = step, threading.Event(), threading.Event()

    def __call__(self):
        self._is_working.set()
        self._has_typed.wait()
        return self._step

    def type_in(self, terminal):
        try:
            terminal.wait_for(self._is_working.is_set)
            terminal.submit(scenario.INTERJECTION)
            terminal.wait_for(lambda: READY in terminal.text and scenario.INTERJECTION in terminal.text)
        finally:
            self._has_typed.set()
