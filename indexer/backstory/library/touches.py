"""Which turns read or changed a file."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import translate
from functools import partial

import msgspec
from msgspec import Struct

from backstory.domain import MAY_HAVE_HAPPENED, Action, Hunk, Outcome, Turn
from backstory.library.fingerprints import sample_fingerprints
from backstory.library.library import Library
from backstory.library.storage.rows import LISTED, listed
from backstory.projects.checkouts import Place, Project, is_lost
from backstory.projects.scope import Scope
from backstory.system import path_key, relative_to

_decode_hunks = msgspec.json.Decoder(tuple[Hunk, ...]).decode
_MOMENT = "coalesce(time, (SELECT started FROM sessions WHERE key = session))"
_ACTIONS = {action.value: action for action in Action}
_OUTCOMES = {outcome.value: outcome for outcome in Outcome}


class ProjectFile(Struct, frozen=True):
    """A file by its path within a checkout, which is the same in every worktree."""

    project: Project
    path: str


class Touch(Struct, frozen=True):
    session_key: int
    turn_key: int
    turn_id: str
    number: int
    time: float
    action: Action
    outcome: Outcome
    moved_from: str | None
    """A path within the same project."""
    stamp: int
    """Grows when the turn changes."""

    @property
    def may_have_happened(self) -> bool:
        return self.outcome in MAY_HAVE_HAPPENED


class Likeness(Struct, frozen=True):
    """A buffer has `shared` of a file's fingerprints."""

    path: str
    shared: int
    count_all: Callable[[], int]


def save_touches(library: Library, turn_key: int, turn: Turn) -> None:
    def file(path: str) -> tuple[int, str]:
        directory, name = posixpath.split(path)
        return library.places.key_of(directory), name

    if turn.call is None:
        return
    for number, touch in enumerate(turn.call.touches):
        origin = file(touch.moved_from) if touch.moved_from else (None, None)
        kind = (touch.action.value, turn.call.outcome.value)
        library.database.execute(
            "INSERT INTO touches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (turn_key, number, *file(touch.path), *kind, *origin, msgspec.json.encode(touch.hunks)),
        )
        if touch.hunks and turn.call.outcome in MAY_HAVE_HAPPENED:
            rows = [(turn_key, number, hash) for hash in sample_fingerprints(touch.hunks)]
            library.database.executemany("INSERT INTO fingerprints VALUES (?, ?, ?)", rows)


def project_file(library: Library, scope: Scope, path: str) -> ProjectFile | None:
    """`path` is canonical and absolute. None for a file outside the scope."""
    directory, name = posixpath.split(path)
    found = library.places.find(scope, library.places.locate(directory))
    return ProjectFile(found[0], posixpath.join(found[1], name)) if found else None


def touches_of(library: Library, scope: Scope, file: ProjectFile) -> list[Touch]:
    """Oldest first, by any session of any project that is not excluded."""
    return _touches(library, scope, file, "1")


def touches_by(library: Library, scope: Scope, file: ProjectFile, session_key: int) -> list[Touch]:
    """As `touches_of`, for one session."""
    return _touches(library, scope, file, f"turn IN (SELECT key FROM turns WHERE session = {session_key:d})")


def moves_to(library: Library, scope: Scope, file: ProjectFile) -> list[Touch]:
    """As `touches_of`, for moves alone. `file` may be a folder."""
    return _touches(library, scope, file, "action = 'move'")


def likenesses(
    library: Library, scope: Scope, project: Project, hashes: Iterable[int], is_wanted: Callable[[str], bool]
) -> Iterator[Likeness]:
    """The project's files in which changes left lines with these fingerprints, once for each checkout."""
    rows = library.database.execute(
        f"""SELECT (SELECT session FROM turns WHERE key = turn), place, name, count(DISTINCT hash)
        FROM fingerprints JOIN touches USING (turn, number) WHERE hash IN {LISTED} GROUP BY place, name""",
        (listed(hashes),),
    )
    count = (
        "SELECT count(DISTINCT hash) FROM touches JOIN fingerprints USING (turn, number) WHERE name = ? AND place = ?"
    )
    folders = _Folders(library, scope, project)
    for session, place, name, shared in rows.fetchall():
        if (path := folders.path(session, place, name)) and is_wanted(path):
            yield Likeness(path, shared, partial(library.database.value, count, name, place))


