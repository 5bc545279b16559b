"""Small operations on plain text that every stage shares."""

import codecs
import re

BYTE_ORDER_MARK = "\ufeff"

_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))")
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode_file(content: bytes, errors: str = "strict") -> str:
    """UTF-8, unless a byte order mark says otherwise: Windows PowerShell and Notepad also write UTF-16."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if is_utf16 else "utf-8-sig", errors)


def split_lines(text: str) -> list[str]:
    """Lines as editors count them. `str.splitlines` also breaks at form feeds and U+2028."""
    return _LINE_BREAK.split(text) if "\r" in text else text.split("\n")


def printable(text: str) -> str:
    """The text with `\\n` for line breaks, and without what would steer a terminal or reorder a line."""
    if not _INVISIBLE.search(text):
        return text
    return _INVISIBLE.sub("", _ESCAPE_SEQUENCE.sub("", "\n".join(split_lines(text))))


def one_line(text: str, limit: int | None = None) -> str:
    """The text on one printable line, cut at a word if it is longer than `limit`."""
    line = " ".join(printable(text if limit is None else text[: limit * 20]).split())
    return line if limit is None else shorten(line, limit)


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    boundary = max(head.rfind(" "), head.rfind("\n"))
    return (head[:boundary] if boundary > limit * 0.6 else head).rstrip(" \n,;:") + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
