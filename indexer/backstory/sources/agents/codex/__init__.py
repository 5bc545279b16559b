"""Codex: one rollout file per thread below `sessions/YYYY/MM/DD/`, and one more each time a thread is reverted."""

from backstory.sources.reader import LazyParser, Reader, home_from

FOLDERS = ("sessions", "archived_sessions")
NAMES_FILE = "session_index.jsonl"
IMPORTS_FILE = "external_agent_session_imports.json"

_parser = LazyParser(__name__)
READER = Reader(
    agent="codex",
    name="Codex",
    version=3,
    default_folders=lambda: [home_from("CODEX_HOME", ".codex")],
    session_folders=lambda home: [home / name for name in (*FOLDERS, NAMES_FILE, IMPORTS_FILE)],
    session_patterns=("sessions/*.*", "sessions/*/*/*/*"),
    discover=_parser.discover,
    read=_parser.read,
    resume_command=lambda session: ["codex", "resume", session],
)
