"""Find and read the sessions of Cursor."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from backstory.domain import Kind, Role
from backstory.sources.agents.cursor import (
    CLI_DATABASE,
    EDITOR_DATABASE,
    WINDOWS,
    cli_store,
    editor_store,
    transcripts,
    window_store,
)
from backstory.sources.reader import Checkpoint, Reading, Source


def discover(home: Path, known: Sequence[str]) -> Iterator[Source]:
    """A home is `~/.cursor` or the editor's user folder."""
    yield from transcripts.discover(home, known)
    yield from cli_store.discover(home, known)
    yield from window_store.discover(home)
    yield from editor_store.discover(home)


def read(source: Source, _: Checkpoint | None) -> Reading:
    """The store that has the most prompts tells the chat; among equals, the one that records outcomes."""
    databases = [path for path in source.paths if os.path.basename(path) == EDITOR_DATABASE]
    windows = [path for path in databases if Path(path).parent.parent.name == WINDOWS]
    stores = [path for path in source.paths if os.path.basename(path) == CLI_DATABASE]
    readings = [
        *(editor_store.read(Path(path), source) for path in databases if path not in windows),
        *(window_store.read(Path(path), source) for path in windows),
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
