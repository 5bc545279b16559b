"""The hook may not disturb a prompt, so it tells of its failures here, one line each."""

import time

from backstory.config.folders import Folders
from backstory.system import make_private_folder, write_atomically
from backstory.text.dates import iso_time
from backstory.text.plain import one_line

_KEPT_LINES = 100
_RECENT_SECONDS = 86400


def log_failure(folders: Folders, event: str, cause: str) -> None:
    make_private_folder(folders.data)
    lines = [*_lines(folders), one_line(f"{iso_time(time.time())} on {event}: {cause}", 500)]
    write_atomically(folders.hook_log, "".join(f"{line}\n" for line in lines[-_KEPT_LINES:]).encode())


def recent_failure(folders: Folders) -> str:
    """The last line, as a sentence, if it is of the past day."""
    last = "".join(_lines(folders)[-1:])
    return f"{last.rstrip('.')}." if last > iso_time(time.time() - _RECENT_SECONDS) else ""


def _lines(folders: Folders) -> list[str]:
    try:
        return folders.hook_log.read_text(encoding="utf-8", errors="replace").splitlines()
    except FileNotFoundError:
        return []
