"""Named locks among Backstory's processes. The system frees one when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager

from backstory.config.folders import Folders
from backstory.errors import BusyError
from backstory.system import make_private_folder


@contextmanager
def locked(folders: Folders, name: str, patience_seconds: float = 60) -> Iterator[None]:
    """No wait is endless, since the holder may be suspended."""
    from filelock import FileLock, Timeout

    make_private_folder(folders.locks)
    lock = FileLock(folders.locks / name)
    try:
        lock.acquire(timeout=patience_seconds)
    except Timeout:
        raise BusyError(
            f"Another Backstory process holds {lock.lock_file}. If it is suspended, resume or end it."
        ) from None
    try:
        yield
    finally:
        lock.release()
