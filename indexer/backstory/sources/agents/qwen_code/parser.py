"""Find and read the sessions of Qwen Code."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from backstory.sources.agents.qwen_code.transcript import Transcript
from backstory.sources.reader import Checkpoint, Reading, Source, file_source, names_in
from backstory.sources.toolkit.jsonl import Records, decode_object
from backstory.sources.toolkit.values import first_text
from backstory.system import native_spellings, open_foreign


def discover(home: Path, known: Sequence[str]) -> Iterator[Source]:
    likely = {_folder_name(spelling) for directory in known for spelling in native_spellings(directory)}
    for project in names_in(home / "projects"):
        for name, path in _logs(home / "projects" / project):
            if source := file_source(name, path, likely=project.lower() in likely):
                yield source


def read(source: Source, checkpoint: Checkpoint | None) -> Reading:
    session, _, thread = source.name.partition("/")
    with open_foreign(source.paths[0]) as file:
        records = Records(file, decode_object, checkpoint)
        transcript = Transcript(session, thread, records)
        for record in records:
            if _is_rewind(record):
                break
            transcript.add(record, is_resumable=True)
        else:
            return transcript.reading()
        # A rewind may go back to any record, so such a session is always read whole.
        file.seek(0)
        abandoned = _abandoned(Records(file, decode_object))
        file.seek(0)
        records = Records(file, decode_object)
        transcript = Transcript(session, thread, records)
        for record in records:
            transcript.add(record, is_rewound=first_text(record, "uuid") in abandoned)
        return transcript.reading()


def _folder_name(directory: str) -> str:
    return re.sub(r"[^a-z0-9]", "-", directory.lower())


def _logs(project: Path) -> Iterator[tuple[str, str]]:
    """Each with its name: the session's id, and after a slash the subagent's."""
    folders = [("", project / "chats"), ("", project / "chats" / "archive")]
    folders += [(f"{session}/", project / "subagents" / session) for session in names_in(project / "subagents")]
    for prefix, folder in folders:
        for name in names_in(folder):
            stem = name.removesuffix(".jsonl")
            # Beside a session's log lie others, such as `<id>.ledger.jsonl`.
            if stem != name and (prefix or "." not in stem):
                yield prefix + stem, os.path.join(folder, name)


def _is_rewind(record: dict[str, Any]) -> bool:
    return record.get("subtype") == "rewind"


def _abandoned(records: Iterable[dict[str, Any]]) -> set[str]:
    """A rewind's parent is the last record that stays, and it has none if nothing does."""
    standing: list[str] = []
    abandoned: set[str] = set()
    for record in records:
        parent = first_text(record, "parentUuid")
        if _is_rewind(record) and (not parent or parent in standing):
            while standing and standing[-1] != parent:
                abandoned.add(standing.pop())
        if id := first_text(record, "uuid"):
            standing.append(id)
    return abandoned
