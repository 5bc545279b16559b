"""The directories that sessions worked in, and through them which sessions a scope covers."""

import posixpath
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from msgspec import Struct

from backstory.domain import MAY_HAVE_HAPPENED, Action, Turn
from backstory.library.changes import Cached, Changes, Derived, Input
from backstory.library.storage.database import Database
from backstory.library.storage.rows import LISTED, listed
from backstory.projects.checkouts import Place, Project, is_lost, locate
from backstory.projects.scope import Scope
from backstory.system import canonical_path, relative_to

_VERDICTS = Derived("what a scope covers", 1, Input.PLACES)


class Visit(Struct, frozen=True):
    directory: str
    branch: str = ""
    worked_in: bool = True
    """False where the session only edited a file. See `with_projects_below` for an exception."""


LocatedVisit = tuple[Place, str, bool]
"""A place with its branch, and whether the session worked in it."""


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
        database.on_rollback = self._forget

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

    def find(self, scope: Scope, place: Place) -> tuple[Project, str] | None:
        """As `Scope.find`, also in a checkout that is gone and was inferred to be a project's."""
        if found := scope.find(place):
            return found
        query = "SELECT DISTINCT ?1, repository, checkout FROM places WHERE inferred AND instr(?1, checkout) = 1"
        rows = self._database.execute(f"{query} ORDER BY length(checkout) DESC", (place.path,)).fetchall()
        return next(filter(None, (scope.find(Place(*row)) for row in rows)), None)

    def with_new(self, session_id: str, visits: Iterable[Visit]) -> list[LocatedVisit]:
        """The session's visits as they will be when these are recorded."""
        new = [(self.locate(visit.directory), visit.branch, visit.worked_in) for visit in visits]
        return with_projects_below(self.of_session(session_id) + new)

    def record(self, session_id: str, visits: Iterable[Visit]) -> bool:
        """Returns whether any visit was new."""
        return self._insert_visits(session_id, self.with_new(session_id, visits))

    def infer(self, visits: Iterable[tuple[str, Place, str]]) -> None:
        """Record that each session worked in a place, on a branch, where only clues tell the place's repository."""
        new = [(id, place, branch) for id, place, branch in visits if (place, branch, True) not in self.of_session(id)]
        if new:
            with self._database.writing():
                for id, place, branch in new:
                    if self.of_session(id):  # It may have been forgotten meanwhile.
                        self._key_of_place(place, inferred=True)
                        self._insert_visits(id, [(place, branch, True)])

    def record_as_they_were(self, session_id: str, visits: Sequence[LocatedVisit]) -> bool:
        """For another library's visits, of which this machine's disk knows nothing. Returns whether any was new."""
        self.look_again()
        return self._insert_visits(session_id, with_projects_below(visits))

    def of_session(self, session_id: str) -> list[LocatedVisit]:
        rows = self._database.execute("SELECT place, branch, worked_in FROM visits WHERE session = ?", (session_id,))
        return [(self[key], branch, bool(worked_in)) for key, branch, worked_in in rows.fetchall()]

    def all_visits(self) -> list[LocatedVisit]:
        """Of all sessions, saved or not, and each once. Those whose repository had to be inferred are left out."""
        rows = self._database.execute(
            "SELECT DISTINCT place, branch, worked_in FROM visits"
            " WHERE session NOT IN (SELECT session FROM visits WHERE place IN (SELECT key FROM places WHERE inferred))"
        ).fetchall()
        return [(self[key], branch, bool(worked_in)) for key, branch, worked_in in rows]

    def working_directories(self) -> list[Place]:
        return [self[key] for (key,) in self._database.execute("SELECT DISTINCT place FROM visits WHERE worked_in")]

    def confined_to(self, places: Iterable[Place]) -> dict[str, list[tuple[Place, str]]]:
        """By id, the sessions that were seen to work in these places and in no others, with each place and branch."""
        rows = self._database.execute(
            f"""WITH seen AS (
                SELECT session, place, branch FROM visits JOIN places ON key = place WHERE worked_in AND NOT inferred
            ) SELECT * FROM seen WHERE session NOT IN (SELECT session FROM seen WHERE place NOT IN {LISTED})""",
            (listed(map(self._key_of_place, places)),),
        )
        found: dict[str, list[tuple[Place, str]]] = {}
        for session_id, key, branch in rows.fetchall():
            found.setdefault(session_id, []).append((self[key], branch))
        return found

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

    def _key_of_place(self, place: Place, *, inferred: bool = False) -> int:
        columns = (place.path, place.repository, place.checkout)
        found = self._database.value("SELECT key FROM places WHERE (path, repository, checkout) = (?, ?, ?)", *columns)
        insert = "INSERT INTO places VALUES (NULL, ?, ?, ?, ?)"
        return found or self._database.execute(insert, (*columns, inferred)).lastrowid or 0

    def _insert_visits(self, session_id: str, visits: Iterable[LocatedVisit]) -> bool:
        rows = [(session_id, self._key_of_place(place), branch, worked_in) for place, branch, worked_in in visits]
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
        query = "SELECT DISTINCT checkout, repository, checkout FROM places WHERE checkout != '' AND NOT inferred"
        yield from (Place(*row) for row in self._database.execute(f"{query} ORDER BY key DESC").fetchall())

    def _forget(self) -> None:
        for cache in (self._by_key, self._located, self._verdicts):
            cache.clear()

    def _load(self) -> None:
        rows = self._database.execute("SELECT * FROM places WHERE key > ?", (max(self._by_key, default=0),))
        self._by_key |= {key: Place(*columns) for key, *columns, _ in rows}


def with_projects_below(visits: Sequence[LocatedVisit]) -> list[LocatedVisit]:
    """A session that began above a project, and edited its files, worked in it too."""
    working = {place for place, _, worked_in in visits if worked_in}

    def is_below(edited: Place) -> bool:
        above = (place for place in working if relative_to(edited.path, place.path))
        if edited.repository:
            return any(place.repository != edited.repository for place in above)
        return any(not place.repository and not is_lost(place) for place in above)

    return list(dict.fromkeys((place, branch, worked_in or is_below(place)) for place, branch, worked_in in visits))


def visits_of(directories: Iterable[tuple[str, str]], turns: Iterable[Turn]) -> list[Visit]:
    calls = (turn.call for turn in turns if turn.call and turn.call.outcome in MAY_HAVE_HAPPENED)
    edited = {posixpath.dirname(t.path) for call in calls for t in call.touches if t.action is not Action.READ}
    return [Visit(*visit) for visit in directories] + [Visit(path, worked_in=False) for path in sorted(edited)]
