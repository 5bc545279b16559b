import threading

from support import scenario
from support.real_agents.agent import RealAgent
from support.real_agents.terminal import ENTER, Terminal
from support.scripted_model import Say

_IDLE = "/ commands"
_COMPACTION_REQUEST = "history is being compacted"


class RealCopilot(RealAgent):
    agent, program, plain_command = "copilot-cli", "copilot", ("copilot", "--silent", "--allow-all-tools")
    settings_file, session_pattern = ".copilot/settings.json", ".copilot/session-state/*/events.jsonl"

    def variables(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_MODEL": "scripted",
            # Or it unpacks itself into every sandbox.
            "COPILOT_PKG_CACHE_HOME": str(self.box.root.parent / "copilot-unpacked"),
        }

    def first_settings(self):
        return {"banner": "never", "showTipsOnStartup": False}

    def shell_call(self, command, **options):
        return "bash", {"command": command, "description": "Run it"} | options

    def follow(self, *steps):
        """A request for a title or a summary uses up no step."""
        left = list(steps)

        def answer(request):
            if _COMPACTION_REQUEST in str(request.body["messages"][-1]):
                return scenario.SUMMARY
            step = left.pop(0) if request.tools else "Carts"
            return step() if callable(step) else step

        self.model.steps = [answer]

    def play(self):
        is_working, has_typed = threading.Event(), threading.Event()

        def write_the_plan():
            (workspace,) = self.box.home.glob(".copilot/session-state/*/workspace.yaml")
            return Say(calls=[("create", {"path": str(workspace.with_name("plan.md")), "file_text": scenario.PLAN})])

        def commit_after_the_interjection():
            is_working.set()
            has_typed.wait()
            return Say(calls=[self.shell_call(scenario.COMMIT_COMMAND)])

        form = {"properties": {"store": {"type": "string", "enum": list(scenario.OPTIONS)}}}
        edit = {
            "path": str(self.box.project / scenario.FILE),
            "old_str": scenario.OLD_LINE,
            "new_str": scenario.NEW_LINE,
        }
        task = {"name": "finder", "description": "Find callers", "agent_type": "explore", "prompt": scenario.TASK}
        self.follow(
            Say(scenario.OPENING_REPLY, [("ask_user", {"message": scenario.QUESTION, "requestedSchema": form})]),
            write_the_plan,
            Say(calls=[("exit_plan_mode", {"summary": "- Raise and commit", "recommendedAction": "interactive"})]),
            Say(calls=[("edit", edit)]),
            Say(calls=[self.shell_call(scenario.FAILING_COMMAND)]),
            commit_after_the_interjection,
            Say(calls=[self.shell_call(scenario.REJECTED_COMMAND)]),
            Say(calls=[("task", task)]),
            scenario.REPORT,
            scenario.DECISION,
        )
        allowed = [f"--allow-tool={tool}" for tool in ("write", "shell(sh)", "shell(git:*)")]
        with Terminal([self.program, "--plan", *allowed], self.box.project) as terminal:
            terminal.answer("Do you trust", ENTER)
            terminal.wait_for(_IDLE)
            terminal.submit(scenario.PROMPT)
            terminal.answer(f"❯ {scenario.ANSWER}", ENTER)
            terminal.answer("❯ 1. Accept plan and continue in Interactive", ENTER)
            terminal.wait_for(is_working.is_set)
            terminal.submit(scenario.INTERJECTION)
            terminal.wait_for("[pending")
            has_typed.set()
            terminal.answer("❯ 1. Yes", "3")
            terminal.submit(scenario.REASON)
            terminal.wait_for(lambda: scenario.DECISION in terminal.text and _IDLE in terminal.text)
            terminal.submit("/compact")
            terminal.wait_for("Compaction completed")
            terminal.submit("/exit")
            terminal.wait_for_exit()

    def resume(self, command):
        self.follow(scenario.RESUMING_REPLY)
        assert command[0] == self.program
        self.run(scenario.RESUMING_PROMPT, *command[1:])
