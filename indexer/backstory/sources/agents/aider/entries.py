"""Tell who wrote each line of a session.

A prompt's lines begin with `#### ` and a note of Aider's with `> `, but a reply is Markdown that may do the same.
Only Aider's end in two spaces as a rule, and a reply has a blank line before and after it.
"""

import re
from enum import Enum, auto

from msgspec import Struct

NOT_SENT = ("/", "!", "<blank>")
"""The beginnings of what Aider answers by itself."""

_BREAK = "  "
_USAGE = "> Tokens: "
_AFTER_REPLY = re.compile(rf"{_USAGE}|> (\^C|Retrying in |litellm\.|Traceback |Unexpected error)")
_NOTE_END = re.compile(r"\S  $")


class Speaker(Enum):
    USER = auto()
    MODEL = auto()
    AIDER = auto()


class Entry(Struct, frozen=True):
    speaker: Speaker
    text: str


def entries_in(session: str) -> list[Entry]:
    reports_usage = f"\n{_USAGE}" in session  # Old versions do not.
    lines, position = ["", *session.split("\n")], 1
    entries: list[Entry] = []
    while position < len(lines):
        line, last = lines[position], entries[-1] if entries else Entry(Speaker.MODEL, "")
        follows_directly = bool(lines[position - 1].strip())
        awaits_reply = reports_usage and last.speaker is Speaker.USER and not last.text.startswith(NOT_SENT)
        if not line.strip():
            end = position + 1
        elif _is_prompt(line) and (not awaits_reply or line.startswith("#### /")):
            end = next((n for n in range(position, len(lines)) if not _is_prompt(lines[n])), len(lines))
            entries.append(Entry(Speaker.USER, "\n".join(each[5:-2] for each in lines[position:end])))
        elif line.startswith(">") and (follows_directly or last.speaker is Speaker.MODEL):
            end = _note_end(lines, position)
            entries.append(Entry(Speaker.AIDER, "\n".join(lines[position:end])[1:].strip()))
        elif follows_directly and last.speaker is Speaker.AIDER:
            end = _note_end(lines, position)
            entries[-1] = Entry(Speaker.AIDER, "\n".join([last.text, *lines[position:end]]).strip())
        else:
            was_interrupted = last.text.startswith("^C")
            end = _reply_end(lines, position, is_reported=reports_usage and not was_interrupted)
            entries.append(Entry(Speaker.MODEL, "\n".join(lines[position:end]).strip()))
        position = end
    return entries


def _is_prompt(line: str) -> bool:
    return line.startswith("#### ") and line.endswith(_BREAK)


def _is_note(line: str) -> bool:
    """That on tokens may go on in a second line."""
    return line.startswith(_USAGE) or (line.startswith("> ") and line.endswith(_BREAK))


def _note_end(lines: list[str], start: int) -> int:
    """Only the first line of a note is marked, and only its last ends in the spaces."""
    return next((n + 1 for n in range(start, len(lines)) if _NOTE_END.search(lines[n][-3:])), len(lines))


def _reply_end(lines: list[str], start: int, *, is_reported: bool) -> int:
    """A reply that `is_reported` is followed by a note on its tokens, or on an error that ends the exchange."""
    for number in (number for number in range(start + 1, len(lines)) if not lines[number - 1]):
        if _is_note(lines[number]) and (not is_reported or _notes_end_reply(lines, number)):
            return number
        if _is_prompt(lines[number]) and not is_reported:
            return number
    return len(lines)


def _notes_end_reply(lines: list[str], start: int) -> bool:
    for number in range(start, len(lines)):
        if _AFTER_REPLY.match(lines[number]):
            return True
        if lines[number] and not _is_note(lines[number]):
            return False
    return True
