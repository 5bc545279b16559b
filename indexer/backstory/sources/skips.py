"""Why a record was not read. Only a record that may have held conversation is worth a warning."""

import re

DAMAGED = "damaged"
TOO_LARGE = "too large"
NOT_UNDERSTOOD = "not understood"

_BOOKKEEPING = "bookkeeping"
_TYPE_NAME = re.compile(r"[\w.$-]{1,60}")
_SPEECH_FIELD = re.compile(r"text|content|message|prompt|answer|question|feedback|plan|value|input|command", re.I)
_SEVERAL_WORDS = re.compile(r"\S\s+\S|[^\0-\x7f]{2}")


def unknown(what: str, name: object, record: object) -> str:
    """The reason for skipping a record of a kind that the reader has not heard of."""
    if not isinstance(name, str) or not _TYPE_NAME.fullmatch(name):
        return NOT_UNDERSTOOD
    return f"unknown {what} {name!r}" if _holds_speech(record) else f"{_BOOKKEEPING} {name!r}"


def is_bookkeeping(reason: str) -> bool:
    return reason.startswith(_BOOKKEEPING)


def _holds_speech(record: object) -> bool:
    """Whether it has a speaker, or words in a field of a name under which agents keep what was said or done."""
    pending: list[tuple[str, object]] = [("", record)]
    while pending:
        match pending.pop():
            case _, dict(fields):
                pending += fields.items()
            case name, list(items):
                pending += ((name, item) for item in items)
            case "role", "user" | "assistant":
                return True
            case name, str(text) if _SPEECH_FIELD.search(name) and _SEVERAL_WORDS.search(text):
                return True
    return False
