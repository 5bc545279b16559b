"""One session's decisions, cached in the library and extended as the session grows."""

from backstory.decisions.extract.extraction import decisions_in
from backstory.decisions.extract.situation import REACH
from backstory.decisions.paraphrases import with_distilled
from backstory.decisions.terms import Finding
from backstory.decisions.upkeep import DECISIONS
from backstory.domain import Session
from backstory.library import threads
from backstory.library.library import Library
from backstory.library.shelf import Shelf

FINDINGS = Shelf(DECISIONS, list[Finding])


def findings_of(library: Library, session: Session) -> list[Finding]:
    """In the order of the conversation, restatements included."""
    return FINDINGS.get(library, session, lambda: extract(library, session))


def extract(library: Library, session: Session) -> list[Finding]:
    """Distilled decisions take the place of scored ones in the text that a language model has read."""
    return with_distilled(library, session, _scored(library, session))


def _scored(library: Library, session: Session) -> list[Finding]:
    """Reads only the turns that are near or after the first change since the last time."""
    stamp, earlier = FINDINGS.last(library, [session.key]).get(session.key, (0, []))
    changed = threads.first_change(library, session, stamp) if stamp else 0
    first = threads.position_before(library, session, changed, REACH)
    thread = threads.main_thread(library, session, threads.position_before(library, session, first, REACH))
    turns, root = list(thread.values()), library.checkout_of(session)
    return [finding for finding in earlier if finding.position < first and not finding.decision.distilled] + [
        Finding.of(decision, position)
        for number, position in enumerate(thread)
        if position >= first
        for decision in decisions_in(session, root, turns, number)
    ]
