"""Merge a reading into the library. Call these functions within a write transaction."""

import zlib
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from backstory.library import forks
from backstory.library.database import Database
from backstory.library.library import Library
from backstory.library.rows import LISTED, TURN_COLUMNS, detail_of, listed, turn_from
from backstory.library.titles import TITLE_CHARACTERS, derive_title
from backstory.library.touches import save_touches
from backstory.model import Kind, Outcome, Role, Title, Turn
from backstory.sources.reader import DAMAGED, Reading
from backstory.system import canonical_path
from backstory.text import one_line


class _Saved(Struct):
    key: int
    digest: int
    rewound: bool


def save(library: Library, agent: str, reading: Reading, modified: float, *, drop_missing: bool = False) -> None:
    """`reading` is clean already. `modified` stands in for the time where no turn has one.

    Saved turns that a reading of the whole source no longer holds stay, unless `drop_missing` is set.
    """
    database = library.database
    key = database.value("SELECT key FROM sessions WHERE id = ?", reading.session)
    if key is None:
        key = database.execute("INSERT INTO sessions (id, agent) VALUES (?, ?)", (reading.session, agent)).lastrowid
    stamp = database.next_stamp()
    threads: dict[str, dict[str, Turn]] = {}
    for turn in reading.turns:
        threads.setdefault(turn.subagent, {})[turn.id] = turn
    _rewind(database, key, reading, stamp)
    for subagent, turns in threads.items():
        _ThreadWriter(library, key, subagent, stamp).write(list(turns.values()), reading, drop_missing)
    _save_facts(database, key, reading)
    for changed in {key} | forks.settle_ownership(database, key, stamp):
        summarise(database, changed, stamp, modified)


def summarise(database: Database, key: int, stamp: int, modified: float = 0) -> None:
    """Bring a session's row in line with its turns."""
    count, first, last = database.execute(
        "SELECT count(*), min(time), max(time) FROM turns WHERE session = ? AND NOT inherited", (key,)
    ).fetchone()
    title = database.value("SELECT given_title FROM sessions WHERE key = ?", key) or _derived_title(database, key)
    database.execute(
        """UPDATE sessions SET
            turn_count = :count,
            started = coalesce(:first, nullif(started, 0), :modified),
            updated = coalesce(:last, max(updated, :modified)),
            time_guessed = :first IS NULL,
            reset_stamp = CASE WHEN title = :title THEN reset_stamp ELSE :stamp END,
            title = :title,
            stamp = :stamp
        WHERE key = :key""",
        {
            "count": count,
            "first": first,
            "last": last,
            "modified": modified,
            "title": title,
            "stamp": stamp,
            "key": key,
        },
    )


def digest(turn: Turn) -> int:
    return zlib.crc32(msgspec.msgpack.encode((turn.kind, turn.text, turn.time, turn.call, turn.choices)))


