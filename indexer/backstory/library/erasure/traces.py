"""An erasure leaves traces, in free pages, copies and caches. A note of that stays until they are scrubbed."""

from backstory.library.erasure import patterns
from backstory.library.library import Library
from backstory.library.storage.copies import remove_automatic_copies
from backstory.library.writing import saving

_LOG_HAS_TRACES, _COPIES_HAVE_TRACES = "log has traces", "copies have traces"
_TRACES_SINCE, _LAST_ERASURE = "traces since", "last erasure"


def traces_since(library: Library) -> int:
    """The stamp of the oldest erasure that has not been scrubbed, or 0."""
    return int(library.database.meta(_TRACES_SINCE) or 0)


def scrub_file(library: Library, as_of: int) -> None:
    """Rewrite the library without its free space. `as_of` is its stamp when the scrubbing of the caches began."""
    database = library.database
    used = (
        "SELECT place FROM visits UNION SELECT place FROM touches UNION SELECT coalesce(origin_place, 0) FROM touches"
    )
    with database.writing():
        database.execute(f"DELETE FROM places WHERE key NOT IN ({used})")
    database.compact()
    with database.writing():
        database.set_meta(_LOG_HAS_TRACES, 1)
        if database.meta(_LAST_ERASURE) <= as_of:
            database.set_meta(_TRACES_SINCE, 0)


def empty_log(library: Library, patience_seconds: float) -> None:
    """Old pages stay in the file and its log for as long as another process reads them, so this may have to recur."""
    if library.database.meta(_LOG_HAS_TRACES) and library.database.checkpoint(patience_seconds):
        library.database.write_if_idle("UPDATE meta SET value = 0 WHERE name = ?", _LOG_HAS_TRACES)


def scrub_copies(library: Library) -> None:
    has_traces = bool(library.database.meta(_COPIES_HAVE_TRACES))
    remove_automatic_copies(library.database.file, only_expired=not has_traces)
    if has_traces:
        library.database.write_if_idle("UPDATE meta SET value = 0 WHERE name = ?", _COPIES_HAVE_TRACES)


def has_traces(library: Library) -> bool:
    return bool(traces_since(library) or library.database.meta(_LOG_HAS_TRACES))


def reset_session(library: Library, key: int, stamp: int) -> None:
    library.database.execute("DELETE FROM derived WHERE session = ?", (key,))
    library.database.execute("UPDATE sessions SET reset_stamp = ? WHERE key = ?", (stamp, key))
    saving.summarise(library.database, key, stamp)


def note_traces(library: Library, stamp: int, *, in_copies: bool = True) -> None:
    patterns.discard_surveys(library)
    if in_copies:
        library.database.set_meta(_COPIES_HAVE_TRACES, 1)
    library.database.set_meta(_TRACES_SINCE, traces_since(library) or stamp)
    library.database.set_meta(_LAST_ERASURE, stamp)
