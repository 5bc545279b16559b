from support import scenario
from support.real_agents.agent import RealAgent
from support.real_agents.terminal import ENTER, TAB, Terminal
from support.scripted_model import Hang, Say

_STEER = "\x13"
_AFTER_REJECTION = "What should I do instead?"


class RealCline(RealAgent):
    agent, program, plain_command = "cline", "cline", ("cline", "--act")
    settings_file, session_pattern = ".cline/data/settings/providers.json", ".cline/data/sessions/*/*.messages.json"

    def variables(self):
        """Only in sandbox mode does its terminal interface neither start a daemon nor look for one."""
        return {
            "CLINE_SANDBOX": "1",
            "CLINE_SANDBOX_DATA_DIR": str(self.box.home / ".cline" / "data"),
            "CLINE_SESSION_BACKEND_MODE": "local",
            "CLINE_NO_AUTO_UPDATE": "1",
            "CLINE_TELEMETRY_DISABLED": "1",
            "CLINE_DISABLE_CLINE_PASS_NOTICE": "1",
        }

    def first_settings(self):
        name = "openai-compatible"
        settings = {"provider": name, "apiKey": "made-up", "model": "scripted", "baseUrl": self.model.url}
        provider = {"settings": settings, "updatedAt": "2026-03-02T12:00:00.000Z", "tokenSource": "manual"}
        return {"version": 1, "lastUsedProvider": name, "providers": {name: provider}}

    def play(self):
        """A message that steers it ends the request that the model leaves hanging."""
        edit = {"path": str(self.box.project / scenario.FILE), "old_text": scenario.OLD_LINE}
        question = {"question": scenario.QUESTION, "options": list(scenario.OPTIONS)}
        self.model.steps = [
            Say(scenario.OPENING_REPLY, (("ask_question", question),)),
            scenario.PLAN,
            Say(calls=(("editor", edit | {"new_text": scenario.NEW_LINE}),)),
            Hang(),
            self.running(scenario.FAILING_COMMAND),
            self.running(scenario.COMMIT_COMMAND),
            Say(calls=(("spawn_agent", {"systemPrompt": "You search code.", "task": scenario.TASK}),)),
            scenario.REPORT,
            self.running(scenario.REJECTED_COMMAND),
            _AFTER_REJECTION,
            scenario.DECISION,
            scenario.SUMMARY,
        ]
        with Terminal(["cline", "--plan", "--auto-approve", "false"], self.box.project) as terminal:
            terminal.wait_for("What can I do for you?")
            terminal.submit(scenario.PROMPT)
            terminal.answer("Type a response", ENTER)
            _wait_for_reply(terminal, "Commit the change.")
            terminal.press(TAB)
            terminal.wait_for("Ask anything")
            terminal.submit(scenario.PLAN_APPROVAL)
            terminal.answer("Approve tool call?", "y")
            terminal.wait_for(lambda: len(self.model.requests) == 4)
            terminal.press(scenario.INTERJECTION)
            terminal.wait_for(scenario.INTERJECTION)
            terminal.press(_STEER)
            terminal.answer(f"$ {scenario.FAILING_COMMAND}", "y")
            terminal.answer(f"$ {scenario.COMMIT_COMMAND}", "y")
            terminal.answer(f"  {scenario.TASK}", "y")
            terminal.answer(f"$ {scenario.REJECTED_COMMAND}", "n")
            _wait_for_reply(terminal, _AFTER_REJECTION)
            terminal.submit(scenario.REASON)
            _wait_for_reply(terminal, scenario.DECISION)
            terminal.submit("/compact")
            terminal.wait_for("Context compacted")
            _quit(terminal)

    def resume(self, command):
        self.model.steps = [scenario.RESUMING_REPLY]
        with Terminal(command, self.box.project) as terminal:
            terminal.wait_for(scenario.DECISION)
            terminal.submit(scenario.RESUMING_PROMPT)
            _wait_for_reply(terminal, scenario.RESUMING_REPLY)
            _quit(terminal)

    def running(self, *commands):
        return Say(calls=(("run_commands", {"commands": commands}),))


def _wait_for_reply(terminal, reply):
    terminal.wait_for(lambda: reply in terminal.text and "esc to cancel" not in terminal.text)


def _quit(terminal):
    terminal.submit("/quit")
    terminal.wait_for_exit()
