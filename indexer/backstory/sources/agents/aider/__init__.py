"""Aider: one Markdown file in the project itself, to which every session is appended."""

from backstory.sources.reader import LazyParser, Reader

HISTORY_FILE = ".aider.chat.history.md"

_parser = LazyParser(__name__)
READER = Reader(
    agent="aider",
    name="Aider",
    version=1,
    default_folders=list,
    is_in_projects=True,
    session_folders=lambda home: [home / HISTORY_FILE],
    session_patterns=(),
    discover=_parser.discover,
    read=_parser.read,
)
