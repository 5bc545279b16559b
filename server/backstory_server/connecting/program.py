"""How an agent starts this installation of Backstory."""

import shlex
import sys
from pathlib import Path

from backstory.system import WINDOWS

MODULE_ARGUMENTS = ["-P", "-m", "backstory_server"]


def program() -> list[str]:
    """By its full path, since an agent's PATH may lack it."""
    python = Path(sys.executable)
    script = python.with_name("backstory" + python.suffix * WINDOWS)
    return [script.as_posix()] if script.exists() else [python.as_posix(), *MODULE_ARGUMENTS]


def for_sh(words: list[str]) -> str:
    return shlex.join(words)


def for_system_shell(words: list[str]) -> str:
    """On Windows that is PowerShell, where a quoted path is a command only after `&`."""
    path, *arguments = words
    if WINDOWS and shlex.quote(path) != path:
        return " ".join(["&", "'" + path.replace("'", "''") + "'", *arguments])
    return for_sh(words)
