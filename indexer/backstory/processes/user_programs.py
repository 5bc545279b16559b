"""Run a program of the user's on some text, and leave none of its processes behind."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from msgspec import Struct

from backstory.system import windowless_process_flags

_LOOK_EVERY_SECONDS = 0.1


class Finished(Struct, frozen=True):
    status: int
    output: str
    complaints: str


class TooMuchOutputError(Exception):
    pass


def run_on_text(
    command: Sequence[str], text: str, folder: Path, environment: Mapping[str, str], seconds: float, most_bytes: int
) -> Finished:
    """Raises `TimeoutError`, `TooMuchOutputError`, or the `OSError` that kept it from starting."""
    # A pipe would block on a program that does not read, and stay open in a helper that it leaves running.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as complaints:
        given.write(text.encode(errors="replace"))
        given.seek(0)
        child = subprocess.Popen(
            command,
            stdin=given,
            stdout=output,
            stderr=complaints,
            cwd=folder,
            env=environment,
            start_new_session=True,
            creationflags=windowless_process_flags(),
        )
        deadline = time.monotonic() + seconds
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_LOOK_EVERY_SECONDS)
                if _size(output) > most_bytes:
                    raise TooMuchOutputError
                if child.returncode is not None:
                    return Finished(child.returncode, _end_of(output, most_bytes), _end_of(complaints, most_bytes))
                if time.monotonic() > deadline:
                    raise TimeoutError
        finally:
            _end_with_descendants(child)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _end_of(file: IO[bytes], most_bytes: int) -> str:
    file.seek(max(0, _size(file) - most_bytes))
    return file.read(most_bytes).decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _end_with_descendants(child: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()
