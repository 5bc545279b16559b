"""Gemini CLI: one log of updates per session, or in older versions one object, below `tmp/<project>/chats/`."""

from pathlib import Path

from backstory.sources.reader import LazyParser, Reader, home_from


def _homes() -> list[Path]:
    """Within macOS's sandbox it writes to the second."""
    home = home_from("GEMINI_CLI_HOME", "")
    return [home / ".gemini", home / ".cache" / ".gemini"]


_parser = LazyParser(__name__)
READER = Reader(
    agent="gemini-cli",
    name="Gemini CLI",
    version=3,
    default_folders=_homes,
    session_folders=lambda home: [home / "tmp"],
    session_patterns=("tmp/*/chats/*",),
    discover=_parser.discover,
    read=_parser.read,
    resume_command=lambda session: ["gemini", "--resume", session],
)
