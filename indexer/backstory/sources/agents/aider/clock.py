"""The history times only the start of a session. When each prompt was typed is in the file of the input line."""

import re
from bisect import bisect_left
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from backstory.sources.toolkit.databases import state_of
from backstory.sources.toolkit.jsonl import read_whole
from backstory.text.plain import decode_file

_INPUT_FILE = ".aider.input.history"
_INPUT = re.compile(r"^# (\d[\d:. -]*\d)\r?\n\+(.*)", re.MULTILINE)
_LOOKAHEAD = 50
"""Answers to Aider's questions are inputs too. A match further on is more likely another session's."""


class Clock:
    def __init__(self, folder: Path, started: str) -> None:
        self.now = _local_time(started)
        path = str(folder / _INPUT_FILE)
        self._inputs = _inputs(path, state_of(path)) if self.now else []
        self._next = bisect_left(self._inputs, (self.now or 0, ""))

    def advance_to(self, typed: str) -> None:
        first_line = typed.partition("\n")[0].strip()
        for number, (time, line) in enumerate(self._inputs[self._next : self._next + _LOOKAHEAD], self._next):
            if line == first_line:
                self.now, self._next = time, number + 1
                return


@lru_cache(maxsize=1)
def _inputs(path: str, state: str) -> list[tuple[float, str]]:
    """Each one's time and first line. The file's `state` renews the cache."""
    with suppress(OSError):
        found = _INPUT.findall(decode_file(read_whole(path), "replace"))
        return sorted((time, line.strip()) for stamp, line in found if (time := _local_time(stamp)))
    return []


def _local_time(stamp: str) -> float | None:
    with suppress(ValueError, OverflowError, OSError):
        return round(datetime.fromisoformat(stamp).timestamp(), 3)
    return None