def files_named(library: Library, scope: Scope, name: str) -> list[ProjectFile]:
    """The scope's touched files that have this base name."""
    places = library.database.execute("SELECT DISTINCT place FROM touches WHERE name = ?", (name,)).fetchall()
    found = filter(None, (library.places.find(scope, library.places[place]) for (place,) in places))
    return list(dict.fromkeys(ProjectFile(project, posixpath.join(inside, name)) for project, inside in found))


def changes_with(
    library: Library, scope: Scope, session_key: int, word: str
) -> Iterator[tuple[ProjectFile, float, tuple[Hunk, ...]]]:
    """The session's changes that hold the word, which JSON must spell as it is, in order and with their times."""
    rows = library.database.execute(
        f"""SELECT place, name, {_MOMENT} AS moment, hunks FROM turns JOIN touches ON turn = key
        WHERE session = ? AND instr(hunks, ?) AND outcome IN (?, ?) AND NOT inherited ORDER BY moment, position""",
        (session_key, word.encode(), *MAY_HAVE_HAPPENED),
    )
    for place, name, time, hunks in rows.fetchall():
        if found := library.places.find(scope, library.places[place]):
            yield ProjectFile(found[0], posixpath.join(found[1], name)), time, _decode_hunks(hunks)


def holding(library: Library, touches: Sequence[Touch], words: Iterable[str]) -> list[Touch]:
    """Those whose changes hold one of the words, as for `changes_with`."""
    query = f"""SELECT turn, number FROM touches WHERE turn IN {LISTED}
        AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(hunks, CAST(value AS BLOB)))"""
    found = set(library.database.execute(query, (listed(touch.turn_key for touch in touches), listed(words))))
    return [touch for touch in touches if (touch.turn_key, touch.number) in found]


def files_below(library: Library, scope: Scope, folder: ProjectFile) -> list[ProjectFile]:
    """The touched files in a folder, at any depth."""
    names: dict[int, list[str]] = {}
    for place, name in library.database.execute("SELECT DISTINCT place, name FROM touches").fetchall():
        names.setdefault(place, []).append(name)
    files = set()
    for place in names:
        project, inside = library.places.find(scope, library.places[place]) or (None, "")
        if project is folder.project and (not folder.path or relative_to(inside, folder.path) is not None):
            files |= {ProjectFile(folder.project, posixpath.join(inside, name)) for name in names[place]}
    return sorted(files, key=lambda file: file.path)


def sessions_touching(library: Library, pattern: str) -> set[int]:
    """The keys of sessions that touched a file which the pattern of a `file:` filter matches."""
    matches = path_matcher(pattern)
    # SQLite folds only ASCII letters, so it can only narrow the search.
    longest = max(re.findall(r"[A-Za-z0-9_]+", _without_line(pattern)), key=len, default="")
    query = """SELECT DISTINCT path || '/' || name, session FROM touches JOIN places ON places.key = place
        JOIN turns ON turns.key = turn WHERE instr(lower(path || '/' || name), lower(?)) AND NOT inherited"""
    return {
        key for path, key in library.database.execute(query, (longest if pattern.isascii() else "",)) if matches(path)
    }


def path_matcher(pattern: str) -> Callable[[str], bool]:
    """A pattern is some whole names of a path, and may hold `*`. A file's extensions may be left out."""
    glob = _folded(_without_line(pattern)).replace("\\", "/").removeprefix("./").strip("/").replace("[", "[[]")
    wanted = re.compile(f"{translate(f'*/{glob}/*')}|{translate(f'*/{glob}.*/')}")
    return lambda path: bool(wanted.match(f"/{_folded(path)}/"))


