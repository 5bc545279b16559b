"""The directories that sessions worked in, and through them which sessions a scope covers."""

import posixpath
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from msgspec import Struct

from backstory.domain import Action, Outcome, Turn
from backstory.library.changes import Cached, Changes, Derived, Input
from backstory.library.storage.database import Database
from backstory.library.storage.rows import LISTED, listed
from backstory.projects.checkouts import Place, locate
from backstory.projects.scope import Scope
from backstory.system import canonical_path

_VERDICTS = Derived("what a scope covers", 1, Input.PLACES)


class Visit(Struct, frozen=True):
    directory: str
    branch: str = ""
    worked_in: bool = True
    """False where the session only edited a file, from a working directory elsewhere."""


class _Verdicts(Struct):
    """What a scope says of each place, worked out once."""

    covered: set[int] = set()
    excluded: set[int] = set()
    branches: set[tuple[int, str]] = set()


class Places:
    def __init__(self, database: Database, changes: Changes) -> None:
        self._database, self._changes = database, changes
        self._by_key: dict[int, Place] = {}
        self._located: dict[str, Place] = {}
        self._verdicts: WeakKeyDictionary[Scope, tuple[_Verdicts, Cached[_Verdicts]]] = WeakKeyDictionary()

    def __getitem__(self, key: int) -> Place:
        if key not in self._by_key:
            self._load()
        return self._by_key[key]

    def look_again(self) -> None:
        """Forget what was found on disk, since worktrees come and go."""
        self._located.clear()

    def locate(self, directory: str) -> Place:
        if directory not in self._located:
            self._located[directory] = locate(canonical_path(directory), self._checkouts())
        return self._located[directory]

    def key_of(self, directory: str) -> int:
        """Call it within a write transaction."""
        return self._key_of_place(self.locate(directory))

    def record(self, session_id: str, visits: Iterable[Visit]) -> bool:
        """Returns whether any visit was new."""
        rows = [(session_id, self.key_of(visit.directory), visit.branch, visit.worked_in) for visit in visits]
        return self._insert_visits(rows)

    def record_as_they_were(self, session_id: str, visits: Iterable[tuple[Place, str, bool]]) -> bool:
        """For another library's visits, of which this machine's disk knows nothing. Returns whether any was new."""
        rows = [(session_id, self._key_of_place(place), branch, worked_in) for place, branch, worked_in in visits]
        self.look_again()
        return self._insert_visits(rows)

    def of_session(self, session_id: str) -> list[tuple[Place, str, bool]]:
        """Each place with its branch, and whether the session worked in it."""
        rows = self._database.execute("SELECT place, branch, worked_in FROM visits WHERE session = ?", (session_id,))
        return [(self[key], branch, bool(worked_in)) for key, branch, worked_in in rows.fetchall()]

    def all_visits(self) -> list[tuple[Place, str, bool]]:
        """As `of_session`, of all sessions, saved or not, and each once."""
        rows = self._database.execute("SELECT DISTINCT place, branch, worked_in FROM visits").fetchall()
        return [(self[key], branch, bool(worked_in)) for key, branch, worked_in in rows]

    def working_directories(self) -> list[Place]:
        return [self[key] for (key,) in self._database.execute("SELECT DISTINCT place FROM visits WHERE worked_in")]

    def membership(self, scope: Scope, session: str = "sessions.id", *, guests: bool = False) -> tuple[str, list[str]]:
        """An SQL condition on a session id column, with its parameters. Guests only edited the scope's files."""
        verdicts = self._judge(scope)
        visited = f"EXISTS (SELECT 1 FROM visits WHERE visits.session = {session} AND +place IN {LISTED}"
        conditions, parameters = ["1"], []
        if not scope.is_everything:
            conditions.append(f"{visited})" if guests else f"{visited} AND worked_in)")
            parameters.append(listed(verdicts.covered))
        if verdicts.excluded:
            conditions.append(f"NOT {visited} AND worked_in)")
            parameters.append(listed(verdicts.excluded))
        return " AND ".join(conditions), parameters

    def excluded(self, scope: Scope) -> set[int]:
        return self._judge(scope).excluded if scope.exclusions else set()

    def _key_of_place(self, place: Place) -> int:
        columns = (place.path, place.repository, place.checkout)
        found = self._database.value("SELECT key FROM places WHERE (path, repository, checkout) = (?, ?, ?)", *columns)
        return found or self._database.execute("INSERT INTO places VALUES (NULL, ?, ?, ?)", columns).lastrowid or 0

    def _insert_visits(self, rows: list[tuple[str, int, str, bool]]) -> bool:
        is_new = self._database.executemany("INSERT OR IGNORE INTO visits VALUES (?, ?, ?, ?)", rows).rowcount > 0
        if is_new:
            self._changes.record(Input.PLACES)
        return is_new

    def _judge(self, scope: Scope) -> _Verdicts:
        if scope not in self._verdicts:
            self._verdicts[scope] = _Verdicts(), Cached(self._changes, _VERDICTS)
        verdicts, cached = self._verdicts[scope]
        return cached.get(lambda: self._judge_new_visits(scope, verdicts))

    def _judge_new_visits(self, scope: Scope, verdicts: _Verdicts) -> _Verdicts:
        for pair in self._database.execute("SELECT DISTINCT place, branch FROM visits").fetchall():
            if pair not in verdicts.branches:
                verdicts.branches.add(pair)
                key, branch = pair
                if scope.covers(self[key], branch):
                    verdicts.covered.add(key)
                if scope.excludes(self[key]):
                    verdicts.excluded.add(key)
        return verdicts

    def _checkouts(self) -> Iterable[Place]:
        query = "SELECT DISTINCT checkout, repository, checkout FROM places WHERE checkout != '' ORDER BY key DESC"
        yield from (Place(*row) for row in self._database.execute(query).fetchall())

    def _load(self) -> None:
        rows = self._database.execute("SELECT * FROM places WHERE key > ?", (max(self._by_key, default=0),))
        self._by_key |= {key: Place(*columns) for key, *columns in rows}


def visits_of(directories: Iterable[tuple[str, str]], turns: Iterable[Turn]) -> list[Visit]:
    calls = (turn.call for turn in turns if turn.call and turn.call.outcome in (Outcome.APPLIED, Outcome.UNKNOWN))
    edited = {posixpath.dirname(t.path) for call in calls for t in call.touches if t.action is not Action.READ}
    return [Visit(*visit) for visit in directories] + [Visit(path, worked_in=False) for path in sorted(edited)]
