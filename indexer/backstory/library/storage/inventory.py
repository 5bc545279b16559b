"""A list, beside the library, of what it held when it was last at rest. It shows what a replacement has cost."""

from pathlib import Path

import msgspec
from msgspec import Struct

from backstory.library.storage.database import Database, Revision
from backstory.system import patiently, write_atomically

_FORGOTTEN_TURNS = ".forgotten"


class Inventory(Struct, frozen=True):
    turns: dict[str, int] = {}
    """How many, by session id."""
    marks: int = 0
    forgotten: frozenset[str] = frozenset()


def take_inventory(database: Database) -> Inventory:
    return Inventory(
        dict(database.execute("SELECT id, turn_count FROM sessions")),
        database.value("SELECT count(*) FROM decision_marks"),
        frozenset(id for (id,) in database.execute("SELECT id FROM forgotten_sessions")),
    )


def save_inventory(database: Database) -> None:
    """The revision has a line of its own, since every command reads it."""
    with database.reading():
        content = msgspec.json.Encoder().encode_lines([database.revision(), take_inventory(database)])
        # These can be many, and seldom change.
        forgotten_file = _file(database.file, _FORGOTTEN_TURNS)
        if database.value("SELECT count(*) FROM forgotten_turns") != _read(forgotten_file).count(b"\n"):
            rows = database.execute("SELECT * FROM forgotten_turns")
            write_atomically(forgotten_file, msgspec.json.Encoder().encode_lines(rows))
    write_atomically(_file(database.file), content)


def listed_revision(library: Path) -> Revision | None:
    try:
        with patiently(lambda: _file(library).open("rb")) as stream:
            return msgspec.json.decode(stream.readline(), type=Revision)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def listed_inventory(library: Path) -> Inventory:
    try:
        return msgspec.json.decode(_read(_file(library)).partition(b"\n")[2], type=Inventory)
    except msgspec.DecodeError:
        return Inventory()


def listed_forgotten_turns(library: Path) -> list[tuple[str, float, int]]:
    try:
        return msgspec.json.Decoder(tuple[str, float, int]).decode_lines(_read(_file(library, _FORGOTTEN_TURNS)))
    except msgspec.DecodeError:
        return []


def _read(file: Path) -> bytes:
    try:
        return patiently(file.read_bytes)
    except FileNotFoundError:
        return b""


def _file(library: Path, suffix: str = ".inventory") -> Path:
    return library.with_suffix(suffix)
