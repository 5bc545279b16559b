"""VS Code's chat: one file per session, below the storage folder of the window that it was held in."""

import os
from pathlib import Path

from backstory.sources.reader import LazyParser, Reader, user_folder

WINDOWLESS = ("globalStorage/emptyWindowChatSessions", "globalStorage/transferredChatSessions")
EVENT_LOGS = os.path.join("GitHub.copilot-chat", "transcripts")


def _default_folders() -> list[Path]:
    folders = [user_folder(product) for product in ("Code", "Code - Insiders", "VSCodium")]
    others = [Path.home() / server / "data" / "User" for server in (".vscode-server", ".vscode-server-insiders")]
    if portable := os.environ.get("VSCODE_PORTABLE"):
        others.append(Path(portable).absolute() / "user-data" / "User")
    return folders + others


_parser = LazyParser(__name__)
READER = Reader(
    agent="vscode-chat",
    name="VS Code Chat",
    version=3,
    default_folders=_default_folders,
    session_folders=lambda home: [home / name for name in ("workspaceStorage", *WINDOWLESS)],
    session_patterns=("workspaceStorage/*/chatSessions/*", f"workspaceStorage/*/{EVENT_LOGS}/*"),
    discover=_parser.discover,
    read=_parser.read,
)
