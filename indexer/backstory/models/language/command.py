"""Any program that takes the prompt on its standard input and prints the answer."""

import shlex
from pathlib import Path

from backstory.config.distil_settings import DistilSettings
from backstory.config.folders import Folders
from backstory.models.language.contract import whole_answer
from backstory.models.language.workroom import workroom


class CommandModel:
    def __init__(self, settings: DistilSettings, folders: Folders) -> None:
        self._settings, self._folders = settings, folders
        self.name = settings.model or Path(settings.command[0]).stem
        self.destination = f"the program `{shlex.join(settings.command)}`, and wherever that sends it"

    def ask(self, prompt: str) -> str:
        program, *arguments = self._settings.command
        with workroom(self._folders, program, self._settings.timeout_seconds) as room:
            finished = room.put(prompt, arguments)
            room.check(finished)
        return whole_answer(program, finished.output)
