"""Any program that takes the prompt on its standard input and prints the answer."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from backstory import own_runs
from backstory.config.distil_settings import DistilSettings
from backstory.errors import describe
from backstory.models.language.contract import LONGEST_ANSWER_BYTES, BadAnswerError, UnreachableError
from backstory.processes.user_programs import Finished, TooMuchOutputError, run_on_text
from backstory.text.plain import one_line


class CommandModel:
    def __init__(self, settings: DistilSettings) -> None:
        self._settings = settings
        self.name = settings.model or Path(settings.command[0]).stem
        self.destination = f"the program `{shlex.join(settings.command)}`, and wherever that sends it"

    def ask(self, prompt: str) -> str:
        command = self._settings.command
        with empty_folder() as folder:
            finished = put_to(command, prompt, folder, {}, self._settings.timeout_seconds)
        if finished.status:
            raise failure(command[0], finished)
        if not finished.output.strip():
            raise BadAnswerError(f"{command[0]} printed no answer.")
        return finished.output.strip()


@contextmanager
def empty_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=own_runs.FOLDER_PREFIX, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def put_to(command: Sequence[str], prompt: str, folder: Path, variables: Mapping[str, str], seconds: float) -> Finished:
    """The run bears every sign of `own_runs`."""
    name, *arguments = command
    if not (program := shutil.which(os.path.expanduser(name))):
        raise UnreachableError(f"The program {name} was not found. Give its whole path in [distil].")
    environment = {**os.environ, **variables, "PWD": str(folder), own_runs.VARIABLE: "1"}
    given = f"{own_runs.OPENING}\n\n{prompt}"
    try:
        return run_on_text(
            [os.path.abspath(program), *arguments], given, folder, environment, seconds, LONGEST_ANSWER_BYTES
        )
    except TimeoutError:
        raise UnreachableError(f"{name} gave no answer within {seconds:g} seconds, and was ended.") from None
    except TooMuchOutputError:
        raise BadAnswerError(f"{name} printed far more than an answer, and was ended.") from None
    except OSError as error:
        raise UnreachableError(f"{name} cannot be started: {describe(error)}") from None


def failure(name: str, finished: Finished) -> UnreachableError:
    last_lines = (finished.complaints.strip() or finished.output.strip()).splitlines()[-3:]
    return UnreachableError(
        f"{name} ended with status {finished.status}. {one_line(' '.join(last_lines), 300)}".strip()
    )
