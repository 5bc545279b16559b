"""The real agents that `make test-models` installs, each set up in a sandbox to talk to a scripted model."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import tomlkit

INSTALLED = Path(__file__).parents[2] / ".tools" / "agents" / "node_modules" / ".bin"
_SANDBOX_VARIABLES = ("BACKSTORY_", "HOME", "HF_HUB_OFFLINE", "PYTEST_", "TZ")
_HELPERS = ("bash", "env", "git", "node", "sh", "touch")


class RealAgent:
    """Once one is made, this process's environment holds only the sandbox and that agent's made-up key."""

    def __init__(self, box, model, monkeypatch):
        self.box, self.model, self.settings = box, model, {}
        box.programs.mkdir(exist_ok=True)
        for name, file in {self.program: INSTALLED / self.program, **{n: shutil.which(n) for n in _HELPERS}}.items():
            (box.programs / name).symlink_to(Path(file).resolve(strict=True))
        for name in [name for name in os.environ if not name.startswith(_SANDBOX_VARIABLES)]:
            monkeypatch.delenv(name)
        for name, value in {"PATH": str(box.programs), "LANG": "C.UTF-8", **self.variables()}.items():
            monkeypatch.setenv(name, value)
        self.configure(self.first_settings())

    def variables(self):
        return {}

    def first_settings(self):
        return {}

    def configure(self, settings):
        """Add to the user's own settings for the agent."""
        self.settings |= settings
        file = self.box.home / self.settings_file
        file.parent.mkdir(exist_ok=True)
        file.write_text((tomlkit if file.suffix == ".toml" else json).dumps(self.settings))

    def add_prompt_hook(self, command):
        self.configure({"hooks": {self.prompt_event: [{"hooks": [{"type": "command", "command": command}]}]}})

    def run(self, prompt, *arguments):
        """One exchange in the project, as a user would start it."""
        command = [*self.plain_command, *arguments]
        done = subprocess.run(command, input=prompt, cwd=self.box.project, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def session_files(self):
        return list(self.box.home.glob(self.session_pattern))


class RealClaudeCode(RealAgent):
    agent, program, plain_command = "claude-code", "claude", ("claude", "--print")
    settings_file, session_pattern = ".claude/settings.json", ".claude/projects/*/*.jsonl"
    prompt_event = "UserPromptSubmit"

    def variables(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.origin,
            "ANTHROPIC_API_KEY": "made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def add_mcp_server(self, command):
        (self.box.home / ".claude.json").write_text(json.dumps({"mcpServers": {"mine": _server(command)}}))

    def allow_shell(self):
        self.configure({"permissions": {"allow": ["Bash"], "additionalDirectories": [str(self.box.root)]}})

    def shell_call(self, command):
        return "Bash", {"command": command}


class RealCodex(RealAgent):
    agent, program, plain_command = "codex", "codex", ("codex", "exec", "--skip-git-repo-check")
    settings_file, session_pattern = ".codex/config.toml", ".codex/sessions/**/*.jsonl"

    def first_settings(self):
        return {
            "model_provider": "scripted",
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            "model_providers": {"scripted": {"name": "Scripted", "base_url": self.model.url, "wire_api": "responses"}},
        }

    def add_prompt_hook(self, command):
        """Its other hooks run only once a person has approved them."""
        self.configure({"notify": ["sh", "-c", command]})

    def add_mcp_server(self, command):
        self.configure({"mcp_servers": {"mine": _server(command)}})

    def allow_shell(self):
        self.configure({"sandbox_mode": "danger-full-access", "approval_policy": "never"})

    def shell_call(self, command):
        return "exec_command", {"cmd": command}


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
        self.configure({"mcpServers": {"mine": _server(command)}})

    def allow_shell(self):
        self.configure({"tools": {"core": ["run_shell_command", "read_file"], "allowed": ["run_shell_command"]}})

    def shell_call(self, command):
        return "run_shell_command", {"command": command}


REAL_AGENTS = [RealClaudeCode, RealCodex, RealGemini]


def _server(command):
    return {"command": "sh", "args": ["-c", command]}
