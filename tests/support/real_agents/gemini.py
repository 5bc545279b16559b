import threading

from support import scenario
from support.real_agents.agent import RealAgent, shell_server
from support.real_agents.terminal import ENTER, ESCAPE, Terminal
from support.scripted_model import Say

READY = "Type your message"
_LONG_CONTEXT = 50_000


class RealGemini(RealAgent):
    agent, program, plain_command = "gemini-cli", "gemini", ("gemini", "--skip-trust")
    settings_file, session_pattern = ".gemini/settings.json", ".gemini/tmp/*/chats/*.jsonl"
    prompt_event = "BeforeAgent"

    def variables(self):
        return {"GOOGLE_GEMINI_BASE_URL": self.model.origin, "GEMINI_API_KEY": "made-up"}

    def first_settings(self):
        return {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            # With no model named, it first asks another one which to take.
            "model": {"name": "gemini-2.5-pro"},
        }

    def add_mcp_server(self, command):
        self.configure({"mcpServers": {"mine": shell_server(command)}})

    def allow_shell(self):
        self.configure({"tools": {"core": ["run_shell_command", "read_file"], "allowed": ["run_shell_command"]}})

    def shell_call(self, command):
        return "run_shell_command", {"command": command}

    def follow(self, *steps):
        """A request that offers no tools is for a title or a summary, and uses up no step."""
        left = list(steps)

        def answer(request):
            if not request.tools:
                return f"<state_snapshot>{scenario.SUMMARY}</state_snapshot>" if "snapshot" in request.text else "Carts"
            step = left.pop(0)
            return step() if callable(step) else step

        self.model.steps = [answer]

    def terminal(self, *arguments):
        self.configure(
            {
                "security": self.settings["security"] | {"folderTrust": {"enabled": False}},
                "experimental": {"modelSteering": True},
                "ui": {"showSpinner": False},
            }
        )
        return Terminal([self.program, *arguments], self.box.project)

    def play(self):
        is_working, has_typed = threading.Event(), threading.Event()

        def commit_after_the_interjection():
            is_working.set()
            has_typed.wait()
            return Say(calls=[self.shell_call(scenario.COMMIT_COMMAND)])

        options = [{"label": label, "description": text} for label, text in scenario.OPTIONS.items()]
        question = {"question": scenario.QUESTION, "header": "Storage", "type": "choice", "options": options}
        edit = {"file_path": scenario.FILE, "old_string": scenario.OLD_LINE, "new_string": scenario.NEW_LINE}
        self.follow(
            Say(scenario.OPENING_REPLY, [("ask_user", {"questions": [question]})]),
            Say(calls=[("write_file", {"file_path": "carts.md", "content": scenario.PLAN})]),
            Say(calls=[("exit_plan_mode", {"plan_filename": "carts.md"})]),
            Say(calls=[("replace", edit | {"instruction": "Raise the lifetime."})]),
            Say(calls=[self.shell_call(scenario.FAILING_COMMAND)]),
            commit_after_the_interjection,
            Say(calls=[("invoke_agent", {"agent_name": "generalist", "prompt": scenario.TASK})]),
            Say(calls=[("complete_task", {"result": {"response": scenario.REPORT}})]),
            Say(calls=[self.shell_call(scenario.REJECTED_COMMAND)]),
            Say(scenario.DECISION, context_tokens=_LONG_CONTEXT),
        )
        with self.terminal("--approval-mode", "plan") as terminal:
            terminal.wait_for(READY)
            terminal.submit(scenario.PROMPT)
            terminal.answer(scenario.OPTIONS["Redis"], ENTER)
            terminal.answer("Yes, automatically accept edits", ENTER)
            terminal.answer(asking_to_run(scenario.FAILING_COMMAND), ENTER)
            terminal.wait_for(is_working.is_set)
            terminal.submit(scenario.INTERJECTION)
            terminal.wait_for(lambda: READY in terminal.text and scenario.INTERJECTION in terminal.text)
            has_typed.set()
            terminal.answer(asking_to_run(scenario.COMMIT_COMMAND), ENTER)
            terminal.answer(asking_to_run(scenario.REJECTED_COMMAND), ESCAPE)
            terminal.wait_for("Request cancelled")
            terminal.submit(scenario.REASON)
            terminal.wait_for(scenario.DECISION)
            terminal.submit("/compress")
            terminal.wait_for("compressed from")
            terminal.submit("/quit")
            terminal.wait_for_exit()

    def resume(self, command):
        self.follow(scenario.RESUMING_REPLY)
        assert command[0] == self.program
        self.run(scenario.RESUMING_PROMPT, *command[1:])


def asking_to_run(command):
    return f"? Shell  {command}"
