"""Agent transcripts, below `projects/<slug>/agent-transcripts/`. They record no results, and no directory."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from backstory.sources.agents.cursor import messages, text_form
from backstory.sources.reader import Reading, Source, file_source, names_in
from backstory.sources.skips import unknown
from backstory.sources.toolkit import directories
from backstory.sources.toolkit.calls import Result
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.jsonl import MAX_LINE_BYTES, Records, decode_object
from backstory.sources.toolkit.values import as_list, field, first_text, joined_text
from backstory.system import canonical_path, file_system_roots, native_spellings, open_foreign

_FOLDER = "agent-transcripts"
_PUNCTUATION = re.compile(r"[\W_]+")


def discover(home: Path, known: Sequence[str]) -> Iterator[Source]:
    by_slug = {slug: directory for directory in reversed(known) for slug in _slugs(directory)}
    for project in names_in(home / "projects"):
        directory = by_slug.get(_slug(project), "")
        for folder, _, names in os.walk(home / "projects" / project / _FOLDER):
            for name in names:
                id, extension = os.path.splitext(name)
                is_wanted = extension == ".jsonl" or (extension == ".txt" and f"{id}.jsonl" not in names)
                if is_wanted and not name.startswith("."):
                    is_subagent = os.path.basename(folder) == "subagents"
                    key = f"{os.path.basename(os.path.dirname(folder))}/{id}" if is_subagent else id
                    if source := file_source(
                        key, os.path.join(folder, name), directory=directory, likely=bool(directory)
                    ):
                        yield source


def read(path: Path, source: Source) -> Reading:
    """Several directories can share a slug, so the files that the agent named have the first word."""
    reading = _reading(path, source, source.directory)
    slug = _slug(next(folder.parent.name for folder in path.parents if folder.name == _FOLDER))
    confirmed = next((folder for folder in directories.above_touched_files(reading) if slug in _slugs(folder)), "")
    directory = confirmed or source.directory or _only_folder_named(slug)
    return reading if directory == source.directory else _reading(path, source, directory)


def _reading(path: Path, source: Source, directory: str) -> Reading:
    session, _, thread = source.name.partition("/")
    conversation = messages.begin(session, directory, thread)
    with open_foreign(path) as file:
        records = Records(file, decode_object)
        time = None
        for record in records if path.suffix == ".jsonl" else text_form.records(_lines(file)):
            content = field(record, "message", "content") or record.get("message")
            if record.get("role") == "user" and content is not None:
                time = messages.stated_time(joined_text(content)) or time
                conversation.prompt(messages.typed(joined_text(content)), time)
            elif record.get("role") == "assistant" and content is not None:
                for reason in _add_reply(conversation, as_list(content) or [content], time):
                    records.skip(reason)
            elif record.get("type") != "turn_ended" and record.get("role") not in ("system", "tool"):
                records.skip(unknown("record type", record.get("type"), record))
    return conversation.reading(skipped=records.skipped, removal_is_rewind=True)


def _add_reply(conversation: Conversation, blocks: list[Any], time: float | None) -> Iterator[str]:
    """Yields the reasons for which blocks were skipped."""
    for block in blocks:
        if (kind := first_text(block, "type")) == "tool_use":
            request = messages.request(block.get("name"), block.get("input"), conversation.directory)
            conversation.finished_call(request, Result(), time)
        elif kind in ("", "text"):
            conversation.reply(messages.spoken(joined_text(block)), time)
        elif kind not in ("thinking", "reasoning", "tool_result", "image"):
            yield unknown("block type", kind, block)


def _lines(file: IO[bytes]) -> list[str]:
    lines = (line.decode(errors="replace") for line in iter(lambda: file.readline(MAX_LINE_BYTES), b""))
    return [line.lstrip("\ufeff\0").rstrip("\0\r\n") for line in lines]


def _slug(path: str) -> str:
    return _PUNCTUATION.sub("-", unicodedata.normalize("NFC", path).lower()).strip("-")


def _slugs(directory: str) -> set[str]:
    return set(map(_slug, native_spellings(directory)))


def _only_folder_named(slug: str) -> str:
    """The directory on this machine that has the slug, unless there are several."""
    found, pending = [], [root for root in file_system_roots() if slug.startswith(_slug(root))]
    while pending:
        folder = pending.pop()
        if _slug(folder) == slug:
            found.append(folder)
            continue
        try:
            children = [entry.path for entry in os.scandir(folder) if _slug(entry.name) and entry.is_dir()]
        except OSError:
            continue
        pending += (child for child in children if f"{slug}-".startswith(f"{_slug(child)}-"))
    return canonical_path(found[0]) if len(found) == 1 else ""
