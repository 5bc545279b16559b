"""Write the turns of one thread of a session. Call these methods within a write transaction."""

import zlib
from collections.abc import Sequence
from enum import IntEnum

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import RETIRED, SHELL_PROMPT, Kind, Outcome, Role, Turn
from backstory.library.library import Library
from backstory.library.storage.rows import EARLIER_WORDING, LISTED, TURN_COLUMNS, detail_of, listed, turn_from
from backstory.library.touches import save_touches
from backstory.sources.reader import Reading
from backstory.sources.skips import DAMAGED


class Backing(IntEnum):
    """Only a turn that its source holds can be had again, so no other is ever retired for being missing from it."""

    IN_SOURCE = 0
    LOST_BY_SOURCE = 1
    IMPORTED = 2
    UNCONFIRMED = 3
    """A better reader has begun on its source, and has not come to it so far."""


class _Saved(Struct):
    key: int
    digest: int
    rewound: bool
    backing: int
    role: str
    subagent: str


def digest(turn: Turn) -> int:
    content = (turn.kind, turn.text, turn.time, turn.call, turn.choices)
    return zlib.crc32(msgspec.msgpack.encode(content), turn.imported)


class ThreadWriter:
    def __init__(self, library: Library, session: int, subagent: str, stamp: int) -> None:
        self._library, self._database = library, library.database
        self._session, self._subagent, self._stamp = session, subagent, stamp

    def write(self, turns: Sequence[Turn], reading: Reading, is_correction: bool) -> None:
        """`is_correction` says that the source has lost nothing since an earlier version of its reader saved it."""
        if is_correction:
            self._database.execute(
                "UPDATE turns SET backing = ? WHERE session = ? AND subagent = ? AND backing = ?",
                (Backing.UNCONFIRMED.value, self._session, self._subagent, Backing.IN_SOURCE.value),
            )
        saved = self._saved(turns, is_correction)
        last = self._database.value(
            "SELECT max(position) FROM turns WHERE session = ? AND subagent = ?", self._session, self._subagent
        )
        earlier = self.order() if last and reading.from_start else {}
        position = last or 0
        for turn in turns:
            if turn.id in saved:
                self._update(turn, saved[turn.id])
            else:
                position += 1
                self.insert(turn, position)
        self._note_backing([id for id, each in saved.items() if each.backing], Backing.IN_SOURCE)
        if not reading.more:
            self._retire_unconfirmed()
        if not earlier:
            return
        missing = {} if reading.more else self._backings([id for id in earlier if id not in saved])
        newly_missing = [id for id, backing in missing.items() if backing == Backing.IN_SOURCE]
        if missing and reading.removal_is_rewind and DAMAGED not in reading.skipped and not is_correction:
            once_in_source = {id for id, backing in missing.items() if backing != Backing.IMPORTED}
            self._withdraw(once_in_source, has_new_turns=len(turns) > len(saved))
        self._note_backing(newly_missing, Backing.LOST_BY_SOURCE)
        self.reorder(_merged_order(list(earlier), [turn.id for turn in turns]))

    def order(self) -> dict[str, int]:
        query = "SELECT id, position FROM turns WHERE session = ? AND subagent = ? ORDER BY position"
        return dict(self._database.execute(query, (self._session, self._subagent)))

    def insert(self, turn: Turn, position: int, backing: Backing = Backing.IN_SOURCE) -> None:
        place = (self._session, turn.id, turn.subagent, turn.is_retired, position)
        cursor = self._database.execute(
            "INSERT INTO turns"
            " (session, id, subagent, inherited, position, backing, role,"
            " kind, time, rewound, stamp, digest, text, detail) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*place, backing.value, turn.role.value, *self._content(turn)),
        )
        save_touches(self._library, cursor.lastrowid or 0, turn)

    def rewrite(self, key: int, turn: Turn) -> None:
        self._database.execute(
            "UPDATE turns SET (kind, time, rewound, stamp, digest, text, detail) = (?, ?, ?, ?, ?, ?, ?) WHERE key = ?",
            (*self._content(turn), key),
        )
        self._database.execute("DELETE FROM touches WHERE turn = ?", (key,))
        save_touches(self._library, key, turn)

    def reorder(self, order: list[str]) -> bool:
        """Returns whether any turn moved."""
        current, places = self.order(), enumerate(order, 1)
        moves = [(position, self._session, id) for position, id in places if current.get(id, position) != position]
        self._database.executemany("UPDATE turns SET position = ? WHERE session = ? AND id = ?", moves)
        return bool(moves)

    def _saved(self, turns: Sequence[Turn], is_correction: bool) -> dict[str, _Saved]:
        """By id. A turn that is now read as another speaker's, or in another thread, makes way for its new form."""
        rows = self._database.execute(
            f"SELECT id, key, digest, rewound, backing, role, subagent FROM turns WHERE session = ? AND id IN {LISTED}",
            (self._session, listed(turn.id for turn in turns)),
        )
        saved = {id: _Saved(*columns) for id, *columns in rows}
        displaced = {
            turn.id: turn
            for turn in turns
            if (old := saved.get(turn.id))
            and (old.role, old.subagent) != (turn.role, turn.subagent)
            and (is_correction or old.subagent in (RETIRED, turn.subagent))
        }
        for id, turn in displaced.items():
            self._retire_wording(self._turn(saved[id].key), turn)
        self._drop(list(displaced))
        return {id: each for id, each in saved.items() if id not in displaced}

    def _update(self, turn: Turn, saved: _Saved) -> None:
        is_changed = (digest(turn), turn.rewound) != (saved.digest, saved.rewound)
        if is_changed and saved.backing == Backing.UNCONFIRMED:
            self._retire_wording(self._turn(saved.key), turn)
            self.rewrite(saved.key, turn)
        elif is_changed and not self._knows_better(turn, saved):
            self.rewrite(saved.key, turn)

    def _retire_wording(self, before: Turn, now: Turn) -> None:
        """Someone may have cited the words that a correction takes out. A command's output is not spared for that."""
        if not (before.call or before.text in now.text or now.text.startswith(SHELL_PROMPT)):
            id = f"{before.id}{EARLIER_WORDING}{self._stamp}"
            self.insert(replace(before, id=id, subagent=RETIRED), 0, Backing.LOST_BY_SOURCE)

    def _turn(self, key: int) -> Turn:
        return turn_from(self._database.execute(f"SELECT {TURN_COLUMNS} FROM turns WHERE key = ?", (key,)).fetchone())

    def _retire_unconfirmed(self) -> None:
        retired = self._database.execute(
            "UPDATE turns SET subagent = ?, inherited = 1, backing = ?, stamp = ?"
            f" WHERE session = ? AND subagent = ? AND backing = {Backing.UNCONFIRMED.value} RETURNING key",
            (RETIRED, Backing.LOST_BY_SOURCE.value, self._stamp, self._session, self._subagent),
        ).fetchall()
        if retired:
            self._database.executemany("DELETE FROM touches WHERE turn = ?", retired)
            self._outdate_passages()

    def _backings(self, ids: list[str]) -> dict[str, int]:
        query = f"SELECT id, backing FROM turns WHERE session = ? AND id IN {LISTED}"
        return dict(self._database.execute(query, (self._session, listed(ids))))

    def _note_backing(self, ids: list[str], backing: Backing) -> None:
        if ids:
            update = f"UPDATE turns SET backing = ? WHERE session = ? AND id IN {LISTED}"
            self._database.execute(update, (backing.value, self._session, listed(ids)))

    def _knows_better(self, turn: Turn, saved: _Saved) -> bool:
        """A truncated source may hold a call without its result, or the start of a streamed reply."""
        before = self._turn(saved.key)
        if before.call and turn.call:
            return turn.call.outcome is Outcome.UNKNOWN and before.call.outcome is not Outcome.UNKNOWN
        return turn.role is Role.ASSISTANT and before.text != turn.text and before.text.startswith(turn.text)

    def _content(self, turn: Turn) -> tuple[object, ...]:
        return turn.kind.value, turn.time, turn.rewound, self._stamp, digest(turn), turn.text, detail_of(turn)

    def _drop(self, ids: list[str]) -> None:
        if not ids:
            return
        self._database.execute(f"DELETE FROM turns WHERE session = ? AND id IN {LISTED}", (self._session, listed(ids)))
        self._outdate_passages()

    def _outdate_passages(self) -> None:
        self._database.execute("UPDATE sessions SET reset_stamp = ? WHERE key = ?", (self._stamp, self._session))

    def _withdraw(self, missing: set[str], *, has_new_turns: bool) -> None:
        """Turns that went with their prompt, or gave way to others, were rewound. A mere loss changes nothing."""
        rows = self._database.execute(
            "SELECT id, role, kind, EXISTS (SELECT 1 FROM touches WHERE turn = key) FROM turns"
            " WHERE session = ? AND subagent = ? AND NOT rewound ORDER BY position",
            (self._session, self._subagent),
        )
        rewound, renamed, prompt_is_missing = [], [], False
        for id, role, kind, touches_files in rows.fetchall():
            if (role, kind) == (Role.USER, Kind.MESSAGE):
                prompt_is_missing = id in missing
            if id not in missing:
                continue
            if not prompt_is_missing and has_new_turns and kind == Kind.TOOL and not touches_files:
                renamed.append(id)  # Two stores of one chat word a search or a fetch differently.
            elif prompt_is_missing or has_new_turns:
                rewound.append(id)
        self._drop(renamed)
        self._database.execute(
            f"UPDATE turns SET rewound = 1, stamp = ? WHERE session = ? AND id IN {LISTED}",
            (self._stamp, self._session, listed(rewound)),
        )


def _merged_order(earlier: list[str], read: list[str]) -> list[str]:
    """The order as read, with each turn that is no longer in the source behind the one that it followed."""
    present = set(read)
    followers: dict[str | None, list[str]] = {None: []}
    anchor = None
    for id in earlier:
        if id in present:
            anchor = id
        else:
            followers.setdefault(anchor, []).append(id)
    return followers[None] + [each for id in read for each in (id, *followers.get(id, ()))]
