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

from backstory.processes.programs import output_of
from backstory.system import windowless_process_flags

_MOST_BYTES = 20_000_000
_LOOK_EVERY_SECONDS = 0.1


class Finished(Struct, frozen=True):
    status: int
    output: str
    complaints: str
    """Its standard error."""


class TooMuchOutputError(Exception):
    pass


def run_on_text(
    command: Sequence[str], text: str, folder: Path, environment: Mapping[str, str], patience_seconds: float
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
        deadline = time.monotonic() + patience_seconds
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_LOOK_EVERY_SECONDS)
                if _size(output) + _size(complaints) > _MOST_BYTES:
                    raise TooMuchOutputError
                if child.returncode is not None:
                    return Finished(child.returncode, _text_of(output), _text_of(complaints))
                if time.monotonic() > deadline:
                    raise TimeoutError
        finally:
            _end_with_descendants(child)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_BYTES).decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _end_with_descendants(child: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    elif child.poll() is None:
        taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
        output_of([taskkill, "/f", "/t", "/pid", str(child.pid)], os.environ, 10)
    child.kill()
    child.wait()
