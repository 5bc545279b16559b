"""Claude Code: one JSON Lines file per session and per subagent, below `projects/<slug of the directory>/`."""

from backstory.sources.reader import LazyParser, Reader, home_from

_parser = LazyParser(__name__)
READER = Reader(
    agent="claude-code",
    name="Claude Code",
    version=3,
    default_folders=lambda: [home_from("CLAUDE_CONFIG_DIR", ".claude")],
    session_folders=lambda home: [home / "projects"],
    session_patterns=("projects/*/*-*-*",),
    discover=_parser.discover,
    read=_parser.read,
    resume_command=lambda session: ["claude", "--resume", session],
)
