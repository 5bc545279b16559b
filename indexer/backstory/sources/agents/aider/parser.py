"""Cut a history file into its sessions. Each is a source, so an append costs only the session that it belongs to."""

import re
import uuid
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from backstory.sources.agents.aider import HISTORY_FILE
from backstory.sources.agents.aider.chat import Chat
from backstory.sources.agents.aider.clock import Clock
from backstory.sources.agents.aider.entries import Entry, Speaker, entries_in
from backstory.sources.reader import Checkpoint, Reading, Source, file_source
from backstory.sources.skips import NOT_UNDERSTOOD
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.databases import state_of
from backstory.sources.toolkit.jsonl import read_whole
from backstory.text.plain import decode_file, split_lines

_HEADER = re.compile(r"^# aider chat started at (\d[\d: -]*\d) *$", re.MULTILINE)
_PROMPT_MARKER = re.compile(r"^####\s", re.MULTILINE)


def discover(home: Path, directories: Sequence[str]) -> Iterator[Source]:
    path = str(home / HISTORY_FILE)
    if file := file_source(path, path):
        for key, text in _sessions(path, state_of(path)).items():
            signature = f"{len(text)}:{zlib.crc32(text.encode())}"
            yield Source(f"{path}#{key}", file.paths, signature, str(home), likely=True, modified=file.modified)


def read(source: Source, checkpoint: Checkpoint | None) -> Reading:
    (path,), key = source.paths, source.name.rpartition("#")[2]
    if (text := _sessions(path, state_of(path)).get(key)) is None:
        raise FileNotFoundError(path)
    started = key.partition("/")[0]
    if not started and (first_prompt := _PROMPT_MARKER.search(text)):
        # The top of the file was cut off, and nothing tells whose the words before the first prompt are.
        text = text[first_prompt.start() :]
    entries = entries_in(text)
    conversation = Conversation(_session_id(started, entries))
    conversation.visit(source.directory)
    conversation.anchor(conversation.session)
    has_prompts = any(entry.speaker is Speaker.USER for entry in entries)
    # An editor that trims the ends of lines removes what tells Aider's notes and the prompts from the replies.
    if not has_prompts and (not started or _PROMPT_MARKER.search(text)):
        return conversation.reading(skipped={NOT_UNDERSTOOD: 1})
    return Chat(conversation, Clock(Path(path).parent, started)).read(entries)


@lru_cache(maxsize=1)
def _sessions(path: str, state: str) -> dict[str, str]:
    """Their texts, by their time and their number among those of that time. The file's `state` renews the cache."""
    headless, *parts = _HEADER.split("\n".join(split_lines(decode_file(read_whole(path), "replace"))))
    sessions, repeats = {"/1": headless} if headless.strip() else {}, Counter[str]()
    for started, text in zip(parts[::2], parts[1::2], strict=True):
        repeats[started] += 1
        sessions[f"{started}/{repeats[started]}"] = text
    return sessions


def _session_id(started: str, entries: list[Entry]) -> str:
    """Aider gives none. This one holds when the project moves, and when other sessions are cut from the file."""
    first_said = next((n for n, entry in enumerate(entries) if entry.speaker is not Speaker.AIDER), len(entries))
    opening = "\n".join(entry.text for entry in entries[: first_said + 1])
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{started}\n{opening}"))
