"""Give a session whose folder is gone to the repository that its clues point to.

The verdict is saved as one more visit, so it outlasts the evidence, and every process and export agrees on it.
"""

from collections.abc import Iterable, Iterator

from backstory.indexing.kinship import Kinship, Stray
from backstory.library import clues, repositories
from backstory.library.library import Library
from backstory.library.places import LocatedVisit
from backstory.projects import git
from backstory.projects.checkouts import Place, Project, is_lost
from backstory.projects.scope import Scope
from backstory.system import relative_to


def is_stray(scope: Scope, visits: Iterable[LocatedVisit]) -> bool:
    """Whether all that a session worked in is gone, and no alias says where to."""
    places = [place for place, _, worked_in in visits if worked_in]
    return bool(places) and all(_is_astray(scope, place) for place in places)


def adopt_strays(library: Library, scope: Scope) -> None:
    """For the scope's repositories, and for the excluded ones, which thereby hide their strays."""
    places = library.places
    if not (scope.projects or scope.exclusions):
        return
    directories = places.working_directories()
    astray = [place for place in directories if _is_astray(scope, place)]
    if not (astray and (visits := places.confined_to(astray))):
        return
    found, signatures = clues.recorded(library, visits), repositories.recorded(library, imported=False)
    strays = [
        Stray(id, place, branch, signatures.get(place.repository, frozenset()), found[id])
        for id, each in visits.items()
        for place, branch in each
        if not any(other.checkout == place.checkout and relative_to(place.path, other.path) for other, _ in each)
    ]
    for project in _repositories(scope, directories):
        kinship = Kinship(project, signatures.get(project.root, frozenset()))
        places.infer(
            (stray.session, Place(place.path, project.root, checkout), branch)
            for stray, checkout in kinship.members(strays)
            for place, branch in visits[stray.session]
            if relative_to(place.path, checkout) is not None
        )


def _is_astray(scope: Scope, place: Place) -> bool:
    return is_lost(place) and scope.after_moves(place) == place


def _repositories(scope: Scope, directories: list[Place]) -> Iterator[Project]:
    known = {place.checkout for place in directories if place.checkout and scope.excludes(place)}
    excluded = map(Project, filter(git.is_repository, sorted(known.union(scope.excluded_folders()))))
    by_root = {project.root: project for project in (*excluded, *scope.projects)}
    return (project for project in by_root.values() if git.is_repository(project.checkout))
