"""Qwen Code: one log of records per session, below `projects/<directory>/chats/`, and one per subagent."""

from pathlib import Path

from backstory.sources.reader import LazyParser, Reader, home_from


def _homes() -> list[Path]:
    home = home_from("QWEN_HOME", ".qwen")
    return list(dict.fromkeys([home, home_from("QWEN_RUNTIME_DIR", str(home))]))


_parser = LazyParser(__name__)
READER = Reader(
    agent="qwen-code",
    name="Qwen Code",
    version=1,
    default_folders=_homes,
    session_folders=lambda home: [home / "projects"],
    session_patterns=("projects/*/chats/*", "tmp/*/chats/*"),
    discover=_parser.discover,
    read=_parser.read,
    resume_command=lambda session: ["qwen", "--resume", session],
)