class _ThreadWriter:
    def __init__(self, library: Library, session: int, subagent: str, stamp: int) -> None:
        self._library, self._database = library, library.database
        self._session, self._subagent, self._stamp = session, subagent, stamp

    def write(self, turns: Sequence[Turn], reading: Reading, drop_missing: bool) -> None:
        rows = self._database.execute(
            f"SELECT id, key, digest, rewound FROM turns WHERE session = ? AND id IN {LISTED}",
            (self._session, listed(turn.id for turn in turns)),
        )
        saved = {id: _Saved(key, digest, bool(rewound)) for id, key, digest, rewound in rows}
        last = self._database.value(
            "SELECT max(position) FROM turns WHERE session = ? AND subagent = ?", self._session, self._subagent
        )
        earlier = self._order() if last and reading.from_start else {}
        position = last or 0
        for turn in turns:
            if turn.id in saved:
                self._update(turn, saved[turn.id])
            else:
                position += 1
                self._insert(turn, position)
        if not earlier:
            return
        missing = [] if reading.more else [id for id in earlier if id not in saved]
        if missing and drop_missing:
            self._drop(missing)
        elif missing and reading.removal_is_rewind and DAMAGED not in reading.skipped:
            self._withdraw(set(missing), has_new_turns=len(turns) > len(saved))
        self._reorder(_merged_order(list(earlier), [turn.id for turn in turns]))

    def _order(self) -> dict[str, int]:
        query = "SELECT id, position FROM turns WHERE session = ? AND subagent = ? ORDER BY position"
        return dict(self._database.execute(query, (self._session, self._subagent)))

    def _insert(self, turn: Turn, position: int) -> None:
        cursor = self._database.execute(
            "INSERT INTO turns"
            " (session, id, subagent, position, role, kind, time, rewound, stamp, digest, text, detail)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (self._session, turn.id, turn.subagent, position, turn.role.value, *self._content(turn)),
        )
        save_touches(self._library, cursor.lastrowid or 0, turn)

    def _update(self, turn: Turn, saved: _Saved) -> None:
        if (digest(turn), turn.rewound) == (saved.digest, saved.rewound) or self._knows_better(turn, saved):
            return
        self._database.execute(
            "UPDATE turns SET (kind, time, rewound, stamp, digest, text, detail) = (?, ?, ?, ?, ?, ?, ?) WHERE key = ?",
            (*self._content(turn), saved.key),
        )
        self._database.execute("DELETE FROM touches WHERE turn = ?", (saved.key,))
        save_touches(self._library, saved.key, turn)

    def _knows_better(self, turn: Turn, saved: _Saved) -> bool:
        """A truncated source may hold a call without its result, or the start of a streamed reply."""
        row = self._database.execute(f"SELECT {TURN_COLUMNS} FROM turns WHERE key = ?", (saved.key,)).fetchone()
        before = turn_from(row)
        if before.call and turn.call:
            return turn.call.outcome is Outcome.UNKNOWN and before.call.outcome is not Outcome.UNKNOWN
        return turn.role is Role.ASSISTANT and before.text != turn.text and before.text.startswith(turn.text)

    def _content(self, turn: Turn) -> tuple[object, ...]:
        return turn.kind.value, turn.time, turn.rewound, self._stamp, digest(turn), turn.text, detail_of(turn)

    def _drop(self, ids: list[str]) -> None:
        self._database.execute(f"DELETE FROM turns WHERE session = ? AND id IN {LISTED}", (self._session, listed(ids)))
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
        if renamed:
            self._drop(renamed)
        self._database.execute(
            f"UPDATE turns SET rewound = 1, stamp = ? WHERE session = ? AND id IN {LISTED}",
            (self._stamp, self._session, listed(rewound)),
        )

    def _reorder(self, order: list[str]) -> None:
        current, moves = self._order(), enumerate(order, 1)
        self._database.executemany(
            "UPDATE turns SET position = ? WHERE session = ? AND id = ?",
            [(position, self._session, id) for position, id in moves if current.get(id, position) != position],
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


def _rewind(database: Database, key: int, reading: Reading, stamp: int) -> None:
    for first in reading.rewound_since:
        database.execute(
            "UPDATE turns SET rewound = 1, stamp = :stamp WHERE session = :key AND subagent = '' AND NOT rewound"
            " AND position >= (SELECT position FROM turns WHERE session = :key AND id = :first)",
            {"stamp": stamp, "key": key, "first": first},
        )


def _save_facts(database: Database, key: int, reading: Reading) -> None:
    text, by_user = database.execute(
        "SELECT given_title, titled_by_user FROM sessions WHERE key = ?", (key,)
    ).fetchone()
    if reading.title and reading.title.replaces(Title(text, by_user) if text else None):
        text, by_user = one_line(reading.title.text, 2 * TITLE_CHARACTERS), reading.title.by_user
    is_main_thread = any(not turn.subagent for turn in reading.turns)
    database.execute(
        """UPDATE sessions SET
            given_title = :title,
            titled_by_user = :by_user,
            branch = coalesce(nullif(:branch, ''), branch),
            directory = CASE WHEN :directory != '' AND (directory = '' OR :first) THEN :directory ELSE directory END,
            automated = automated OR :automated,
            forked_from = coalesce(:forked_from, forked_from)
        WHERE key = :key""",
        {
            "title": text,
            "by_user": by_user,
            "branch": one_line(reading.branch, 200),
            "directory": canonical_path(reading.visits[0][0]) if reading.visits else "",
            "first": reading.from_start and is_main_thread,
            "automated": reading.automated,
            "forked_from": reading.forked_from,
            "key": key,
        },
    )


def _derived_title(database: Database, key: int) -> str:
    def first(role: str, count: int) -> list[Turn]:
        rows = database.execute(
            f"SELECT {TURN_COLUMNS} FROM turns WHERE session = ? AND subagent = '' AND role = '{role}'"
            " AND kind IN ('message', 'plan') AND NOT inherited AND NOT rewound ORDER BY position LIMIT ?",
            (key, count),
        )
        return [turn_from(row) for row in rows]

    return derive_title(first("user", 5), first("assistant", 3))
