"""Cline: a folder per session in `sessions/`, and per task of its extension before version 4 in `tasks/`."""

import os
from pathlib import Path

from backstory.sources.reader import LazyParser, Reader, home_from, user_folder

MESSAGES_SUFFIX = ".messages.json"

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_EDITOR_SERVERS = (".vscode-server", ".vscode-server-insiders", ".cursor-server")


def _default_folders() -> list[Path]:
    moved = os.environ.get("CLINE_DATA_DIR")
    data = home_from("CLINE_DATA_DIR", "") if moved else home_from("CLINE_DIR", ".cline") / "data"
    users = [*map(user_folder, _EDITORS), *(Path.home() / server / "data" / "User" for server in _EDITOR_SERVERS)]
    return [data, *(user / "globalStorage" / "saoudrizwan.claude-dev" for user in users)]


_parser = LazyParser(__name__)
READER = Reader(
    agent="cline",
    name="Cline",
    version=1,
    default_folders=_default_folders,
    session_folders=lambda home: [home / "sessions", home / "tasks"],
    session_patterns=("sessions/*/*", "tasks/*/*"),
    discover=_parser.discover,
    read=_parser.read,
    resume_command=lambda session: ["cline", "--id", session],
    resumable_suffix=MESSAGES_SUFFIX,
)
