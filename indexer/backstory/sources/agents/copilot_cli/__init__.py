"""GitHub Copilot CLI: one event log per session, at `session-state/<id>/events.jsonl`."""

from backstory.sources.reader import LazyParser, Reader, home_from

_parser = LazyParser(__name__)
READER = Reader(
    agent="copilot-cli",
    name="Copilot CLI",
    version=3,
    default_folders=lambda: [home_from("COPILOT_HOME", ".copilot")],
    session_folders=lambda home: [home / "session-state"],
    session_patterns=("session-state/*/events*", "history-session-state/*"),
    discover=_parser.discover,
    read=_parser.read,
    resume_command=lambda session: ["copilot", f"--resume={session}"],
)
