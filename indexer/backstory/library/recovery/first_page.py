"""Make a damaged SQLite file open at all. The layout is that of SQLite's documented file format."""

import re
import sqlite3
import struct
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path

_PAGE, _HEADER = 4096, 100
_SCHEMA_LEAF = re.compile(rb"\r.*?(?:table|index)[a-z_]+[\x00-\xff]{1,4}CREATE (?:TABLE|INDEX) ", re.DOTALL)


def mend_first_page(damaged: Path, fresh: Path) -> None:
    """It holds the header, and leads to the pages of the schema. Those can be told by their content."""
    if _has_schema(damaged):
        return
    mend_header(damaged, fresh)
    if _has_schema(damaged):
        return
    with damaged.open("r+b") as stream:
        pages = enumerate(iter(lambda: stream.read(_PAGE), b""), 1)
        leaves = sorted((_first_row(page), number) for number, page in pages if _SCHEMA_LEAF.match(page))
        if leaves:
            stream.seek(_HEADER)
            stream.write(_interior_page(leaves)[_HEADER:])


def _has_schema(damaged: Path) -> bool:
    with suppress(sqlite3.Error), closing(connect_to_damaged(damaged)) as source:
        return bool(source.execute("SELECT count(*) FROM sqlite_schema").fetchone()[0])
    return False


def mend_header(damaged: Path, fresh: Path) -> None:
    with fresh.open("rb") as stream:
        header = bytearray(stream.read(_HEADER))
    header[28:40] = bytes(12)  # The page count and the free list, which SQLite can do without.
    with damaged.open("r+b") as stream:
        stream.write(header)


def _first_row(leaf: bytes) -> int:
    """Its row id follows its size, of one or two bytes."""
    cell = leaf[int.from_bytes(leaf[8:10]) :]
    return cell[1 + (cell[0] >> 7)] if len(cell) > 2 else 0


def _interior_page(leaves: list[tuple[int, int]]) -> bytes:
    """SQLite's first page over these leaves, each given by its first row id and its number."""
    cells = [number.to_bytes(4) + bytes([next_row - 1]) for (_, number), (next_row, _) in pairwise(leaves)]
    start = _PAGE - 5 * len(cells)
    head = struct.pack(f">BHHHBI{len(cells)}H", 5, 0, len(cells), start, 0, leaves[-1][1], *range(start, _PAGE, 5))
    return (bytes(_HEADER) + head).ljust(start, b"\0") + b"".join(cells)


def connect_to_damaged(damaged: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(damaged)
    connection.text_factory = lambda content: content.decode(errors="replace")
    with suppress(sqlite3.Error):
        connection.execute("PRAGMA writable_schema = ON")  # It makes SQLite open a truncated file.
    return connection
