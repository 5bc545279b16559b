"""Open the user's library, and cope if it has been replaced: by a backup, by another machine's, or by nothing.

What remains of the content that it lacks goes into a folder below `rescued`, where no cache's upkeep reaches.
"""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from backstory.config.folders import Folders
from backstory.library.failures import LibraryError
from backstory.library.library import Library
from backstory.library.storage import inventory
from backstory.library.storage.inventory import Inventory
from backstory.library.storage.write_ahead_log import has_foreign_log, has_log, is_whole, log_of, side_files, state_of
from backstory.processes.locks import locked
from backstory.system import make_private_folder, remove, scratch_folder, write_atomically

_EXPECTED = "expected.json"
_COPYING_SECONDS = 0.5


class Loss(Struct, frozen=True):
    """How the library, as it is now, falls short of one that it replaced."""

    folder: Path
    sessions: int
    """Missing, or shorter than they were."""
    transcripts: int
    marks: int
    unforgotten: list[str]
    has_log: bool

    @property
    def is_made_good(self) -> bool:
        return not (self.sessions or self.marks or self.unforgotten or self.has_log)


def open_library(folders: Folders) -> Library:
    if listed := inventory.listed_revision(folders.library):
        _await_copying(folders.library)
    if not has_foreign_log(folders.library):
        library = Library(folders.library)
        if listed and library.database.descends_from(listed):
            return library
        library.close()
    with locked(folders, "recovery"):
        return _recover(folders)


def settle(library: Library) -> None:
    """Make the library's file hold everything by itself, as far as other processes allow without a wait."""
    database = library.database
    if library.is_current():
        # The inventory comes first: once the log is empty, it is all that can tell of a replacement.
        if inventory.listed_revision(database.file) != database.revision():
            inventory.save_inventory(database)
        database.checkpoint()


def close_library(library: Library) -> None:
    # What is committed is safe in the log, so a failure here must not pass for that of the work itself.
    with closing(library), suppress(LibraryError, OSError):
        if library.has_written():
            settle(library)


def files_state(folders: Folders) -> object:
    """Changes whenever any process writes to the library, or replaces it."""
    return state_of(folders.library), state_of(log_of(folders.library))


def settle_file(folders: Folders) -> None:
    """For what any process wrote, a killed one too."""
    if has_log(folders.library):
        with closing(open_library(folders)) as library:
            settle(library)


def losses(library: Library, folders: Folders) -> list[Loss]:
    found = (_loss(folders, folder, expected, now) for folder, expected, now in _rescues(library, folders))
    return [loss for loss in found if not loss.is_made_good]


def is_rescued(folders: Folders, session_id: str) -> bool:
    return any(folders.rescued.glob(f"*/{folders.transcripts_of(session_id).name}"))


def discard_superfluous(library: Library, folders: Folders) -> None:
    """Rescued transcripts go once their sessions are whole again, or forgotten."""
    for folder, expected, now in _rescues(library, folders):
        for name in _accounted_for(folders, expected, now):
            remove(folder / name)
        if _loss(folders, folder, expected, now).is_made_good:
            remove(folder)


def _await_copying(file: Path) -> None:
    """While a backup is being copied over the library, the file looks emptied or truncated."""
    before = None
    while (state := state_of(file)) != before and not has_log(file) and not is_whole(file):
        before = state
        time.sleep(_COPYING_SECONDS)


def _recover(folders: Folders) -> Library:
    file, rescue = folders.library, None
    listed = inventory.listed_revision(file)
    if has_foreign_log(file):
        rescue = _new_rescue(folders)
        shutil.copy2(log_of(file), rescue)
        _part_from_side_files(file)
    library = Library(file)
    if listed and not rescue and not library.database.descends_from(listed):
        library.close()
        # Where an open file cannot be replaced, it cannot have been overwritten while it was open either.
        with suppress(PermissionError):
            if not has_log(file):
                _part_from_side_files(file)
        library = Library(file)
    try:
        if rescue or not listed or not library.database.descends_from(listed):
            _rescue(library, folders, rescue)
    except BaseException:
        library.close()
        raise
    return library


def _part_from_side_files(file: Path) -> None:
    """Processes that still have the old file open keep it, with its side files, and see that it was replaced."""
    with scratch_folder(file.parent) as scratch:
        fresh = Path(scratch, "library")
        fresh.touch(mode=0o600)
        with suppress(FileNotFoundError):
            shutil.copyfile(file, fresh)
        for side_file in side_files(file):
            remove(side_file)
        fresh.replace(file)


def _rescue(library: Library, folders: Folders, rescue: Path | None) -> None:
    database = library.database
    expected, now = inventory.listed_inventory(database.file), inventory.take_inventory(database)
    if tombstones := expected.forgotten - now.forgotten - now.turns.keys():
        with database.writing():
            database.executemany("INSERT OR IGNORE INTO forgotten_sessions VALUES (?)", zip(tombstones))
            if expected.forgotten.isdisjoint(now.turns):
                turns = inventory.listed_forgotten_turns(database.file)
                database.executemany("INSERT OR IGNORE INTO forgotten_turns VALUES (?, ?, ?)", turns)
        now = inventory.take_inventory(database)
    accounted_for = _accounted_for(folders, expected, now)
    orphans = [folder for folder in folders.transcripts.glob("*") if folder.name not in accounted_for]
    if rescue or orphans or not _loss(folders, folders.rescued / "none", expected, now).is_made_good:
        rescue = rescue or _new_rescue(folders)
        write_atomically(rescue / _EXPECTED, msgspec.json.encode(expected))
        for folder in orphans:
            folder.rename(rescue / folder.name)
    inventory.save_inventory(database)


def _new_rescue(folders: Folders) -> Path:
    make_private_folder(folders.rescued)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=folders.rescued))


def _rescues(library: Library, folders: Folders) -> Iterator[tuple[Path, Inventory, Inventory]]:
    """Each one's folder, with what the library held before it and what it holds now."""
    for file in sorted(folders.rescued.glob(f"*/{_EXPECTED}")):
        with suppress(FileNotFoundError, msgspec.DecodeError):
            expected = msgspec.json.decode(file.read_bytes(), type=Inventory)
            yield file.parent, expected, inventory.take_inventory(library.database)


def _accounted_for(folders: Folders, expected: Inventory, now: Inventory) -> set[str]:
    """The names of the transcripts' folders that hold nothing which the library lacks and should have."""
    whole = {id for id, turns in now.turns.items() if turns >= expected.turns.get(id, 0)}
    return {folders.transcripts_of(id).name for id in whole | now.forgotten}


def _loss(folders: Folders, folder: Path, expected: Inventory, now: Inventory) -> Loss:
    accounted_for = _accounted_for(folders, expected, now)
    kept = {transcript.parent.name for transcript in folder.glob("*/*.md")} - accounted_for
    missing = {folders.transcripts_of(id).name for id, turns in expected.turns.items() if turns} - accounted_for
    return Loss(
        folder,
        sessions=len(missing | kept),
        transcripts=len(kept),
        marks=max(expected.marks - now.marks, 0),
        unforgotten=sorted(expected.forgotten & now.turns.keys()),
        has_log=(folder / log_of(folders.library).name).exists(),
    )
