"""Find and read the sessions of Codex."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from backstory.sources.agents.codex import archive
from backstory.sources.agents.codex.thread import read
from backstory.sources.reader import Source, file_source

__all__ = ["discover", "read"]


def discover(home: Path, _: Sequence[str]) -> Iterator[Source]:
    names = archive.thread_names(home)
    for thread, paths in archive.rollouts(home).items():
        if source := file_source(thread, *paths):
            # A thread's name is kept in another file.
            yield replace(source, signature=f"{source.signature} {zlib.crc32(names.get(thread, '').encode())}")
