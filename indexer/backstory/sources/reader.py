"""The contract between a reader and the rest of the engine."""

import importlib
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import ModuleType

from msgspec import Struct

from backstory.domain import Title, Turn
from backstory.system import application_data


class Source(Struct, frozen=True):
    """What one reading covers: a session, or one of its subagents."""

    name: str
    """Identifies the source among its agent's, and stays the same as it grows. Sources of one name are merged."""
    paths: tuple[str, ...]
    """The files that hold it."""
    signature: str
    """Changes whenever the content may have."""
    directory: str = ""
    """The working directory, where the archive's layout tells it and the records do not."""
    likely: bool = False
    """Probably part of the workspace, and so read first."""
    modified: float = 0.0

    def merged(self, other: "Source") -> "Source":
        return Source(
            self.name,
            self.paths + other.paths,
            f"{self.signature} {other.signature}",
            self.directory or other.directory,
            self.likely or other.likely,
            max(self.modified, other.modified),
        )


class Checkpoint(Struct, frozen=True):
    """Where to go on reading a file that only grows."""

    offset: int
    fingerprint: int
    """Of the bytes at the start, before `offset` and before `end`. If they change, the file is read from its start."""
    skipped: dict[str, int] = {}
    memory: str = ""
    """What the reader must remember of the records before `offset`. Never transcript text, which is unredacted."""
    end: int = 0
    """How far the file had been read."""


class Reading(Struct, frozen=True, kw_only=True):
    """A source's content, or what is new in it since a checkpoint. Turns that the library has are updated by id."""

    session: str
    turns: tuple[Turn, ...] = ()
    threads: tuple[str, ...] = ()
    """Those that the source stands for even where it has no turn for them. The main thread is an empty string."""
    visits: tuple[tuple[str, str], ...] = ()
    """The working directories in order of appearance, each with its git branch or an empty string."""
    branch: str = ""
    remote: str = ""
    """The repository's URL as the archive names it. It may hold credentials, so only its hash is saved."""
    title: Title | None = None
    forked_from: str | None = None
    automated: bool = False
    rewound_since: tuple[str, ...] = ()
    """Turns of earlier readings that were rewound, with all after them on the main thread up to this reading."""
    removal_is_rewind: bool = False
    """The agent rewinds by deleting records, so a saved prompt that is gone from the source counts as rewound."""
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
    is_in_projects: bool = False
    """Every directory that the agent was run in is a home too. The `archives` setting adds to those."""
    session_folders: Callable[[Path], list[Path]]
    """The folders and databases of one home that hold sessions. They are watched."""
    session_patterns: tuple[str, ...]
    """Globs below a home. If files match and none is discovered, the agent has probably changed its format."""
    discover: Callable[[Path, Sequence[str]], Iterable[Source]]
    """The sources in one home. The known project directories help where an archive holds only their hashes."""
    read: Callable[[Source, Checkpoint | None], Reading]
    resume_command: Callable[[str], list[str]] | None = None
    resumable_suffix: str = ""
    """The command finds only sessions of which a file with this ending still exists."""
    still_has: Callable[[Source], bool] = lambda source: True
    """Whether a source whose files exist is still in them, for an agent that keeps many in one file."""


class LazyParser(Struct, frozen=True):
    """Stands for the module `parser` in an agent's package, so that its name and folders load without it."""

    package: str

    def discover(self, home: Path, directories: Sequence[str]) -> Iterable[Source]:
        sources: Iterable[Source] = self._module().discover(home, directories)
        return sources

    def read(self, source: Source, checkpoint: Checkpoint | None) -> Reading:
        reading: Reading = self._module().read(source, checkpoint)
        return reading

    def _module(self) -> ModuleType:
        return importlib.import_module(f"{self.package}.parser")


def file_source(name: str, *paths: str, directory: str = "", likely: bool = False) -> Source | None:
    """A source that changes when its files do, or None if one has vanished."""
    try:
        states = [os.stat(path) for path in paths]
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return Source(name, paths, "unreadable", directory, likely)  # Reading it will tell the user why.
    signature = " ".join(f"{state.st_size}:{state.st_mtime_ns}" for state in states)
    return Source(name, paths, signature, directory, likely, max(state.st_mtime for state in states))


def names_in(folder: str | Path) -> list[str]:
    """Sorted, without hidden files. Empty if it is not a folder."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def home_from(variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else `default` in the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()


def user_folder(product: str) -> Path:
    """That of VS Code, or of an editor derived from it."""
    return application_data() / product / "User"
