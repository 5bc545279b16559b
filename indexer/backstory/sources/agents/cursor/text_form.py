"""The older transcripts are plain text. A part begins at a marker, and runs on unindented and unescaped to the next."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from msgspec import Struct

from backstory.sources.toolkit.values import parse_json

_CALL, _THOUGHT = "Tool call", "Thinking"
_MARKER = re.compile(r"(user|assistant):\s*$|\[(Thinking|Tool call|Tool result)\] ?(.*)")
_ARGUMENT = re.compile(r"^ {1,2}(\w+)(?:: ?|=)", re.MULTILINE)
_ARGUMENTS_BESIDE_CODE = {
    "Write": {"path", "file_path", "contents"},
    "StrReplace": {"path", "file_path", "old_string", "new_string", "replace_all"},
    "Shell": {"command", "description", "working_directory", "block_until_ms", "required_permissions"},
    "CreatePlan": {"name", "overview", "plan", "todos"},
    "ApplyPatch": {"input", "patch"},
}
"""A line of CSS or YAML looks like an argument, so for these tools no other name begins one."""
_JSON_ARGUMENTS = {"todos", "merge", "questions", "edits"}
_SENTENCE_END = re.compile(r"[.!?][\"')*`]*$")
_LIST_ITEM = re.compile(r"\s|[-*+|>] |\d+[.)] |\*\*")


class _Part(Struct):
    role: str
    kind: str
    heading: str
    """What follows the marker on its line."""
    lines: list[str]


def records(lines: Sequence[str]) -> Iterator[dict[str, Any]]:
    """As those of the newer form."""
    for part in _parts(lines):
        if part.kind == _CALL:
            name = part.heading.strip()
            call = {"type": "tool_use", "name": name, "input": _arguments(name, "\n".join(part.lines).rstrip("\n"))}
            yield {"role": "assistant", "message": [call]}
        elif part.kind == _THOUGHT:
            yield {"role": "assistant", "message": _reply_after_thought([part.heading, *part.lines])}
        elif not part.kind and (text := "\n".join(part.lines).strip()):
            yield {"role": part.role, "message": text}


def _parts(lines: Sequence[str]) -> Iterator[_Part]:
    part, is_in_query = _Part("", "", "", []), False
    for line, following in pairwise([*lines, ""]):
        marker = None if is_in_query else _MARKER.match(line)
        # In a file that is being written, `user:` is more likely a key.
        is_key = marker and marker[1] and part.kind == _CALL and (any(part.lines[-1:]) or following[:1].isspace())
        if marker and not is_key:
            yield part
            part = _Part(marker[1] or part.role, marker[2] or "", marker[3] or "", [])
            continue
        part.lines.append(line)
        if part.role == "user":
            is_in_query = (is_in_query or line == "<user_query>") and not line.endswith("</user_query>")
    yield part


def _arguments(tool: str, text: str) -> dict[str, Any] | str:
    names, starts = _ARGUMENTS_BESIDE_CODE.get(tool), dict[str, re.Match[str]]()
    for found in _ARGUMENT.finditer(text):
        # A command's description comes after the command, which may hold any line.
        if (names is None or found[1] in names) and (found[1] not in starts or found[1] == "description"):
            starts[found[1]] = found
    ordered = sorted(starts.values(), key=lambda found: found.start())
    ends = [*(found.start() - 1 for found in ordered[1:]), len(text)]
    values = {found[1]: text[found.end() : end] for found, end in zip(ordered, ends, strict=False)}
    return {name: parse_json(value) if name in _JSON_ARGUMENTS else value for name, value in values.items()} or text


def _reply_after_thought(lines: list[str]) -> str:
    """No marker ends a thought. Its paragraphs have a blank line between them, and a reply follows it without one.

    The last such seam is taken, so that a doubt costs the start of a reply, and does not make a reply of thinking.
    One after a list, a colon or trailing spaces is common within thoughts and replies too, so it counts only in the
    last paragraph, and if there is no other.
    """
    clear, likely, is_in_fence = 0, 0, False
    for number, (before, line) in enumerate(pairwise(lines), 1):
        is_in_fence ^= before.lstrip().startswith("```")
        if line.strip() and not before.strip():
            likely = 0
        if is_in_fence or not before.strip() or not line[:1].isupper():
            continue
        is_in_list = number > 1 and _LIST_ITEM.match(before)
        if _SENTENCE_END.search(before[-20:]) and not is_in_list:
            clear = number
        elif (is_in_list or _ends_clause(before)) and _ends_clause(line):
            likely = number
    return "\n".join(lines[clear or likely or len(lines) :])


def _ends_clause(line: str) -> bool:
    ending = line.rstrip()[-20:]
    return ending.endswith(":") or bool(_SENTENCE_END.search(ending))
