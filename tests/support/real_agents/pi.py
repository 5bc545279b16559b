import json
import threading
from types import MappingProxyType

from support import scenario
from support.real_agents.agent import INSTALLED, RealAgent
from support.real_agents.terminal import DOWN, ENTER, Terminal
from support.scripted_model import Say

SAMPLE_EXTENSIONS = INSTALLED / "node_modules/@earendil-works/pi-coding-agent/examples/extensions"


class RealPi(RealAgent):
    agent, program, plain_command = "pi", "pi", ("pi", "--print")
    settings_file, session_pattern = ".pi/agent/settings.json", ".pi/agent/sessions/*/*.jsonl"
    lacks = MappingProxyType({"plan": "It has no plans. In its sample extension for them, a plan is a plain reply."})

    def __init__(self, box, model, monkeypatch):
        super().__init__(box, model, monkeypatch)
        provider = {"baseUrl": model.url, "api": "openai-completions", "apiKey": "x", "models": [{"id": "scripted"}]}
        (box.home / ".pi/agent/models.json").write_text(json.dumps({"providers": {"scripted": provider}}))

    def variables(self):
        return {"PI_OFFLINE": "1"}

    def first_settings(self):
        return {"defaultProvider": "scripted", "defaultModel": "scripted"}

    def play(self):
        """pi itself asks nothing and delegates nothing. The sample extensions that come with it do."""
        extensions = [str(SAMPLE_EXTENSIONS / name) for name in ("question.ts", "permission-gate.ts", "subagent")]
        self.configure({"extensions": extensions, "compaction": {"keepRecentTokens": 1}})
        scout = self.box.home / ".pi/agent/agents/scout.md"
        scout.parent.mkdir()
        scout.write_text("---\nname: scout\ndescription: Looks around.\n---\nLook around.\n")
        is_working, has_interjected = threading.Event(), threading.Event()

        def commit_once_interrupted(_):
            is_working.set()
            has_interjected.wait()
            return Say(calls=[("bash", {"command": scenario.COMMIT_COMMAND})])

        options = [{"label": label, "description": text} for label, text in scenario.OPTIONS.items()]
        edit = {"path": scenario.FILE, "edits": [{"oldText": scenario.OLD_LINE, "newText": scenario.NEW_LINE}]}
        self.model.steps[:] = [
            Say(scenario.OPENING_REPLY, [("question", {"question": scenario.QUESTION, "options": options})]),
            Say(calls=[("edit", edit)]),
            Say(calls=[("bash", {"command": scenario.FAILING_COMMAND})]),
            commit_once_interrupted,
            Say(calls=[("bash", {"command": scenario.REJECTED_COMMAND})]),
            "Why should it stay?",
            Say(calls=[("subagent", {"agent": "scout", "task": scenario.TASK})]),
            scenario.REPORT,
            scenario.DECISION,
            scenario.SUMMARY,
        ]
        with Terminal(["pi", scenario.PROMPT], self.box.project) as terminal:
            terminal.wait_for("Type something")
            terminal.press(ENTER)
            terminal.wait_for(is_working.is_set)
            terminal.submit(scenario.INTERJECTION)
            terminal.wait_for("Steering")
            has_interjected.set()
            terminal.wait_for("Allow?")
            terminal.press(DOWN + ENTER)
            self.wait_for_reply(terminal, "Why should it stay?")
            terminal.submit(scenario.REASON)
            self.wait_for_reply(terminal, scenario.DECISION)
            terminal.submit("/compact")
            terminal.wait_for(lambda: self.has_saved('"type":"compaction"'))

    def resume(self, command):
        self.model.steps[:] = [scenario.RESUMING_REPLY]
        with Terminal([*command, scenario.RESUMING_PROMPT], self.box.project) as terminal:
            self.wait_for_reply(terminal, scenario.RESUMING_REPLY)

    def wait_for_reply(self, terminal, text):
        terminal.wait_for(lambda: self.has_saved(text) and text in terminal.text and "Working" not in terminal.text)

    def has_saved(self, text):
        return any(text in file.read_text() for file in self.session_files())
