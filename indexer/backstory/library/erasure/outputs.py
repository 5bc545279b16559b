"""Erase the error lines that were saved, for a user who wants none kept."""

from backstory.library.changes import Input
from backstory.library.erasure.traces import note_traces, reset_session
from backstory.library.library import Library
from backstory.library.threads import turns_with_hunks
from backstory.library.writing.thread_writer import ThreadWriter
from backstory.redaction.cleaning import without_errors

_HOLDERS = """SELECT DISTINCT session FROM turns WHERE instr(detail, CAST('"error":"' AS BLOB))"""
"""Spelled as in the index `turns_with_errors`."""


def erase_errors(library: Library) -> None:
    if library.database.value(_HOLDERS) is None:
        return
    with library.writing():
        stamp = library.changes.record(Input.TURNS | Input.PLACES)
        holders = library.sessions_by_key(key for (key,) in library.database.execute(_HOLDERS))
        for session in holders.values():
            for key, turn in turns_with_hunks(library, session).items():
                if turn.error:
                    ThreadWriter(library, session.key, turn.subagent, stamp).rewrite(key, without_errors(turn))
            reset_session(library, session.key, stamp)
        note_traces(library, stamp)
