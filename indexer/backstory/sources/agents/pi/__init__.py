"""pi: one JSONL file per session, whose entries form a tree. Its home here is the folder of sessions."""

import os
from pathlib import Path

from backstory.sources.reader import LazyParser, Reader, home_from

_SESSION_PATTERNS = ("*Z_*", "*/*Z_*")
"""`<time>_<id>`. The default folder has a subfolder for each project, and one of the user's choosing has none."""


def _default_folders() -> list[Path]:
    usual = home_from("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions"
    chosen = os.environ.get("PI_CODING_AGENT_SESSION_DIR")
    return list(dict.fromkeys([usual, Path(chosen or usual).expanduser().absolute()]))


_parser = LazyParser(__name__)
READER = Reader(
    agent="pi",
    name="pi",
    version=1,
    default_folders=_default_folders,
    session_folders=lambda home: [home],
    session_patterns=_SESSION_PATTERNS,
    discover=_parser.discover,
    read=_parser.read,
    resume_command=lambda session: ["pi", "--session", session],
)
