"""Redact what is stored again, for rules and patterns that it has not met."""

from collections.abc import Sequence

from backstory.domain import Session
from backstory.library import clues
from backstory.library.changes import Input
from backstory.library.erasure import patterns
from backstory.library.erasure.traces import note_traces, reset_session
from backstory.library.library import Library
from backstory.library.threads import turns_with_hunks
from backstory.library.writing.distilling import cleaned_part, revise_parts
from backstory.library.writing.thread_writer import ThreadWriter
from backstory.redaction.cleaning import clean
from backstory.redaction.redactor import Redactor


def apply_new_patterns(library: Library, user_patterns: Sequence[str]) -> None:
    """Redact what is stored again, by new built-in rules and by the patterns that the user has agreed to."""
    if patterns.for_stored_text(library, user_patterns) is None:
        return
    with library.database.writing():
        if (redact := patterns.for_stored_text(library, user_patterns)) is None:
            return
        stamp = library.changes.record(Input.TURNS | Input.PLACES)
        changed = [session.key for session in library.every_session() if _redact(library, session, redact, stamp)]
        for key in changed:
            reset_session(library, key, stamp)
        if changed:
            # The copy from before an upgrade is there in case that upgrade, with its new rules, did harm.
            note_traces(library, stamp, in_copies=patterns.has_new_consent(library))
        patterns.note_applied(library, redact)


def _redact(library: Library, session: Session, redact: Redactor, stamp: int) -> bool:
    database, changed = library.database, False
    for key, turn in turns_with_hunks(library, session).items():
        if (cleaned := clean(turn, redact)) != turn:
            ThreadWriter(library, session.key, turn.subagent, stamp).rewrite(key, cleaned)
            clues.forget_lines(library, [session.id])
            changed = True
    facts: Sequence[str | None] = database.execute(
        "SELECT given_title, renamed, branch FROM sessions WHERE key = ?", (session.key,)
    ).fetchone()
    if (redacted := tuple(text and redact(text) for text in facts)) != facts:
        database.execute(
            "UPDATE sessions SET given_title = ?, renamed = ?, branch = ? WHERE key = ?", (*redacted, session.key)
        )
        changed = True
    for _, branch, _ in library.places.of_session(session.id):
        if redact(branch) != branch:
            update = "UPDATE OR REPLACE visits SET branch = ? WHERE session = ? AND branch = ?"
            database.execute(update, (redact(branch), session.id, branch))
            changed = True
    return revise_parts(library, session.key, lambda part: cleaned_part(part, redact)) or changed
