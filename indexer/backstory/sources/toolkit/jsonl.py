"""Stream the records of a JSON Lines file as it really is: torn, padded, glued together, or still being written."""

import errno
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar

import msgspec

from backstory.sources.reader import Checkpoint
from backstory.sources.skips import DAMAGED, TOO_LARGE
from backstory.sources.toolkit.values import LENIENT_JSON, as_object, clean_json, parse_json
from backstory.system import open_foreign

MAX_LINE_BYTES = 64 << 20
MAX_DOCUMENT_BYTES = 512 << 20
_BYTES_PER_READING = 32 << 20
_FINGERPRINT_BYTES = 1024
_PADDING = "\ufeff\0 \t\r\n"
_SALVAGE_ATTEMPTS = 64
_OBJECT = msgspec.json.Decoder(dict[str, Any])

Record = TypeVar("Record")


class Records(Generic[Record]):
    """Iterates over a file's records, from a checkpoint if that still fits the file.

    A reader that can resume calls `settle` before each record that depends on no earlier one. The next reading
    starts at the last such record, so calls that await their results need no saved state.
    """

    def __init__(self, file: BinaryIO, decode: Callable[[bytes], Record], checkpoint: Checkpoint | None = None) -> None:
        if checkpoint and not _fits(file, checkpoint):
            checkpoint = None
            file.seek(0)
        self.from_start = checkpoint is None
        self.memory = checkpoint.memory if checkpoint else ""
        self.more = False
        self._file, self._decode = file, decode
        self._start = self._settled = self._end = checkpoint.offset if checkpoint else 0
        self.line_start = self._start
        self.line = b""
        self._first_on_line = True
        self._settled_skips = Counter(checkpoint.skipped if checkpoint else {})
        self._recent_skips: Counter[str] = Counter()
        self._line_skips: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Record]:
        while not self.more and (line := self._file.readline(MAX_LINE_BYTES)):
            if self._line_skips:
                self._recent_skips += self._line_skips
                self._line_skips.clear()
            self.line, self.line_start, self._end = line, self._end, self._end + len(line)
            self._first_on_line = True
            if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                self._end += self._skip_rest_of_line()
                continue
            try:
                records = [self._decode(line)]
            except (ValueError, RecursionError):
                records = self._salvage(line)
            for record in records:
                yield record
                self._first_on_line = False

    def skip(self, reason: str) -> None:
        self._line_skips[reason] += 1

    def settle(self, memory: str = "") -> None:
        if not self._first_on_line:
            return
        self._settled, self.memory = self.line_start, memory
        if self._recent_skips:
            self._settled_skips += self._recent_skips
            self._recent_skips.clear()
        self.more = self._settled - self._start >= _BYTES_PER_READING

    @property
    def skipped(self) -> dict[str, int]:
        return dict(self._settled_skips + self._recent_skips + self._line_skips)

    def checkpoint(self, memory: str = "") -> Checkpoint:
        fingerprint = _fingerprint(self._file, self._settled, self._end)
        return Checkpoint(self._settled, fingerprint, dict(self._settled_skips), memory or self.memory, self._end)

    def _skip_rest_of_line(self) -> int:
        self.skip(TOO_LARGE)
        length = 0
        while rest := self._file.readline(1 << 20):
            length += len(rest)
            if rest.endswith(b"\n"):
                break
        return length

    def _salvage(self, line: bytes) -> list[Record]:
        values, whole = _values_in(line.decode(errors="replace").strip(_PADDING))
        records = []
        for value in values:
            try:
                records.append(self._decode(clean_json(value)))
            except (ValueError, RecursionError):
                whole = False
        still_being_written = not line.endswith(b"\n")
        if not whole and not still_being_written:
            self.skip(DAMAGED)
        return records


def decode_object(line: bytes) -> dict[str, Any]:
    """The `decode` for records that have no fixed shape."""
    return _OBJECT.decode(line)


def read_object(path: str | Path) -> dict[str, Any]:
    """A file that is one JSON object. Empty if it is damaged."""
    return as_object(read_document(path))


def read_document(path: str | Path) -> Any:
    """A file that is one JSON value. None if it is damaged."""
    return parse_json(read_whole(path))


def read_whole(path: str | Path) -> bytes:
    if os.path.getsize(path) > MAX_DOCUMENT_BYTES:
        raise OSError(errno.EFBIG, f"it is larger than {MAX_DOCUMENT_BYTES >> 20} MB")
    with open_foreign(path) as file:
        return file.read()


def _values_in(text: str) -> tuple[list[object], bool]:
    """The JSON values on a line, and whether they account for all of it."""
    values: list[object] = []
    position = 0
    while position < len(text):
        try:
            value, position = LENIENT_JSON.raw_decode(text, position)
        except (ValueError, RecursionError):
            return [*values, *islice(_records_after_damage(text, position), 1)], False
        values.append(value)
        while position < len(text) and text[position] in _PADDING:
            position += 1
    return values, True


def _records_after_damage(text: str, position: int) -> Iterator[object]:
    """After a crash in mid-record, the next record is appended to the torn one."""
    for _ in range(_SALVAGE_ATTEMPTS):
        position = text.find('{"', position + 1)
        if position < 0:
            return
        try:
            value, end = LENIENT_JSON.raw_decode(text, position)
        except (ValueError, RecursionError):
            continue
        is_nested = text[max(position - 2, 0) : position] in ('":', ": ", ":[", "},")
        if end == len(text) and (not is_nested or len(value) > 4):
            yield value


def _fits(file: BinaryIO, checkpoint: Checkpoint) -> bool:
    return checkpoint.offset > 0 and _fingerprint(file, checkpoint.offset, checkpoint.end) == checkpoint.fingerprint


def _fingerprint(file: BinaryIO, offset: int, end: int) -> int:
    """Leaves the file at `offset`."""
    fingerprint = 0
    for stop in (min(end, _FINGERPRINT_BYTES), end, offset):
        start = file.seek(max(stop - _FINGERPRINT_BYTES, 0))
        fingerprint = zlib.crc32(file.read(stop - start), fingerprint)
    return fingerprint
