"""The contract between a reader and the rest of the engine."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from backstory.model import Title, Turn

DAMAGED = "damaged"
TOO_LARGE = "too large"


class Source(Struct, frozen=True):
    """What one reading covers: a session, or one of its subagents."""

    name: str
    """Identifies the source among its agent's, and stays the same as it grows."""
    paths: tuple[str, ...]
    """The files that hold it."""
    signature: str
    """Changes whenever the content may have."""
    directory: str = ""
    """The working directory, where the archive's layout tells it and the records do not."""
    likely: bool = False
    """Probably part of the workspace, and so read first."""
    modified: float = 0.0


class Checkpoint(Struct, frozen=True):
    """Where to go on reading a file that only grows."""

    offset: int
    fingerprint: int
    """Of the bytes around the start and before `offset`. If they change, the file is read from its start."""
    skipped: dict[str, int] = {}
    memory: str = ""
    """What the reader must remember of the records before `offset`."""


class Reading(Struct, frozen=True, kw_only=True):
    """A source's content, or what is new in it since a checkpoint. Turns that the library has are updated by id."""

    session: str
    turns: tuple[Turn, ...] = ()
    visits: tuple[tuple[str, str], ...] = ()
    """The working directories in order of appearance, each with its git branch or an empty string."""
    branch: str = ""
    title: Title | None = None
    forked_from: str | None = None
    automated: bool = False
    rewound_since: tuple[str, ...] = ()
    """Turns of earlier readings that were rewound, with all after them on the main thread up to this reading."""
    skipped: dict[str, int] = {}
    """Records of the whole source that were damaged or not understood, counted by reason."""
    checkpoint: Checkpoint | None = None
    from_start: bool = True
    more: bool = False
    """The reading stopped early to bound memory; read again from its checkpoint."""


class Reader(Struct, frozen=True, kw_only=True):
    agent: str
    name: str
    version: int
    """Raise it when the reader gives another result for the same files, and they are read again."""
    default_folders: Callable[[], list[Path]]
    """The agent's home folders. The `archives` setting replaces them."""
    session_folders: Callable[[Path], list[Path]]
    """The folders of one home that hold sessions. They are watched."""
    discover: Callable[[Path, Sequence[str]], Iterable[Source]]
    """The sources in one home. The known project directories help where an archive holds only their hashes."""
    read: Callable[[Source, Checkpoint | None], Reading]
    resume_command: Callable[[str], list[str]] | None = None
    removal_is_rewind: bool = False
    """Whether the agent rewinds by deleting records, so that a saved turn which is gone counts as rewound."""


def file_source(name: str, *paths: str, directory: str = "", likely: bool = False) -> Source | None:
    """A source that changes when its files do, or None if one has vanished."""
    try:
        states = [os.stat(path) for path in paths]
    except FileNotFoundError:
        return None
    signature = " ".join(f"{state.st_size}:{state.st_mtime_ns}" for state in states)
    return Source(name, paths, signature, directory, likely, max(state.st_mtime for state in states))
