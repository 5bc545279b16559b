"""A list, beside the library, of what it held when it was last at rest. It shows what a replacement has cost."""

from pathlib import Path

import msgspec
from msgspec import Struct

from backstory.library.database import Database, Revision
from backstory.system import write_atomically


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
    write_atomically(_file(database.file), content)


def listed_revision(library: Path) -> Revision | None:
    try:
        with _file(library).open("rb") as stream:
            return msgspec.json.decode(stream.readline(), type=Revision)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def listed_inventory(library: Path) -> Inventory:
    try:
        return msgspec.json.decode(_file(library).read_bytes().partition(b"\n")[2], type=Inventory)
    except (FileNotFoundError, msgspec.DecodeError):
        return Inventory()


def _file(library: Path) -> Path:
    return library.with_suffix(".inventory")
