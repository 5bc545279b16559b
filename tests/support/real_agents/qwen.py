from support import scenario
from support.real_agents.gemini_family import QUESTION, GeminiFamily, Interjection
from support.real_agents.terminal import ENTER, ESCAPE
from support.scripted_model import Say


class RealQwen(GeminiFamily):
    agent, program, plain_command = "qwen-code", "qwen", ("qwen",)
    settings_file, session_pattern = ".qwen/settings.json", ".qwen/projects/*/chats/*.jsonl"
    prompt_event = "UserPromptSubmit"

    def variables(self):
        return {"OPENAI_BASE_URL": self.model.url, "OPENAI_API_KEY": "made-up", "OPENAI_MODEL": "scripted"}

    def first_settings(self):
        return {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            # Each of these has the model asked again after an exchange.
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
            "ui": {"enableFollowupSuggestions": False},
        }

    def asks_for_summary(self, request):
        return "state_snapshot" in str(request.body["messages"][-1])

    def play(self):
        interjection = Interjection(self.running(scenario.COMMIT_COMMAND))
        file = {"file_path": str(self.box.project / scenario.FILE)}
        task = {"description": "Find callers", "prompt": scenario.TASK, "run_in_background": False}
        self.follow(
            Say(scenario.OPENING_REPLY, [("ask_user_question", {"questions": [QUESTION]})]),
            Say(calls=[("exit_plan_mode", {"plan": scenario.PLAN})]),
            Say(calls=[("read_file", file)]),
            Say(calls=[("edit", file | {"old_string": scenario.OLD_LINE, "new_string": scenario.NEW_LINE})]),
            self.running(scenario.FAILING_COMMAND),
            interjection,
            Say(calls=[("agent", task)]),
            scenario.REPORT,
            self.running(scenario.REJECTED_COMMAND),
            scenario.DECISION,
        )
        with self.terminal("--approval-mode", "plan") as terminal:
            self.submit_when_idle(terminal, scenario.PROMPT)
            terminal.answer(scenario.OPTIONS["Redis"], ENTER)
            terminal.answer("auto-accept edits", "2")
            terminal.answer("Allow execution of: 'sh'", ENTER)
            interjection.type_in(terminal)
            terminal.answer("Allow execution of: 'git'", ENTER)
            terminal.answer("Allow execution of: 'rm'", ESCAPE)
            self.finish(terminal)
