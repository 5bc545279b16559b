"""A real agent in a sandbox, set up to talk to a scripted model."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from types import MappingProxyType

import tomlkit

_TOOLS = Path(__file__).parents[3] / ".tools"
INSTALLED = Path(os.environ.get("BACKSTORY_TEST_AGENTS") or _TOOLS / "agents-pinned")
NODE = _TOOLS / "node" / "bin" / "node"
_SANDBOX_VARIABLES = ("BACKSTORY_", "HOME", "HF_HUB_OFFLINE", "PYTEST_", "TZ")
_HELPERS = ("bash", "cat", "env", "git", "ls", "rm", "sh", "sleep", "touch", "uname")


class RealAgent:
    """Once one is made, this process's environment holds only the sandbox and that agent's made-up key."""

    folder = "node_modules/.bin"
    """Where its program is, below `INSTALLED`."""
    lacks = MappingProxyType({})
    """The steps of the scenario that this agent has no means for, each with the reason."""

    def __init__(self, box, model, monkeypatch):
        self.box, self.model, self.settings = box, model, {}
        box.programs.mkdir(exist_ok=True)
        programs = {self.program: INSTALLED / self.folder / self.program, "node": NODE}
        for name, file in (programs | {name: shutil.which(name) for name in _HELPERS}).items():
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
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text((tomlkit if file.suffix == ".toml" else json).dumps(self.settings))

    def add_prompt_hook(self, command):
        self.configure({"hooks": {self.prompt_event: [{"hooks": [{"type": "command", "command": command}]}]}})

    def run(self, prompt, *arguments):
        """One exchange in the project, as a user would start it."""
        command = [*self.plain_command, *arguments]
        done = subprocess.run(command, input=prompt, cwd=self.box.project, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def play(self):
        """Go through the steps of `support.scenario` in one session, up to its resumption, and then quit."""
        raise NotImplementedError

    def resume(self, command):
        """Start Backstory's own command, as a list of words, and add the scenario's last exchange."""
        raise NotImplementedError

    def session_files(self):
        return list(self.box.home.glob(self.session_pattern))


def shell_server(command):
    return {"command": "sh", "args": ["-c", command]}
