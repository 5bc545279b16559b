"""Lay the sample out in a folder, by replaying `sample.toml`."""

import os
import time
import tomllib
from pathlib import Path

import tomlkit
from msgspec import Struct

from backstory.config.folders import Folders
from backstory.sources import readers
from backstory_server.demo.recorder import Recorder

_EMPTY_REPOSITORY = {".git/HEAD": "ref: refs/heads/main\n", ".git/config": "[core]\n\trepositoryformatversion = 0\n"}


class Sample(Struct, frozen=True):
    project: Path
    data: Path
    """A `BACKSTORY_HOME` whose settings point every agent's archive into the sample."""

    def environment(self) -> dict[str, str]:
        """The model cache stays the user's, so that the model is downloaded once."""
        models = str(Folders.from_environment().models)
        return {**os.environ, "BACKSTORY_HOME": str(self.data), "BACKSTORY_MODELS": models}


def create_sample(folder: Path, now: float | None = None) -> Sample:
    script = tomllib.loads(Path(__file__).with_name("sample.toml").read_text(encoding="utf-8"))
    sample, archive = Sample(folder / "courier", folder / "data"), folder / "claude"
    # The empty repository keeps the sample a project of its own, wherever the folder is.
    for name, content in (script["files"] | _EMPTY_REPOSITORY).items():
        (sample.project / name).parent.mkdir(parents=True, exist_ok=True)
        (sample.project / name).write_text(content, encoding="utf-8", newline="\n")
    for name in ("objects", "refs"):
        (sample.project / ".git" / name).mkdir()
    for session in script["sessions"]:
        started = (now or time.time()) - session["days_ago"] * 86400
        recorder = Recorder(archive, sample.project, session["id"], started, session.get("branch", "main"))
        for verb, *arguments in session["steps"]:
            getattr(recorder, verb)(*arguments)
    archives: dict[str, list[str]] = {agent: [] for agent in readers()} | {"claude-code": [str(archive)]}
    sample.data.mkdir(mode=0o700)
    (sample.data / "config.toml").write_text(tomlkit.dumps({"archives": archives}), encoding="utf-8")
    return sample
