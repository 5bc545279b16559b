"""OpenCode: one SQLite database for each release channel, and before that a JSON file for each record."""

import os
from pathlib import Path

from backstory.sources.reader import LazyParser, Reader, Source, home_from


def databases_in(home: Path) -> list[Path]:
    """They need not exist. A home may also be one database."""
    if home.suffix == ".db" or os.path.isfile(home):
        return [home]
    return [home / "opencode.db", *sorted(home.glob("opencode-*.db"))]


def is_left_behind(session_file: Path) -> bool:
    """Once OpenCode has a database, it neither reads nor deletes the files of its older store."""
    return any(map(Path.exists, databases_in(session_file.parents[3])))


def _default_folders() -> list[Path]:
    home = home_from("XDG_DATA_HOME", ".local/share") / "opencode"
    chosen = home / (os.environ.get("OPENCODE_DB") or "opencode.db")
    return [home] if chosen in databases_in(home) or chosen.name == ":memory:" else [home, chosen]


def _still_has(source: Source) -> bool:
    path = source.paths[-1]
    if path.endswith(".json"):
        return not is_left_behind(Path(path))
    return any(found.name == source.name for found in _parser.discover(Path(path), ()))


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
    still_has=_still_has,
)
