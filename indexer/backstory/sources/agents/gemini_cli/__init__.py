"""Gemini CLI: one log of updates per session, or in older versions one object, below `tmp/<project>/chats/`."""

from backstory.sources.reader import LazyParser, Reader, home_from

_parser = LazyParser(__name__)
READER = Reader(
    agent="gemini-cli",
    name="Gemini CLI",
    version=2,
    default_folders=lambda: [home_from("GEMINI_CLI_HOME", "") / ".gemini"],
    session_folders=lambda home: [home / "tmp"],
    session_patterns=("tmp/*/chats/*",),
    discover=_parser.discover,
    read=_parser.read,
    resume_command=lambda session: ["gemini", "--resume", session],
)
