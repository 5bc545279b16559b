"""Copy the library into one file."""

from pathlib import Path

from backstory.errors import BackstoryError
from backstory.history import History
from backstory.library import repositories
from backstory.library.backups import holdings_of
from backstory.text.plain import counted


def back_up(history: History, target: Path) -> int:
    """Returns the number of sessions. An earlier backup is replaced only if nothing is lost with it."""
    library, target = history.library, target.resolve()
    if target.is_relative_to(history.config.folders.data.resolve()):
        raise BackstoryError(f"{target} is in Backstory's own data folder. Name a file elsewhere.")
    if target.exists() and target.stat().st_size:
        _check_replaceable(history, target)
    repositories.look_up_all(library)
    target.parent.mkdir(parents=True, exist_ok=True)
    library.copy_to(target)
    written = holdings_of(target)
    return sum(map(bool, written.turns.values())) if written else 0


def _check_replaceable(history: History, target: Path) -> None:
    held, library = holdings_of(target), history.library
    if held is None:
        raise BackstoryError(f"{target} was left as it is, since it is not a readable Backstory library.")
    if held.revision and library.changes.descends_from(held.revision):
        return  # Whatever has left the library since then was meant to.
    ours = library.inventory()
    lacking = [id for id, turns in held.turns.items() if turns > ours.turns.get(id, 0) and id not in ours.forgotten]
    if lacking or held.marks > ours.marks:
        surplus = f"all or part of {counted(len(lacking), 'session')}" if lacking else "marks"
        raise BackstoryError(
            f"{target} was left as it is, since it holds {surplus} that the library lacks. "
            "Import it first, or name another file."
        )
