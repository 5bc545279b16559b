"""One session's decisions, cached in the library and extended as the session grows."""

from collections.abc import Collection

from backstory.decisions.extract.extraction import REACH, decisions_in
from backstory.decisions.terms import Finding
from backstory.domain import Session
from backstory.library import growth, threads
from backstory.library.library import Library

NAME, VERSION = "decisions", 1
"""Raise the version when extraction changes, and all sessions are read again."""


def findings_of(library: Library, session: Session) -> list[Finding]:
    """In the order of the conversation, restatements included."""
    return library.derived(session, NAME, VERSION, list[Finding], lambda: extract(library, session))


def saved_findings(library: Library, keys: Collection[int]) -> dict[int, tuple[int, list[Finding]]]:
    """By session key, with the stamp that they were made at, which may be outdated."""
    return growth.last_derived(library, keys, NAME, VERSION, list[Finding])


def saved_stamps(library: Library) -> dict[int, int]:
    return growth.derived_stamps(library, NAME, VERSION)


def extract(library: Library, session: Session) -> list[Finding]:
    """Reads only the turns that are near or after the first change since the last time."""
    stamp, earlier = saved_findings(library, [session.key]).get(session.key, (0, []))
    first = threads.first_change(library, session, stamp) - REACH if stamp else 0
    thread = threads.main_thread(library, session, first - REACH)
    turns = list(thread.values())
    visited = (place for place, _, _ in library.places.of_session(session.id) if place.path == session.directory)
    root = next((place.checkout for place in visited), "") or session.directory
    return [finding for finding in earlier if finding.position < first] + [
        Finding.of(decision, position)
        for number, position in enumerate(thread)
        if position >= first
        for decision in decisions_in(session, root, turns, number)
    ]
