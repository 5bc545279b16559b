import json

from support import scenario
from support.agents.writer import patch
from support.real_agents.agent import RealAgent, shell_server
from support.real_agents.codex_app_server import AppServer
from support.real_agents.terminal import Terminal
from support.scripted_model import Say

UNTIL_THE_USER_SPEAKS = Say(calls=[("clock.sleep", {"duration_ms": 600_000})])
_COMMAND_APPROVAL = "item/commandExecution/requestApproval"


class RealCodex(RealAgent):
    agent, program, plain_command = "codex", "codex", ("codex", "exec", "--skip-git-repo-check")
    settings_file, session_pattern = ".codex/config.toml", ".codex/sessions/**/*.jsonl"

    def first_settings(self):
        return {
            "model_provider": "scripted",
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "features": {"daemon_auto_start": False},
            "model_providers": {"scripted": {"name": "Scripted", "base_url": self.model.url, "wire_api": "responses"}},
        }

    def add_prompt_hook(self, command):
        """Its other hooks run only once a person has approved them."""
        self.configure({"notify": ["sh", "-c", command]})

    def add_mcp_server(self, command):
        self.configure({"mcp_servers": {"mine": shell_server(command)}})

    def allow_shell(self):
        self.configure({"sandbox_mode": "danger-full-access", "approval_policy": "never"})

    def shell_call(self, command):
        return "exec_command", {"cmd": command}

    def play(self):
        with AppServer(self.box.project) as server:
            server.start_thread(sandbox="danger-full-access", approvalPolicy="untrusted")
            self._plan(server)
            self._work(server)
            self._delegate(server)
            self.follow(scenario.SUMMARY)
            server.compact()

    def resume(self, command):
        self.trust_project()
        self.follow(scenario.RESUMING_REPLY)
        with Terminal([*command, scenario.RESUMING_PROMPT], self.box.project) as terminal:
            terminal.wait_for(lambda: self.has_finished_with(scenario.RESUMING_REPLY))

    def trust_project(self):
        self.configure({"projects": {str(self.box.project): {"trust_level": "trusted"}}})

    def follow(self, *steps, others=scenario.REPORT):
        """`others` is the answer to any thread but the user's own."""
        pending = list(steps)

        def step(request):
            if "x-codex-parent-thread-id" in request.headers:
                return others
            if "thread_title" in request.headers["x-codex-turn-metadata"]:
                return json.dumps({"title": "Longer carts"})
            return pending.pop(0) if len(pending) > 1 else pending[0]

        self.model.steps = [step]

    def has_finished_with(self, reply):
        return any(f'"last_agent_message":{json.dumps(reply)}' in file.read_text() for file in self.session_files())

    def _plan(self, server):
        options = [{"label": label, "description": text} for label, text in scenario.OPTIONS.items()]
        question = {"id": "store", "header": "Store", "question": scenario.QUESTION, "options": options}
        self.follow(
            Say(scenario.OPENING_REPLY, [("request_user_input", {"questions": [question]})]),
            f"<proposed_plan>\n{scenario.PLAN}\n</proposed_plan>",
        )
        server.start_turn(scenario.PROMPT, mode="plan")
        server.answer(server.wait_for("item/tool/requestUserInput"), answers={"store": {"answers": [scenario.ANSWER]}})
        server.finish_turn()

    def _work(self, server):
        self.follow(
            script("apply_patch", patch(scenario.FILE, scenario.OLD_LINE, scenario.NEW_LINE)),
            script("exec_command", {"cmd": scenario.FAILING_COMMAND}),
            UNTIL_THE_USER_SPEAKS,
            script("exec_command", {"cmd": scenario.COMMIT_COMMAND}),
            script("exec_command", {"cmd": scenario.REJECTED_COMMAND}),
        )
        server.start_turn(scenario.PLAN_APPROVAL)
        server.answer(server.wait_for("item/fileChange/requestApproval"), decision="accept")
        server.answer(server.wait_for(_COMMAND_APPROVAL), decision="accept")
        while server.wait_for("item/started")["params"]["item"]["type"] != "sleep":
            pass
        server.steer(scenario.INTERJECTION)
        server.answer(server.wait_for(_COMMAND_APPROVAL), decision="accept")
        server.answer(server.wait_for(_COMMAND_APPROVAL), decision="cancel")
        server.finish_turn()

    def _delegate(self, server):
        self.follow(
            Say(calls=[("collaboration.spawn_agent", {"task_name": "callers", "message": scenario.TASK})]),
            Say(calls=[("collaboration.wait_agent", {"timeout_ms": 600_000})]),
            scenario.DECISION,
        )
        server.talk(scenario.REASON)


def script(tool, argument):
    """Today's models reach their tools through JavaScript."""
    return Say(calls=[("exec", f"text(await tools.{tool}({json.dumps(argument)}));")])
