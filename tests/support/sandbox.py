"""A scratch home with a project, an archive to write sessions into, and the engine and command line to read them."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from datetime import UTC, datetime
from functools import cache

from backstory.config.folders import Folders
from backstory.config.settings import Config, load_config
from backstory.history import History
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase
from backstory.models.pool import Models
from backstory.search.query.parsing import parse_query
from backstory.system import remove
from backstory_server.demo.recorder import Recorder
from support import git

COMMAND = [sys.executable, "-P", "-m", "backstory_server"]
UNHURRIED = [
    sys.executable,
    "-c",
    "from backstory_server.hook import events; events.DEADLINE_SECONDS[events.PROMPT] = 120; events.run_hook()",
]
"""The hook without its deadline, which the imports alone can outlast under Wine or under load."""
START = datetime(2026, 3, 2, 12, tzinfo=UTC).timestamp()
DAY = 86400
_AGENTS = "AIDER CLAUDE CLINE CODEX COPILOT CURSOR GEMINI OPENCODE PI_ QWEN VSCODE".split()
AGENT_VARIABLES = (*_AGENTS, "XDG_", "BACKSTORY_")


class Sandbox:
    def __init__(self, root, models, has_model=True):
        self.root, self.models, self.has_model = root, models, has_model
        self.home, self.data, self.project = root / "home", root / "data", root / "work" / "shop"
        self.programs = root / "programs"
        """The only place where agents' programs are looked for."""
        self.home.mkdir(parents=True)
        self.project.mkdir(parents=True)
        self._sessions = 0
        self._histories = []
        if not has_model:
            self.configure("")

    def enter(self, unset, set):
        """Point the environment into the sandbox, through the given functions."""
        for name in [name for name in os.environ if name.startswith(AGENT_VARIABLES)]:
            unset(name)
        homes = dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), self.home)
        for name, value in (
            homes | {"BACKSTORY_HOME": self.data, "BACKSTORY_MODELS": self.models, "TZ": "UTC"}
        ).items():
            set(name, str(value))
        set("BACKSTORY_MODEL_SERVERS", "off")
        set("BACKSTORY_AGENT_PATH", str(self.programs))
        if not self.has_model:
            set("HF_HUB_OFFLINE", "1")
        if hasattr(time, "tzset"):
            time.tzset()

    def session(self, *messages, directory=None, day=None, id=None, branch="main"):
        """A Claude Code session, a day after the last. `messages` alternate between the user and the agent."""
        self._sessions += 1
        id = id or str(uuid.uuid5(uuid.NAMESPACE_OID, str(self._sessions)))
        started = START + DAY * (self._sessions if day is None else day)
        recorder = Recorder(self.home / ".claude", directory or self.project, id, started, branch)
        for number, text in enumerate(messages):
            (recorder.say if number % 2 else recorder.user)(text)
        return recorder

    def configure(self, text):
        if not self.has_model and not re.search(r"^model\b", text, re.MULTILINE):
            text = f'model = "off"\n{text}'
        self.data.mkdir(exist_ok=True)
        (self.data / "config.toml").write_text(text, encoding="utf-8")

    def stored(self):
        """All that is in the data folder, but for the settings."""
        return [entry for entry in self.data.glob("*") if entry.name != "config.toml"]

    def remove_data(self):
        self.close()
        for entry in self.stored():
            remove(entry)

    def index(self, *folders, vectors=False, everything=False):
        """Index in this process, and return the history. `vectors` are made only if there is a model."""
        config = load_config(Folders.from_environment())
        vectors = vectors and self.has_model
        models = Models(config, model(config.folders.models) if vectors else None)
        history = History(config, None if everything else folders or [self.project], models)
        self._histories.append(history)
        Pipeline(history).run(Phase.KEYWORDS | Phase.MEANING if vectors else Phase.KEYWORDS)
        return history

    def listed(self, *folders):
        history = self.index(*folders)
        return [session.id for session in history.library.sessions(history.scope)]

    def turns(self, session):
        """Index, and return a session's turns. It is given by its recorder or its id."""
        library = self.index().library
        return library.turns(library.session(getattr(session, "session", session)))

    def search(self, query, **options):
        """Index, and return the ids of the sessions found."""
        hits = self.index(**options).searcher.search(parse_query(query), 10)
        return [hit.passage.session.id for hit in hits]

    def run(self, *arguments, status=0, cwd=None, input=None, program=COMMAND):
        """Run the real command."""
        command = [*program, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=cwd or self.project, input=input or "", capture_output=True, encoding="utf-8", timeout=300
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def git(self, *arguments, cwd=None):
        return git.run(cwd or self.project, *arguments)

    def repository(self, folder=None):
        folder = folder or self.project
        folder.mkdir(parents=True, exist_ok=True)
        git.start_repository(folder)
        return folder

    def close(self):
        for history in self._histories:
            history.close()


@cache
def model(cache_folder):
    """The real default model, loaded once per test process."""
    return Models(Config(Folders(cache_folder, cache_folder, cache_folder))).obtain(lambda _: None)


def eventually(check, seconds=120):
    """Wait until `check` returns something true. The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result
