"""How far each source has been read, and what was skipped in it."""

from collections import Counter
from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.library.library import Library
from backstory.library.storage.rows import LISTED, listed
from backstory.projects.scope import Scope
from backstory.sources.reader import Checkpoint, Source


class SourceState(Struct, frozen=True, omit_defaults=True):
    source: Source
    checkpoint: Checkpoint | None = None
    skipped: dict[str, int] = {}


_decode_state = msgspec.json.Decoder(SourceState).decode
_HAS_SKIPS = """instr(state, CAST('"skipped":{"' AS BLOB))"""
"""Spelled as in the index `ledger_with_skips`."""


class LedgerEntry(Struct, frozen=True):
    agent: str
    name: str
    session: str
    signature: str
    """Empty while the source is read only in part."""
    version: int
    saved: bool
    """False for a source of another project, of which only the directories are kept."""
    has_turns: bool
    problem: str
    state: SourceState


class Ledger:
    def __init__(self, library: Library) -> None:
        self._database, self._places = library.database, library.places

    def signatures(self, agent: str, version: int) -> dict[str, str]:
        """By source name. The signature is empty for a source that must be read again even if it is unchanged."""
        query = "SELECT name, CASE WHEN version = ? AND problem = '' THEN signature ELSE '' END FROM ledger"
        return dict(self._database.execute(f"{query} WHERE agent = ?", (version, agent)))

    def entry(self, agent: str, name: str) -> LedgerEntry | None:
        return next(iter(self._entries("agent = ? AND name = ?", agent, name)), None)

    def of_session(self, session_id: str) -> list[LedgerEntry]:
        return self._entries("session = ?", session_id)

    def unsaved(self, scope: Scope) -> list[LedgerEntry]:
        """Sources that were passed over as another project's, and that this scope has a claim to."""
        condition, parameters = self._places.membership(scope, "ledger.session", guests=True)
        return self._entries(f"NOT saved AND has_turns AND problem = '' AND {condition}", *parameters)

    def unreadable(self) -> list[LedgerEntry]:
        return self._entries("problem != ''")

    def skipped(self, scope: Scope) -> dict[str, Counter[str]]:
        """By agent and reason, in the scope's sources and in those too damaged to tell where they belong."""
        condition, parameters = self._places.membership(scope, "ledger.session")
        homeless = "NOT EXISTS (SELECT 1 FROM visits WHERE visits.session = ledger.session)"
        counts: dict[str, Counter[str]] = {}
        for entry in self._entries(f"{_HAS_SKIPS} AND ({condition} OR {homeless})", *parameters):
            counts.setdefault(entry.agent, Counter()).update(entry.state.skipped)
        return counts

    def session_count(self, agent: str) -> int:
        """How many conversations were found in the agent's archive, in all projects."""
        query = "SELECT count(DISTINCT session) FROM ledger WHERE agent = ? AND has_turns = 1"
        return int(self._database.value(query, agent))

    def record(self, entry: LedgerEntry) -> None:
        *columns, state = msgspec.structs.astuple(entry)
        with self._database.writing():
            self._database.execute(
                "INSERT OR REPLACE INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*columns, msgspec.json.encode(state)),
            )

    def start_over(self) -> None:
        """Have every saved source read again from its start."""
        with self._database.writing():
            for entry in self._entries("saved"):
                self.record(replace(entry, signature="", state=replace(entry.state, checkpoint=None)))

    def drop(self, agent: str, names: Iterable[str]) -> None:
        with self._database.writing():
            self._database.execute(f"DELETE FROM ledger WHERE agent = ? AND name IN {LISTED}", (agent, listed(names)))

    def _entries(self, condition: str, *parameters: object) -> list[LedgerEntry]:
        rows = self._database.execute(f"SELECT * FROM ledger WHERE {condition}", parameters)
        return [
            LedgerEntry(
                agent, name, session, signature, version, bool(saved), bool(has_turns), problem, _decode_state(state)
            )
            for agent, name, session, signature, version, saved, has_turns, problem, state in rows
        ]
