"""Remove what language models wrote of some sessions."""

from collections.abc import Iterable

from backstory.domain import Session
from backstory.library.changes import Input
from backstory.library.erasure import traces
from backstory.library.library import Library
from backstory.library.writing import distilling


def undo(library: Library, sessions: Iterable[Session]) -> None:
    """The traces go with the next scrubbing. The user's marks stay, and so do the quotes that they are on."""
    with library.writing():
        if changed := [session.key for session in sessions if distilling.remove_parts(library, session)]:
            stamp = library.changes.record(Input.TURNS)
            for key in changed:
                traces.reset_session(library, key, stamp)
            traces.note_traces(library, stamp, in_copies=False)
