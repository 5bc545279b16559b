"""A read view of one commit of the keyword index."""

from bisect import bisect_left
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from backstory.library.following import SessionState
from backstory.library.library import Library
from backstory.search.index.passages import PASSAGE
from backstory.search.index.postings import DamagedIndexError, Postings, Segment, Store, postings_in
from backstory.search.index.segments import KEYWORD_INDEX, Contents, contents_of

_MOST_BYTES_REMEMBERED, _BYTES_OF_AN_ENTRY = 4 << 20, 500


class Snapshot:
    """Passages are numbered across segments. Deleted ones keep their numbers, and are false in `alive`."""

    def __init__(self, parts: list[tuple[Segment, Contents]]) -> None:
        self.parts = parts
        tables = [contents.table for _, contents in parts] or [np.zeros(0, PASSAGE)]
        self.starts: list[int] = [0, *np.cumsum([len(table) for table in tables]).tolist()]
        self._tables = tables
        self._postings: dict[str, Postings] = {}
        self._bytes_remembered = 0
        self.alive = np.ones(self.starts[-1], np.bool_)
        for start, (segment, _) in zip(self.starts, parts, strict=False):
            self.alive[np.array(segment.deleted, np.int64) + start] = False

    def __len__(self) -> int:
        return len(self.alive)

    @cached_property
    def turn(self) -> NDArray[np.int64]:
        return self._column("turn")

    @cached_property
    def session(self) -> NDArray[np.intp]:
        return self._column("session").astype(np.intp)

    @cached_property
    def field(self) -> NDArray[np.uint8]:
        return self._column("field")

    @cached_property
    def time(self) -> NDArray[np.uint32]:
        return self._column("time")

    @cached_property
    def length(self) -> NDArray[np.float32]:
        return self._column("length").astype(np.float32)

    @cached_property
    def rewound(self) -> NDArray[np.bool_]:
        return self._column("rewound")

    @cached_property
    def text_hash(self) -> NDArray[np.uint64]:
        return self._column("text_hash")

    @cached_property
    def runs(self) -> NDArray[np.intp]:
        """Where each stretch of one session's passages starts. They are about as few as the sessions."""
        return np.flatnonzero(np.diff(self.session, prepend=-1))

    def of_sessions(self, keys: ArrayLike) -> NDArray[np.bool_]:
        return np.repeat(np.isin(self.session[self.runs], keys), np.diff(self.runs, append=len(self)))

    @cached_property
    def session_slots(self) -> int:
        """The size of an array that is indexed by session key."""
        return int(self.session.max(initial=0)) + 1

    @cached_property
    def words(self) -> list[str]:
        """Sorted."""
        return sorted({word for _, contents in self.parts for word in contents.words.split()})

    def session_states(self) -> dict[int, SessionState]:
        return {key: state for _, contents in self.parts for key, state in contents.sessions.items()}

    def span(self, passage: int) -> tuple[int, int]:
        part = bisect_left(self.starts, passage + 1) - 1
        row = self._tables[part][passage - self.starts[part]]
        return int(row["start"]), int(row["end"])

    def postings(self, term: str) -> Postings:
        """Deleted passages are included."""
        if term not in self._postings:
            if self._bytes_remembered > _MOST_BYTES_REMEMBERED:
                self._postings, self._bytes_remembered = {}, 0
            found = self._postings[term] = postings_in([segment for segment, _ in self.parts], self.starts, term)
            self._bytes_remembered += _BYTES_OF_AN_ENTRY + sum(array.nbytes for array in found)
        return self._postings[term]

    def _column(self, name: str) -> NDArray[Any]:
        return np.concatenate([table[name] for table in self._tables])


class KeywordIndex:
    """Follows an index's commits, whichever process makes them."""

    def __init__(self, folder: Path, library: Library) -> None:
        self.store = Store(folder)
        self._library = library
        self.is_usable = False
        """False if the index is missing, damaged or outdated. It then reads as empty, until a writer builds it."""
        self._version: tuple[int, int] | None = None
        self._snapshot = Snapshot([])

    def snapshot(self) -> Snapshot:
        version = self.store.version()
        if version != self._version:
            parts = self._open() if version else None
            self._version, self.is_usable, self._snapshot = version, parts is not None, Snapshot(parts or [])
        return self._snapshot

    def reopen(self) -> Snapshot:
        """Check every file again."""
        self._version, self.is_usable, self._snapshot = None, False, Snapshot([])
        return self.snapshot()

    def _open(self) -> list[tuple[Segment, Contents]] | None:
        known = dict(self._snapshot.parts)
        try:
            parts = [(segment, known.get(segment) or contents_of(segment)) for segment in self.store.open(known)]
        except (DamagedIndexError, msgspec.DecodeError):
            return None
        return parts if all(self._is_of_this_library(contents) for _, contents in parts) else None

    def _is_of_this_library(self, contents: Contents) -> bool:
        return contents.recipe == KEYWORD_INDEX.recipe and self._library.changes.descends_from(contents.revision)
