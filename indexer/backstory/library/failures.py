"""How the library can fail."""

import sqlite3
from pathlib import Path

from backstory.errors import BackstoryError

LibraryError = sqlite3.Error


class NewerFormatError(BackstoryError):
    def __init__(self, file: Path, found: int, readable: int) -> None:
        super().__init__(
            f"{file} was written by a newer Backstory (format {found}; this one reads up to {readable}). "
            "It was left untouched. Upgrade Backstory to use it."
        )
        self.found, self.readable = found, readable


class ReplacedError(BackstoryError):
    pass


def is_damage(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", None) or 0
    is_garbled = isinstance(error, sqlite3.OperationalError) and "decode to UTF-8" in str(error)
    return is_garbled or code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
