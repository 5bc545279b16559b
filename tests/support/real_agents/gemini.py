from support import scenario
from support.real_agents.gemini_family import QUESTION, GeminiFamily, Interjection
from support.real_agents.terminal import ENTER, ESCAPE
from support.scripted_model import Say

_LONG_CONTEXT = 50_000


class RealGemini(GeminiFamily):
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

    def allow_shell(self):
        self.configure({"tools": {"core": ["run_shell_command", "read_file"], "allowed": ["run_shell_command"]}})

    def asks_for_summary(self, request):
        return not request.tools and "state_snapshot" in request.text

    def terminal(self, *arguments):
        self.configure(
            {
                "security": self.settings["security"] | {"folderTrust": {"enabled": False}},
                "experimental": {"modelSteering": True},
                "ui": {"showSpinner": False},
            }
        )
        return super().terminal(*arguments)

    def play(self):
        interjection = Interjection(self.running(scenario.COMMIT_COMMAND))
        edit = {"file_path": scenario.FILE, "old_string": scenario.OLD_LINE, "new_string": scenario.NEW_LINE}
        self.follow(
            Say(scenario.OPENING_REPLY, [("ask_user", {"questions": [QUESTION | {"type": "choice"}]})]),
            Say(calls=[("write_file", {"file_path": "carts.md", "content": scenario.PLAN})]),
            Say(calls=[("exit_plan_mode", {"plan_filename": "carts.md"})]),
            Say(calls=[("replace", edit | {"instruction": "Raise the lifetime."})]),
            self.running(scenario.FAILING_COMMAND),
            interjection,
            Say(calls=[("invoke_agent", {"agent_name": "generalist", "prompt": scenario.TASK})]),
            Say(calls=[("complete_task", {"result": {"response": scenario.REPORT}})]),
            self.running(scenario.REJECTED_COMMAND),
            Say(scenario.DECISION, context_tokens=_LONG_CONTEXT),
        )
        with self.terminal("--approval-mode", "plan") as terminal:
            self.submit_when_idle(terminal, scenario.PROMPT)
            terminal.answer(scenario.OPTIONS["Redis"], ENTER)
            terminal.answer("Yes, automatically accept edits", ENTER)
            terminal.answer(asking_to_run(scenario.FAILING_COMMAND), ENTER)
            interjection.type_in(terminal)
            terminal.answer(asking_to_run(scenario.COMMIT_COMMAND), ENTER)
            terminal.answer(asking_to_run(scenario.REJECTED_COMMAND), ESCAPE)
            terminal.wait_for("Request cancelled")
            self.finish(terminal)


def asking_to_run(command):
    return f"? Shell  {command}"
