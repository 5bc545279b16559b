"""For work on a session that goes on from where it stopped, as the session grows."""

from collections.abc import Collection
from typing import TypeVar

import msgspec

from backstory.library.library import Library
from backstory.library.storage.rows import LISTED, listed

Derived = TypeVar("Derived")


def last_derived(
    library: Library, keys: Collection[int], name: str, version: int, shape: type[Derived]
) -> dict[int, tuple[int, Derived]]:
    """By session key, what `Library.derived` last stored, with the stamp that the session had then."""
    query = f"SELECT session, stamp, body FROM derived WHERE name = ? AND version = ? AND session IN {LISTED}"
    decode = msgspec.json.Decoder(shape).decode
    rows = library.database.execute(query, (name, version, listed(keys)))
    return {key: (stamp, decode(body)) for key, stamp, body in rows}


def derived_stamps(library: Library, name: str, version: int) -> dict[int, int]:
    """By session key, the stamp that the session had when `Library.derived` last stored something."""
    query = "SELECT session, stamp FROM derived WHERE name = ? AND version = ?"
    return dict(library.database.execute(query, (name, version)))
