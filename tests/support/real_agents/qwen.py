import threading

from support import scenario
from support.real_agents.agent import RealAgent, shell_server
from support.real_agents.terminal import ENTER, ESCAPE, Terminal
from support.scripted_model import Say

READY = "Type your message"


class RealQwen(RealAgent):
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

    def add_mcp_server(self, command):
        self.configure({"mcpServers": {"mine": shell_server(command)}})

    def shell_call(self, command):
        return "run_shell_command", {"command": command}

    def follow(self, *steps):
        left = list(steps)

        def answer(request):
            if "state_snapshot" in str(request.body["messages"][-1]) or not request.tools:
                return f"<state_snapshot>{scenario.SUMMARY}</state_snapshot>"
            step = left.pop(0)
            return step() if callable(step) else step

        self.model.steps = [answer]

    def terminal(self, *arguments):
        return Terminal([self.program, *arguments], self.box.project)

    def play(self):
        is_working, has_typed = threading.Event(), threading.Event()

        def commit_after_the_interjection():
            is_working.set()
            has_typed.wait()
            return Say(calls=[self.shell_call(scenario.COMMIT_COMMAND)])

        options = [{"label": label, "description": text} for label, text in scenario.OPTIONS.items()]
        question = {"question": scenario.QUESTION, "header": "Storage", "options": options}
        file = {"file_path": str(self.box.project / scenario.FILE)}
        task = {"description": "Find callers", "prompt": scenario.TASK, "run_in_background": False}
        self.follow(
            Say(scenario.OPENING_REPLY, [("ask_user_question", {"questions": [question]})]),
            Say(calls=[("exit_plan_mode", {"plan": scenario.PLAN})]),
            Say(calls=[("read_file", file)]),
            Say(calls=[("edit", file | {"old_string": scenario.OLD_LINE, "new_string": scenario.NEW_LINE})]),
            Say(calls=[self.shell_call(scenario.FAILING_COMMAND)]),
            commit_after_the_interjection,
            Say(calls=[("agent", task)]),
            scenario.REPORT,
            Say(calls=[self.shell_call(scenario.REJECTED_COMMAND)]),
            scenario.DECISION,
        )
        with self.terminal("--approval-mode", "plan") as terminal:
            terminal.wait_for(READY)
            terminal.submit(scenario.PROMPT)
            terminal.answer(scenario.OPTIONS["Redis"], ENTER)
            terminal.answer("auto-accept edits", "2")
            terminal.answer("Allow execution of: 'sh'", ENTER)
            terminal.wait_for(is_working.is_set)
            terminal.submit(scenario.INTERJECTION)
            terminal.wait_for(lambda: READY in terminal.text and scenario.INTERJECTION in terminal.text)
            has_typed.set()
            terminal.answer("Allow execution of: 'git'", ENTER)
            terminal.answer("Allow execution of: 'rm'", ESCAPE)
            terminal.wait_for(READY)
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
