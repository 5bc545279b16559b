"""Find and read the sessions of Claude Code."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from backstory.sources.reader import Checkpoint, Reading, Source, file_source, names_in


def read(source: Source, checkpoint: Checkpoint | None) -> Reading:
    # Every command discovers, and few find something new.
    from backstory.sources.agents.claude_code import transcript

    return transcript.read(source, checkpoint)


def discover(home: Path, directories: Sequence[str]) -> Iterator[Source]:
    # A slug is lossy, so it only decides what is read first. The records say where a session belongs.
    slugs = tuple(re.sub(r"[^A-Za-z0-9]", "-", directory)[:200].lower() for directory in directories)
    projects = home / "projects"
    for project in names_in(projects):
        top, likely = os.path.join(projects, project), project.lower().startswith(slugs)
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = [name for name in subfolders if name not in ("tool-results", "memory")]
            # Workflows keep journals beside their agents' transcripts.
            prefix = "agent-" if "subagents" in folder[len(top) :] else ""
            for name in names:
                if name.endswith(".jsonl") and name.startswith(prefix) and not name.startswith("."):
                    path = f"{folder}{os.sep}{name}"
                    if source := file_source(path, path, likely=likely):
                        yield source
