"""Which project here an imported session belongs to, when its machine kept the repository under another path."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from backstory.errors import BusyError
from backstory.library.library import Library
from backstory.projects import git

Signatures = Mapping[str, frozenset[str]]
"""By the repository's path."""


def recorded(library: Library, *, imported: bool | None = None) -> Signatures:
    found: dict[str, set[str]] = {}
    query = "SELECT path, signature FROM repositories WHERE imported = coalesce(?, imported)"
    for path, signature in library.database.execute(query, (imported,)):
        found.setdefault(path, set()).add(signature)
    return {path: frozenset(signatures) for path, signatures in found.items()}


def look_up(library: Library, roots: Iterable[str]) -> Signatures:
    """Ask git about repositories on this machine, and remember the answers unless that would mean a wait."""
    known = recorded(library, imported=False)
    found = {root: git.signatures(root, known.get(root, frozenset())) for root in roots}
    if news := {root: signatures for root, signatures in found.items() if signatures != known.get(root, frozenset())}:
        with library.database.patience(1), suppress(BusyError), library.database.writing():
            _insert(library, news, imported=False)
    return found


def look_up_all(library: Library) -> None:
    look_up(library, {place.repository for place in library.places.working_directories()} - {""})


def add_imported(library: Library, signatures: Signatures) -> None:
    with library.database.writing():
        _insert(library, signatures, imported=True)
        library.database.set_meta("imports", import_count(library) + 1)


def import_count(library: Library) -> int:
    return int(library.database.meta("imports") or 0)


def matches(library: Library, preferred: Sequence[str]) -> dict[str, str]:
    """From imported paths to the clones here. Of several clones, one of the `preferred` roots is taken."""
    imported = {path: each for path, each in recorded(library, imported=True).items() if not git.is_repository(path)}
    if not imported:
        return {}
    local = dict(recorded(library, imported=False))
    local |= look_up(library, (root for root in preferred if root not in local))
    candidates = [root for root in (*preferred, *sorted(local)) if git.is_repository(root)]
    clones = {}
    for path, signatures in imported.items():
        # Projects that grew from one template share their first commit, so a remote says more.
        alike = [root for root in candidates if local[root] & signatures]
        by_remote = [root for root in alike if git.remotes(local[root] & signatures)]
        if alike:
            clones[path] = (by_remote or alike)[0]
    return clones


def namesakes(library: Library, roots: Iterable[str]) -> list[str]:
    """The imported roots at whose paths this machine has another repository."""
    imported = recorded(library, imported=True)
    local = look_up(library, (root for root in roots if root in imported and git.is_repository(root)))
    return sorted(root for root, signatures in local.items() if signatures and signatures.isdisjoint(imported[root]))


def _insert(library: Library, repositories: Signatures, *, imported: bool) -> None:
    rows = [(imported, path, signature) for path, signatures in repositories.items() for signature in signatures]
    library.database.executemany("INSERT OR IGNORE INTO repositories VALUES (?, ?, ?)", rows)
