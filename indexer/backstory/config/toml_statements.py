"""Read TOML one statement at a time, so that a syntax error costs its own statement and no other."""

import tomllib
from typing import Any

from msgspec import Struct

_LONGEST_STATEMENT = 300


class Unreadable(Struct, frozen=True):
    number: int
    """Of the line, from 1."""
    line: str
    heading: str
    """The last line before it that opens a table, if there is one."""
    reason: str


def readable_part(text: str) -> tuple[dict[str, Any], list[Unreadable]]:
    if not _fault(text):
        return tomllib.loads(text), []
    lines, kept, heading, first = text.split("\n"), "", "", 0
    unreadable: list[Unreadable] = []
    while first < len(lines):
        ends = range(first + 1, min(first + _LONGEST_STATEMENT, len(lines)) + 1)
        end = next((end for end in ends if not _fault(_joined(lines[first:end]))), first + 1)
        statement = _joined(lines[first:end])
        if _fault(kept + statement):
            reason = _fault(kept + _joined(lines[first:])).partition(" (at ")[0]
            unreadable.append(Unreadable(first + 1, statement, heading, reason))
        else:
            kept += statement
        heading, first = statement if statement.lstrip().startswith("[") else heading, end
    return tomllib.loads(kept), unreadable


def _joined(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _fault(text: str) -> str:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        return str(error)
    return ""