def _without_line(pattern: str) -> str:
    return re.sub(r"(?::\d+){1,2}$", "", pattern)


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def hunks_of(library: Library, touch: Touch) -> tuple[Hunk, ...]:
    return hunks_of_each(library, [touch])[0]


def hunks_of_each(library: Library, touches: Sequence[Touch]) -> list[tuple[Hunk, ...]]:
    query = """SELECT hunks FROM json_each(?) AS asked LEFT JOIN touches
        ON (turn, number) = (json_extract(value, '$[0]'), json_extract(value, '$[1]')) ORDER BY asked.key"""
    rows = library.database.execute(query, (listed((touch.turn_key, touch.number) for touch in touches),))
    return [_decode_hunks(hunks or b"[]") for (hunks,) in rows]


def _touches(library: Library, scope: Scope, file: ProjectFile, condition: str) -> list[Touch]:
    folders, (folder, name) = _Folders(library, scope, file.project), posixpath.split(file.path)
    namesakes = library.database.execute("SELECT DISTINCT place FROM touches WHERE name = ?", (name,)).fetchall()
    if not (places := [place for (place,) in namesakes if folders.may_be(place, folder)]):
        return []
    rows = library.database.execute(
        f"""SELECT session, place, name, turn, turns.id, number, {_MOMENT} AS moment,
            action, outcome, origin_place, origin_name, stamp
        FROM touches JOIN turns ON turns.key = turn
        WHERE name = ? AND place IN {LISTED} AND {condition} AND NOT inherited
        ORDER BY moment, position, number, turn""",
        (name, listed(places)),
    ).fetchall()
    wanted = {key for key in {row[:3] for row in rows} if path_key(folders.path(*key) or "") == path_key(file.path)}
    allowed = _allowed_sessions(library, scope, {session for session, _, _ in wanted})
    touches = []
    for session, place, name, turn, id, number, time, action, outcome, origin_place, origin_name, stamp in rows:
        if session in allowed and (session, place, name) in wanted:
            origin = folders.path(session, origin_place, origin_name) if origin_place else None
            touches.append(Touch(session, turn, id, number, time, _ACTIONS[action], _OUTCOMES[outcome], origin, stamp))
    return touches


def _allowed_sessions(library: Library, scope: Scope, keys: set[int]) -> set[int]:
    if not keys:
        return keys
    allowed, parameters = library.places.membership(scope, guests=True)
    query = f"SELECT key FROM sessions WHERE key IN {LISTED} AND {allowed}"
    return {key for (key,) in library.database.execute(query, (listed(keys), *parameters))}


class _Folders:
    """Places as paths within one project."""

    def __init__(self, library: Library, scope: Scope, project: Project) -> None:
        self._library, self._scope, self._project = library, scope, project
        self._inside: dict[int, str | None] = {}

    def may_be(self, place: int, folder: str) -> bool:
        """For some session."""
        inside = self._relative(place)
        return is_lost(self._library.places[place]) if inside is None else path_key(inside) == path_key(folder)

    def path(self, session: int, place: int, name: str) -> str | None:
        inside = self._relative(place)
        if inside is None and is_lost(self._library.places[place]):
            inside = self._in_lost_checkout(self._library.places[place].path, session)
        return f"{inside}/{name}" if inside else None if inside is None else name

    def _relative(self, place: int) -> str | None:
        if place not in self._inside:
            self._inside[place] = self._project.relative(self._scope.after_moves(self._library.places[place]))
        return self._inside[place]

    def _in_lost_checkout(self, directory: str, session: int) -> str | None:
        """Git no longer knows where it began. Unless that was inferred, take the outermost directory worked in."""
        session_id = self._library.database.value("SELECT id FROM sessions WHERE key = ?", session)
        found = []
        for place, branch, _ in self._library.places.of_session(session_id):
            root = Place(place.checkout or place.path, place.repository, place.checkout)
            inside = relative_to(directory, root.path)
            if inside is not None and self._project.relative(self._scope.after_moves(root), branch) == "":
                found.append(inside)
        return max(found, key=len, default=None)
