"""Work out a session's directory where the archive keeps only a hash of it, or a name that cannot be decoded."""

import hashlib
import os
import posixpath
from collections.abc import Iterable, Iterator

from backstory.sources.reader import Reading
from backstory.system import native_spellings


def by_hash(algorithm: str, directories: Iterable[str]) -> dict[str, str]:
    """The directories, by the hex digest of each way to spell them."""
    return {
        hashlib.new(algorithm, os.fsencode(spelling), usedforsecurity=False).hexdigest(): directory
        for directory in directories
        for spelling in native_spellings(directory)
    }


def above_touched_files(reading: Reading) -> Iterator[str]:
    """Every folder that holds a file which the session named by its whole path."""
    seen = {"", "/"}
    for touch in (touch for turn in reading.turns if turn.call for touch in turn.call.touches):
        folder = posixpath.dirname(touch.path)
        while os.path.isabs(folder) and folder not in seen:
            seen.add(folder)
            yield folder
            folder = posixpath.dirname(folder)
