"""Start and end our own child processes. Each reads its standard input, and so ends with its parent."""

import subprocess
import sys
from contextlib import suppress

import msgspec

from backstory.system import windowless_process_flags

Child = subprocess.Popen[bytes]


def start_child(module: str, folders: list[str] | None) -> Child:
    # `-P` keeps the workspace, which may be the current directory, off the import path.
    command = [sys.executable, "-P", "-m", module, msgspec.json.encode(folders).decode()]
    flags = windowless_process_flags()
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, creationflags=flags)


def end_child(child: Child) -> None:
    """Every write of ours is atomic, so there is nothing to let it finish."""
    child.kill()
    child.wait()
    if child.stdin:
        with suppress(OSError):
            child.stdin.close()
