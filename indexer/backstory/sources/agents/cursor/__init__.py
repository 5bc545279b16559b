"""Cursor keeps a chat in up to three stores under one id: the editor's database, the CLI's, and a transcript."""

from pathlib import Path

from backstory.sources.reader import LazyParser, Reader, home_from, user_folder

EDITOR_DATABASE = "state.vscdb"
CLI_DATABASE = "store.db"
WINDOWS = "workspaceStorage"


def _session_folders(home: Path) -> list[Path]:
    if home.name == "User" or (home / "globalStorage").exists():
        return [home / "globalStorage" / EDITOR_DATABASE, home / WINDOWS]
    return [home / "projects", home / "chats"]


_parser = LazyParser(__name__)
READER = Reader(
    agent="cursor",
    name="Cursor",
    version=3,
    default_folders=lambda: [home_from("CURSOR_CONFIG_DIR", ".cursor"), user_folder("Cursor")],
    session_folders=_session_folders,
    session_patterns=("projects/*/agent-transcripts/*", "chats/*/*/*"),
    discover=_parser.discover,
    read=_parser.read,
    resume_command=lambda session: ["cursor-agent", f"--resume={session}"],
    resumable_suffix=CLI_DATABASE,
)
