"""The CLI's `chats/<MD5 of the directory>/<id>/store.db`: messages as blobs, and a root blob that lists them."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from backstory.domain import Outcome, Title
from backstory.sources.agents.cursor import CLI_DATABASE, messages
from backstory.sources.reader import Reading, Source, file_source, names_in
from backstory.sources.skips import DAMAGED, NOT_UNDERSTOOD, unknown
from backstory.sources.toolkit import calls, databases, directories
from backstory.sources.toolkit.calls import Result, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import as_list, as_object, as_time, first_text, joined_text, parse_json

_WORKSPACE = re.compile(r"^Workspace Path: *(.+)", re.MULTILINE)
_EXIT_CODE = re.compile(r"Exit code: (-?\d+)")
_COMMAND_OUTPUT = re.compile(r"\A.*\n+Command output:\n+```\n((?s:.*))\n```")
_REJECTED = re.compile(r"(?:[\w ]{0,30} )?rejected\b", re.IGNORECASE)


def discover(home: Path, known: Sequence[str]) -> Iterator[Source]:
    projects = names_in(home / "chats")
    by_hash = directories.by_hash("md5", known) if projects else {}
    for project in projects:
        for session in names_in(home / "chats" / project):
            path, directory = os.path.join(home, "chats", project, session, CLI_DATABASE), by_hash.get(project, "")
            if source := file_source(session, path, directory=directory, likely=bool(directory)):
                yield replace(source, signature=databases.state_of(path))


def read(path: Path, source: Source) -> Reading:
    reading = _reading(path, source.name, source.directory)
    if reading.visits:
        return reading
    directory = directories.by_hash("md5", directories.above_touched_files(reading)).get(path.parent.parent.name)
    return _reading(path, source.name, directory) if directory else reading


def _reading(path: Path, session: str, directory: str) -> Reading:
    conversation, skipped = messages.begin(session, directory), Counter[str]()
    with databases.read_only(path) as connection:

        def value(query: str, *parameters: str) -> bytes:
            return bytes((connection.execute(query, parameters).fetchone() or [b""])[0] or b"")

        def blob(id: str) -> bytes:
            return value("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", id)

        meta = _decoded_meta(value("SELECT CAST(value AS BLOB) FROM meta WHERE key = '0'"))
        time = as_time(meta.get("createdAt"))
        if meta and "latestRootBlobId" not in meta:
            skipped[NOT_UNDERSTOOD] += 1
        for id in _message_ids(blob(first_text(meta, "latestRootBlobId"))):
            message = as_object(parse_json(blob(id)))
            if message and "content" not in message:
                skipped[NOT_UNDERSTOOD] += 1
            elif message.get("role") == "user":
                time = messages.stated_time(joined_text(message.get("content"))) or time
                _add_prompt(conversation, joined_text(message.get("content")), time)
            elif message.get("role") in ("assistant", "tool"):
                skipped.update(_add_parts(conversation, message, time))
            elif message.get("role") != "system":
                skipped[unknown("role", message.get("role"), message) if message else DAMAGED] += 1
    name = first_text(meta, "name")
    # The root also loses messages to compaction, so their absence is no sign of a rewind.
    return conversation.reading(skipped=dict(skipped), title=Title(name) if name not in ("", "New Agent") else None)


def _decoded_meta(value: bytes) -> dict[str, Any]:
    if value and not value.startswith(b"{"):
        value = bytes.fromhex(value.decode())
    return as_object(parse_json(value))


def _add_prompt(conversation: Conversation, text: str, time: float | None) -> None:
    if not conversation.directory and text.startswith("<user_info>") and (stated := _WORKSPACE.search(text)):
        conversation.visit(stated[1].strip())
    if "<user_query>" in text or not text.startswith("<user_info>"):
        conversation.prompt(messages.typed(text), time)


def _add_parts(conversation: Conversation, message: dict[str, Any], time: float | None) -> Iterator[str]:
    """Yields the reasons for which parts were skipped."""
    content = message.get("content")
    for part in as_list(content) or [content]:
        kind, key = first_text(part, "type"), first_text(part, "toolCallId")
        if kind == "tool-call":
            conversation.call(
                key, messages.request(part.get("toolName"), part.get("args"), conversation.directory), time
            )
        elif call := conversation.calls.get(key) if key else None:
            conversation.result(key, _result(call.request.tool, part))
        elif kind in ("", "text") and message["role"] == "assistant":
            conversation.reply(messages.spoken(joined_text(part)), time)
        elif kind not in ("", "reasoning", "redacted-reasoning", "tool-result"):
            yield unknown("part type", kind, part)


def _result(tool: Tool, part: dict[str, Any]) -> Result:
    """The outcome is only told in prose, and what a reading tool returns may begin with any words."""
    output = joined_text(part.get("result"))
    if tool is Tool.SHELL and (code := _EXIT_CODE.match(output)):
        fenced = _COMMAND_OUTPUT.search(output)
        return calls.shell_result(code[1], fenced[1] if fenced else output[code.end() :].strip())
    if tool is not Tool.READ and _REJECTED.match(output):
        return Result(Outcome.REJECTED)
    has_failed = part.get("isError") is True or output.startswith(("Error", "Failed"))
    return Result(Outcome.FAILED if has_failed else Outcome.APPLIED, output)


def _message_ids(root: bytes) -> Iterator[str]:
    """The root is a protobuf message, and its repeated field 1 holds the ids."""
    position = 0
    while position < len(root):
        tag, position = _varint(root, position)
        number, wire_type = divmod(tag, 8)
        if wire_type in (0, 2):
            value, position = _varint(root, position)
            size = value if wire_type == 2 else 0
        else:
            size = 8 if wire_type == 1 else 4
        if (number, size) == (1, 32):
            yield root[position : position + size].hex()
        position += size


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = length = 0
    for length, byte in enumerate(data[position : position + 10], 1):
        value |= (byte & 0x7F) << 7 * (length - 1)
        if byte < 0x80:
            break
    return value, position + length
