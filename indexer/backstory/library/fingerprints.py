"""Recognise a line whatever its formatting, and a file by its lines."""

import heapq
import re
import zlib
from collections.abc import Iterable

from backstory.domain import Hunk

_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_LONE_PARAMETER = re.compile(rb"\((\w+)\)=>")
_LINES_PER_CHANGE = 4
_SHORTEST_TELLING_LINE = 12


def line_keys(text: str) -> list[bytes]:
    """Each line without what formatters change within a line. The text breaks at `\\n` alone."""
    dense = text.encode(errors="replace").translate(_ONE_QUOTE, b" \t\r\f\v").replace(b'\\"', b'"')
    dense = dense.replace("\ufeff".encode(), b"").replace(b";//", b"//")
    if b")=>" in dense:
        dense = _LONE_PARAMETER.sub(rb"\1=>", dense)
    return [line.strip(b",;") for line in dense.split(b"\n")]


def fingerprints(keys: Iterable[bytes]) -> set[int]:
    return {zlib.crc32(key) for key in keys if len(key) >= _SHORTEST_TELLING_LINE}


def sample_fingerprints(hunks: Iterable[Hunk]) -> set[int]:
    """Of the longest lines that a change left in its file. Stored, so a change here needs a migration."""
    keys = {key for hunk in hunks for mark, key in zip(hunk.marks, line_keys(hunk.text), strict=False) if mark != "-"}
    return fingerprints(heapq.nlargest(_LINES_PER_CHANGE, sorted(keys), key=len))
