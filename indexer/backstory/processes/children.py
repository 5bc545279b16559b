"""Start and end our own child processes. Each reads its standard input, and so ends with its parent."""

import gc
import os
import subprocess
import sys
from contextlib import suppress
from typing import BinaryIO

import msgspec

from backstory.system import windowless_process_flags

Child = subprocess.Popen[bytes]

WORKER, BACKLOG_READER = "backstory.live.worker", "backstory.indexing.backlog_reader"


def start_child(module: str) -> Child:
    """Its first message is the workspace's folders."""
    # `-P` keeps the workspace, which may be the current directory, off the import path.
    command, flags = [sys.executable, "-P", "-m", module], windowless_process_flags()
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, creationflags=flags)


def tell(child: Child, message: object) -> None:
    """A child that has died is noticed by the end of its output, not here."""
    assert child.stdin
    with suppress(OSError):
        child.stdin.write(msgspec.json.encode(message) + b"\n")
        child.stdin.flush()


def await_folders() -> list[str] | None:
    """Called by the child."""
    gc.set_threshold(50_000)  # Bulk reading makes many objects and few cycles.
    line = sys.stdin.buffer.readline()
    if not line:
        os._exit(0)
    return msgspec.json.decode(line, type=list[str] | None)


def take_standard_output() -> BinaryIO:
    """Called by the child. Whatever any library prints from now on, native code too, goes to the log instead."""
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return channel


def end_child(child: Child) -> None:
    """Every write of ours is atomic, so there is nothing to let it finish."""
    child.kill()
    child.wait()
    if child.stdin:
        with suppress(OSError):
            child.stdin.close()
