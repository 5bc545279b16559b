"""OpenCode: one SQLite database for each release channel, and before that a JSON file for each record."""

import os
from pathlib import Path

from backstory.sources.reader import LazyParser, Reader, home_from


def databases_in(home: Path) -> list[Path]:
    """They need not exist. A home may also be one database."""
    if home.suffix == ".db" or os.path.isfile(home):
        return [home]
    return [home / "opencode.db", *sorted(home.glob("opencode-*.db"))]


def _default_folders() -> list[Path]:
    home = home_from("XDG_DATA_HOME", ".local/share") / "opencode"
    chosen = home / (os.environ.get("OPENCODE_DB") or "opencode.db")
    return [home] if chosen in databases_in(home) or chosen.name == ":memory:" else [home, chosen]


_parser = LazyParser(__name__)
READER = Reader(
    agent="opencode",
    name="OpenCode",
    version=1,
    default_folders=_default_folders,
    session_folders=lambda home: [*databases_in(home), home / "storage" / "session", home / "storage" / "message"],
    session_patterns=("storage/session/*/*",),
    discover=_parser.discover,
    read=_parser.read,
    resume_command=lambda session: ["opencode", "--session", session],
)
