"""Cursor keeps a chat in up to three stores under one id: the editor's database, the CLI's, and a transcript."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from backstory.domain import Kind, Role
from backstory.sources.agents.cursor import cli_store, editor_store, transcripts
from backstory.sources.reader import Checkpoint, Reader, Reading, Source, home_from
from backstory.sources.toolkit import editors


def _discover(home: Path, known: Sequence[str]) -> Iterator[Source]:
    """A home is `~/.cursor` or the editor's user folder."""
    yield from transcripts.discover(home, known)
    yield from cli_store.discover(home, known)
    yield from editor_store.discover(home)


def _read(source: Source, _: Checkpoint | None) -> Reading:
    """The store that has the most prompts tells the chat; among equals, the one that records outcomes."""
    databases = [path for path in source.paths if os.path.basename(path) == editor_store.FILE_NAME]
    stores = [path for path in source.paths if os.path.basename(path) == cli_store.FILE_NAME]
    readings = [
        *(editor_store.read(Path(path), source) for path in databases),
        *(cli_store.read(Path(path), source) for path in stores),
        *(transcripts.read(Path(path), source) for path in source.paths if path not in (*databases, *stores)),
    ]
    best = max(readings, key=_prompt_count)
    return replace(
        best,
        visits=next((reading.visits for reading in (best, *readings) if reading.visits), ()),
        title=next((reading.title for reading in readings if reading.title), None),
    )


def _prompt_count(reading: Reading) -> int:
    return sum(turn.role is Role.USER and turn.kind is Kind.MESSAGE for turn in reading.turns)


def _session_folders(home: Path) -> list[Path]:
    if home.name == "User" or (home / "globalStorage").exists():
        return [home / "globalStorage" / editor_store.FILE_NAME]
    return [home / "projects", home / "chats"]


READER = Reader(
    agent="cursor",
    name="Cursor",
    version=2,
    default_folders=lambda: [home_from("CURSOR_CONFIG_DIR", ".cursor"), editors.user_folder("Cursor")],
    session_folders=_session_folders,
    session_patterns=("projects/*/agent-transcripts/*", "chats/*/*/*"),
    discover=_discover,
    read=_read,
    resume_command=lambda session: ["cursor-agent", f"--resume={session}"],
    resumable_suffix=cli_store.FILE_NAME,
)
