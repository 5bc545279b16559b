"""An empty folder in which a program is put to work, with every sign of `own_runs`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from backstory import own_runs
from backstory.config.folders import Folders
from backstory.errors import BusyError, describe
from backstory.models.language.contract import BadAnswerError, OverdueError, UnreachableError, refusal
from backstory.processes.locks import locked
from backstory.processes.user_programs import Finished, TooMuchOutputError, run_on_text
from backstory.system import find_program, make_private_folder, remove

PATH_VARIABLE = "BACKSTORY_AGENT_PATH"


class Workroom:
    def __init__(self, folder: Path, program: str, patience_seconds: float) -> None:
        self._folder, self._program, self._patience_seconds = folder, program, patience_seconds

    def write(self, name: str, text: str) -> Path:
        file = self._folder / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def put(self, prompt: str, arguments: Sequence[str], variables: Mapping[str, str] = {}) -> Finished:
        return self.run(arguments, variables, f"{own_runs.OPENING}\n\n{prompt}")

    def run(self, arguments: Sequence[str], variables: Mapping[str, str] = {}, text: str = "") -> Finished:
        name, seconds = self._program, self._patience_seconds
        if not (file := installed(name)):
            raise UnreachableError(f"The program {name} was not found. {PATH_VARIABLE} may name its folder.")
        environment = {**os.environ, **variables, "PWD": str(self._folder), own_runs.VARIABLE: "1"}
        try:
            return run_on_text([file, *arguments], text, self._folder, environment, seconds)
        except TimeoutError:
            raise OverdueError(f"{name} gave no answer within {seconds:g} seconds, and was ended.") from None
        except TooMuchOutputError:
            raise BadAnswerError(f"{name} printed far more than an answer, and was ended.") from None
        except OSError as error:
            raise UnreachableError(f"{name} cannot be started: {describe(error)}") from None

    def check(self, finished: Finished, reason: str = "") -> None:
        """Raises if the program failed, with the `reason` or else its last words."""
        if finished.status:
            last_lines = (finished.complaints.strip() or finished.output.strip()).splitlines()[-3:]
            raise refusal(f"{self._program} ended with status {finished.status}", reason or " ".join(last_lines))


@contextmanager
def workroom(folders: Folders, program: str, patience_seconds: float) -> Iterator[Workroom]:
    """Agents take settings from the folders above theirs, so it is not in the temporary folder, where anyone writes.

    They also keep a record of each folder that they ran in, so the same few are used again.
    """
    make_private_folder(folders.data)
    with ExitStack() as stack:
        for number in count(1):
            folder = folders.data / f"{own_runs.FOLDER_PREFIX}{number}"
            with suppress(BusyError):
                stack.enter_context(locked(folders, folder.name, patience_seconds=0))
                _clear_away(folder)
                if not folder.exists():
                    break
        folder.mkdir()
        stack.callback(_clear_away, folder)
        yield Workroom(folder, program, patience_seconds)


def installed(program: str) -> str | None:
    return find_program(os.path.expanduser(program), os.environ.get(PATH_VARIABLE) or os.environ.get("PATH", ""))


def _clear_away(folder: Path) -> None:
    """Windows keeps a folder for as long as any process is in it. A later run tries again."""
    with suppress(OSError):
        remove(folder)
