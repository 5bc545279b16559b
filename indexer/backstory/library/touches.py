"""Which turns read or changed a file."""

import posixpath

import msgspec
from msgspec import Struct

from backstory.library.library import Library
from backstory.model import Action, Hunk, Outcome, Turn
from backstory.projects import Project, Scope
from backstory.system import path_key, relative_to

_decode_hunks = msgspec.json.Decoder(tuple[Hunk, ...]).decode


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


def project_file(library: Library, scope: Scope, path: str) -> ProjectFile | None:
    """`path` is canonical and absolute. None for a file outside the scope."""
    directory, name = posixpath.split(path)
    found = scope.find(library.places.locate(directory))
    return ProjectFile(found[0], posixpath.join(found[1], name)) if found else None


def touches_of(library: Library, scope: Scope, file: ProjectFile) -> list[Touch]:
    """Oldest first, by any session of any project that is not excluded."""
    allowed, parameters = library.places.membership(scope, guests=True)
    rows = library.database.execute(
        f"""SELECT place, name, origin_place, origin_name, session, turn, turns.id, number,
            coalesce(time, started) AS moment, action, outcome
        FROM touches JOIN turns ON turns.key = turn JOIN sessions ON sessions.key = session
        WHERE name = ? AND NOT inherited AND {allowed} ORDER BY moment, position, number""",
        (posixpath.basename(file.path), *parameters),
    )
    paths: dict[tuple[int, str, int], str | None] = {}

    def path_of(place: int, name: str, session: int) -> str | None:
        if (place, name, session) not in paths:
            paths[place, name, session] = _path_in(library, scope, file.project, place, name, session)
        return paths[place, name, session]

    touches = []
    for (
        place,
        name,
        origin_place,
        origin_name,
        session,
        turn,
        turn_id,
        number,
        time,
        action,
        outcome,
    ) in rows.fetchall():
        if path_key(path_of(place, name, session) or "") == path_key(file.path):
            origin = path_of(origin_place, origin_name, session) if origin_place else None
            touches.append(Touch(session, turn, turn_id, number, time, Action(action), Outcome(outcome), origin))
    return touches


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


def _path_in(library: Library, scope: Scope, project: Project, place: int, name: str, session: int) -> str | None:
    directory = scope.after_moves(library.places[place])
    inside = project.relative(directory)
    if inside is None:
        inside = _in_pruned_worktree(library, project, directory.path, session)
    return None if inside is None else posixpath.join(inside, name)


def _in_pruned_worktree(library: Library, project: Project, directory: str, session: int) -> str | None:
    """Git no longer knows where such a checkout began, so take the outermost directory that the session worked in."""
    session_id = library.database.value("SELECT id FROM sessions WHERE key = ?", session)
    visits = library.places.of_session(session_id)
    roots = (place.path for place, branch, _ in visits if project.relative(place, branch) == "")
    return max(
        (inside for root in roots if (inside := relative_to(directory, root)) is not None), key=len, default=None
    )
