import json
from types import MappingProxyType

from support import scenario
from support.agents.aider import search_and_replace
from support.real_agents.agent import RealAgent


class RealAider(RealAgent):
    agent, program, plain_command, folder = "aider", "aider", ("aider",), "aider/bin"
    settings_file = ".aider.conf.yml"
    lacks = MappingProxyType(
        {
            "question": "It has no questions with options.",
            "failed command": "It records that a command ran, but not how it ended.",
            "mid-turn message": "It reads no input while it works.",
            "subagent": "It has none.",
            "compaction": "It summarises in memory, and records nothing of it.",
            "resume": "It can only restore all of the file's sessions into a new one.",
        }
    )

    def variables(self):
        """The last keeps its library for models from fetching a list of prices."""
        return {"OPENAI_API_KEY": "made-up", "OPENAI_API_BASE": self.model.url, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}

    def first_settings(self):
        """JSON is YAML too. It would look up on the web a model that it is not told about."""
        described = {"openai/scripted": {"litellm_provider": "openai", "mode": "chat", "max_input_tokens": 100_000}}
        (self.box.home / ".aider.model.metadata.json").write_text(json.dumps(described))
        off = dict.fromkeys(("check-update", "show-release-notes", "analytics", "gitignore", "auto-lint"), False)
        formats = {"edit-format": "diff", "editor-edit-format": "editor-diff"}
        return {"model": "openai/scripted", **formats, "map-tokens": 0, **off}

    def converse(self, typed, replies, *arguments):
        """Type these lines into one session. Its requests for a commit's message or a summary use up no reply."""
        replies = iter(replies)

        def answer(request):
            task = request.body["messages"][0]["content"]
            if "commit message" in task:
                return scenario.COMMIT_SUBJECT
            return scenario.SUMMARY if "summarize" in task else next(replies, "The script has ended.")

        self.model.steps = [answer]
        self.run("\n".join([*typed, "/exit", ""]), *arguments)
        assert list(replies) == []

    def play(self):
        """The architect's reply is the plan, which Aider hands to the model that edits."""
        edit = search_and_replace(scenario.FILE, scenario.OLD_LINE, scenario.NEW_LINE)
        typed = [f"/architect {scenario.PROMPT}", scenario.PLAN_APPROVAL, "n", scenario.REASON]
        suggestion = f"```bash\n{scenario.REJECTED_COMMAND}\n```"
        replies = [scenario.PLAN, f"{scenario.OPENING_REPLY}\n\n{edit}", suggestion, scenario.DECISION]
        self.converse(typed, replies, scenario.FILE)
