import json
import re
import threading
from contextlib import contextmanager

from support import scenario
from support.real_agents.agent import RealAgent, shell_server
from support.real_agents.terminal import DOWN, ENTER, TAB, Terminal
from support.scripted_model import Say

_KEY = "made-up"
SECONDS_BETWEEN_TRIES = 4
_SELECTED = re.compile(r"❯ \d\. [^│\n]*\w")
_PLAN_FILE = re.compile(r"/[^\s\"]+/plans/[\w-]+\.md")


class RealClaudeCode(RealAgent):
    agent, program, plain_command = "claude-code", "claude", ("claude", "--print")
    settings_file, session_pattern = ".claude/settings.json", ".claude/projects/*/*.jsonl"
    prompt_event = "UserPromptSubmit"

    def variables(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.origin,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def add_mcp_server(self, command):
        (self.box.home / ".claude.json").write_text(json.dumps({"mcpServers": {"mine": shell_server(command)}}))

    def allow_shell(self):
        self.configure({"permissions": {"allow": ["Bash"], "additionalDirectories": [str(self.box.root)]}})

    def shell_call(self, command):
        return "Bash", {"command": command}

    def play(self):
        interjection = Interjection(self.call(*self.shell_call(scenario.FAILING_COMMAND)))

        def conclude(request):
            """The subagent runs in the background, so its request and its parent's come in either order."""
            if scenario.PROMPT not in request.text:
                return scenario.REPORT
            return scenario.DECISION if scenario.REPORT in request.text else "A subagent is looking."

        file = str(self.box.project / scenario.FILE)
        self.follow(
            Say(scenario.OPENING_REPLY, (self.question_call(),)),
            *self.planning_steps(),
            self.call("Read", {"file_path": file}),
            self.call("Edit", {"file_path": file, "old_string": scenario.OLD_LINE, "new_string": scenario.NEW_LINE}),
            interjection,
            self.call(*self.shell_call(scenario.COMMIT_COMMAND)),
            self.call(*self.shell_call(scenario.REJECTED_COMMAND)),
            self.call("Agent", {"description": "Find callers", "prompt": scenario.TASK}),
            conclude,
        )
        allowed = [f"Bash({scenario.FAILING_COMMAND})", "Bash(git commit:*)", "Edit"]
        self.configure({"permissions": {"allow": allowed, "ask": ["Bash(rm:*)"]}})
        with self.terminal("claude", "--permission-mode", "plan") as terminal:
            terminal.submit(scenario.PROMPT)
            choose(terminal, f"1. {scenario.ANSWER}")
            choose(terminal, "manually approve edits")
            with interjection.typed_in(terminal):
                terminal.submit(scenario.INTERJECTION)
                terminal.wait_for(lambda: self.has_recorded(scenario.INTERJECTION))
            choose(terminal, "2. No", TAB)
            terminal.submit(scenario.REASON)
            terminal.wait_for("sliding expiry")
            self.follow(scenario.SUMMARY)
            terminal.submit("/compact")
            terminal.wait_for(lambda: self.has_recorded("isCompactSummary"))

    def resume(self, command):
        self.follow(scenario.RESUMING_REPLY)
        with self.terminal(*command) as terminal:
            terminal.submit(scenario.RESUMING_PROMPT)
            terminal.wait_for(scenario.RESUMING_REPLY)

    def follow(self, *steps):
        """Requests without tools are for titles and the like, and use up no step."""
        pending = list(steps)

        def next_step(request):
            if not request.tools:
                return "{}"
            step = pending.pop(0) if len(pending) > 1 else pending[0]
            return step(request) if callable(step) else step

        self.model.steps = [next_step]

    @contextmanager
    def terminal(self, *command):
        """The interface of a user who has been through its first questions. It is left with `/exit`."""
        file = self.box.home / ".claude.json"
        answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [_KEY]},
            "projects": {str(self.box.project): {"hasTrustDialogAccepted": True}},
        }
        file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | answers))
        self.configure({"promptSuggestionEnabled": False})
        with Terminal(command, self.box.project) as terminal:
            terminal.wait_for("❯")
            yield terminal
            terminal.submit("/exit")
            terminal.wait_for_exit()

    def has_recorded(self, text):
        return any(text.encode() in file.read_bytes() for file in self.session_files())

    def call(self, name, arguments):
        return Say(calls=((name, arguments),))

    def question_call(self):
        options = [{"label": label, "description": text} for label, text in scenario.OPTIONS.items()]
        question = {"question": scenario.QUESTION, "header": "Store", "options": options, "multiSelect": False}
        return "AskUserQuestion", {"questions": [question]}

    def planning_steps(self):
        def write_plan(request):
            return self.call("Write", {"file_path": _PLAN_FILE.search(request.text)[0], "content": scenario.PLAN})

        return write_plan, self.call("ExitPlanMode", {})


class Interjection:
    """A step of the model that is held back until the user has typed something."""

    def __init__(self, step):
        self._step, self._is_asked, self._is_typed = step, threading.Event(), threading.Event()

    def __call__(self, _):
        self._is_asked.set()
        self._is_typed.wait()
        return self._step

    @contextmanager
    def typed_in(self, terminal):
        try:
            terminal.wait_for(self._is_asked.is_set)
            yield
        finally:
            self._is_typed.set()


def choose(terminal, option, key=ENTER):
    selected = select(terminal, option)
    terminal.answer("tab to amend" if key == TAB else selected, key, SECONDS_BETWEEN_TRIES)


def select(terminal, option):
    """Returns the line that is then marked. A dialog ignores keys in its first moments."""
    terminal.wait_for(option)
    while option not in (selected := _selected(terminal)):
        terminal.answer(selected, DOWN, SECONDS_BETWEEN_TRIES)
    return selected


def _selected(terminal):
    terminal.wait_for(lambda: _SELECTED.search(terminal.text))
    return _SELECTED.search(terminal.text)[0]
