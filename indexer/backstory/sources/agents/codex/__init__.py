"""Codex: one rollout file per thread below `sessions/YYYY/MM/DD/`, and one more each time a thread is reverted."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from backstory.sources.agents.codex import archive
from backstory.sources.agents.codex.thread import read
from backstory.sources.reader import Reader, Source, file_source, home_from


def _discover(home: Path, _: Sequence[str]) -> Iterator[Source]:
    names = archive.thread_names(home)
    for thread, paths in archive.rollouts(home).items():
        if source := file_source(thread, *paths):
            # A thread's name is kept in another file.
            yield replace(source, signature=f"{source.signature} {zlib.crc32(names.get(thread, '').encode())}")


READER = Reader(
    agent="codex",
    name="Codex",
    version=2,
    default_folders=lambda: [home_from("CODEX_HOME", ".codex")],
    session_folders=lambda home: [home / name for name in (*archive.FOLDERS, archive.NAMES_FILE)],
    session_patterns=("sessions/*.*", "sessions/*/*/*/*"),
    discover=_discover,
    read=read,
    resume_command=lambda session: ["codex", "resume", session],
)
