"""Copy the library into one file."""

from pathlib import Path

from backstory.errors import BackstoryError
from backstory.history import History
from backstory.library import repositories
from backstory.library.copies import sessions_in
from backstory.library.erasure import is_forgotten
from backstory.text import counted


def back_up(history: History, target: Path) -> int:
    """Returns the number of sessions. An earlier backup is replaced only if nothing is lost with it."""
    library, target = history.library, target.resolve()
    if target.is_relative_to(history.config.folders.data.resolve()):
        raise BackstoryError(f"{target} is in Backstory's own data folder. Name a file elsewhere.")
    if target.exists() and target.stat().st_size:
        _check_replaceable(history, target)
    repositories.look_up_all(library)
    target.parent.mkdir(parents=True, exist_ok=True)
    library.database.copy_to(target)
    return sum(map(bool, (sessions_in(target) or {}).values()))


def _check_replaceable(history: History, target: Path) -> None:
    held, library = sessions_in(target), history.library
    if held is None:
        raise BackstoryError(f"{target} was left as it is, since it is not a readable Backstory library.")
    if lacking := [id for id in held if not library.session(id) and not is_forgotten(library, id)]:
        raise BackstoryError(
            f"{target} was left as it is, since it holds {counted(len(lacking), 'session')} that the library lacks. "
            "Import it first, or name another file."
        )
