"""Which turns read or changed a file."""

import posixpath
from collections.abc import Iterable
from functools import cache

import msgspec
from msgspec import Struct

from backstory.library.fingerprints import sample_fingerprints
from backstory.library.library import Library
from backstory.library.rows import LISTED, listed
from backstory.model import Action, Hunk, Outcome, Turn
from backstory.projects import Project, Scope
from backstory.system import path_key, relative_to

_decode_hunks = msgspec.json.Decoder(tuple[Hunk, ...]).decode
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
        return self.outcome in (Outcome.APPLIED, Outcome.UNKNOWN)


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
        if touch.hunks and turn.call.outcome in (Outcome.APPLIED, Outcome.UNKNOWN):
            rows = [(turn_key, number, hash) for hash in sample_fingerprints(touch.hunks)]
            library.database.executemany("INSERT INTO fingerprints VALUES (?, ?, ?)", rows)


def project_file(library: Library, scope: Scope, path: str) -> ProjectFile | None:
    """`path` is canonical and absolute. None for a file outside the scope."""
    directory, name = posixpath.split(path)
    found = scope.find(library.places.locate(directory))
    return ProjectFile(found[0], posixpath.join(found[1], name)) if found else None


def touches_of(library: Library, scope: Scope, file: ProjectFile) -> list[Touch]:
    """Oldest first, by any session of any project that is not excluded."""
    return _touches(library, scope, file, "1")


def moves_to(library: Library, scope: Scope, file: ProjectFile) -> list[Touch]:
    """As `touches_of`, for moves alone. `file` may be a folder."""
    return _touches(library, scope, file, "action = 'move'")


def files_with_lines(library: Library, scope: Scope, project: Project, hashes: Iterable[int]) -> set[ProjectFile]:
    """The project's files in which a change left a line with one of these fingerprints."""
    rows = library.database.execute(
        f"""SELECT place, name, max(turn) FROM fingerprints JOIN touches USING (turn, number)
        WHERE hash IN {LISTED} GROUP BY place, name""",
        (listed(hashes),),
    )
    files = set()
    for place, name, turn in rows.fetchall():
        session = library.database.value("SELECT session FROM turns WHERE key = ?", turn)
        if (folder := _folder_in(library, scope, project, place, session)) is not None:
            files.add(ProjectFile(project, posixpath.join(folder, name)))
    return files


def fingerprints_of(library: Library, touches: Iterable[Touch]) -> set[int]:
    query = "SELECT hash FROM fingerprints WHERE turn = ? AND number = ?"
    return {hash for touch in touches for (hash,) in library.database.execute(query, (touch.turn_key, touch.number))}


def files_named(library: Library, scope: Scope, name: str) -> list[ProjectFile]:
    """The scope's touched files that have this base name."""
    places = library.database.execute("SELECT DISTINCT place FROM touches WHERE name = ?", (name,)).fetchall()
    found = filter(None, (scope.find(library.places[place]) for (place,) in places))
    return list(dict.fromkeys(ProjectFile(project, posixpath.join(inside, name)) for project, inside in found))


def sessions_touching(library: Library, pattern: str) -> set[int]:
    """The keys of sessions that touched a file or folder whose path ends with the pattern, which may hold `*`."""
    glob = pattern.replace("\\", "/").removeprefix("./").strip("/").lower().replace("[", "[[]")
    query = """SELECT DISTINCT session FROM touches JOIN places ON places.key = place JOIN turns ON turns.key = turn
        WHERE lower(path || '/' || name || '/') GLOB ? AND NOT inherited"""
    return {key for (key,) in library.database.execute(query, (f"*/{glob}/*",))}


def hunks_of(library: Library, touch: Touch) -> tuple[Hunk, ...]:
    query = "SELECT hunks FROM touches WHERE turn = ? AND number = ?"
    return _decode_hunks(library.database.value(query, touch.turn_key, touch.number) or b"[]")


def _touches(library: Library, scope: Scope, file: ProjectFile, condition: str) -> list[Touch]:
    allowed, parameters = library.places.membership(scope, guests=True)
    rows = library.database.execute(
        f"""SELECT place, name, origin_place, origin_name, action, outcome, turns.stamp,
            session, turn, turns.id, number, coalesce(time, started) AS moment
        FROM touches JOIN turns ON turns.key = turn JOIN sessions ON sessions.key = session
        WHERE name = ? AND {condition} AND NOT inherited AND {allowed} ORDER BY moment, position, number""",
        (posixpath.basename(file.path), *parameters),
    )

    @cache
    def folder_of(place: int) -> str | None:
        return file.project.relative(scope.after_moves(library.places[place]))

    @cache
    def path_of(place: int, name: str, session: int) -> str | None:
        folder = folder_of(place)
        if folder is None:
            folder = _folder_in(library, scope, file.project, place, session)
        return None if folder is None else posixpath.join(folder, name)

    touches, wanted = [], path_key(file.path)
    for (
        place,
        name,
        origin_place,
        origin_name,
        action,
        outcome,
        stamp,
        session,
        turn,
        id,
        number,
        time,
    ) in rows.fetchall():
        if path_key(path_of(place, name, session) or "") == wanted:
            origin = path_of(origin_place, origin_name, session) if origin_place else None
            touches.append(Touch(session, turn, id, number, time, _ACTIONS[action], _OUTCOMES[outcome], origin, stamp))
    return touches


def _folder_in(library: Library, scope: Scope, project: Project, place: int, session: int) -> str | None:
    directory = scope.after_moves(library.places[place])
    inside = project.relative(directory)
    return _in_pruned_worktree(library, project, directory.path, session) if inside is None else inside


def _in_pruned_worktree(library: Library, project: Project, directory: str, session: int) -> str | None:
    """Git no longer knows where such a checkout began, so take the outermost directory that the session worked in."""
    session_id = library.database.value("SELECT id FROM sessions WHERE key = ?", session)
    visits = library.places.of_session(session_id)
    roots = (place.path for place, branch, _ in visits if project.relative(place, branch) == "")
    return max(
        (inside for root in roots if (inside := relative_to(directory, root)) is not None), key=len, default=None
    )
