"""Find decisions by what a user has at hand: the hash that a list shows, or a citation."""

import re
from collections.abc import Iterator

from backstory.citations import Citation, citations_in
from backstory.decisions.catalog import Decisions
from backstory.decisions.headlines import headline
from backstory.decisions.requoting import requoted
from backstory.domain.decisions import Decision, DecisionId
from backstory.errors import BackstoryError, BadRequestError
from backstory.library.marks import marks_of
from backstory.library.threads import main_thread
from backstory.text.plain import one_line

_HASH = re.compile(r"[0-9a-f]{8}")
_HEADLINE_CHARACTERS = 60


def referred_to(decisions: Decisions, reference: str) -> list[Decision]:
    """Oldest first. The same words in several sessions have one hash."""
    if cited := next(citations_in([reference]), None):
        ids = list(filter(None, [cited.citation.decision]))
        problem = f"{reference} cites no decision of your library."
    else:
        ids = _listed_with(decisions, reference) or list(_said_with(decisions, reference))
        problem = f"No decision of this workspace has the hash {reference!r}."
    found = (each for each in map(decisions.find, ids) if each and not decisions.is_excluded(each))
    in_order = sorted(found, key=lambda decision: decision.time)
    if not in_order:
        raise BackstoryError(problem)
    # The hash leaves out the lead, and "yes, go with that" may be said of anything.
    if len(by_lead := {decision.lead: decision for decision in in_order}) > 1:
        choices = (
            f"{Citation.of(each).uri} ({one_line(headline(each), _HEADLINE_CHARACTERS)})" for each in by_lead.values()
        )
        raise BadRequestError(f"Different decisions have the hash {reference}. Give {' or '.join(choices)}.")
    return in_order


def _listed_with(decisions: Decisions, quote_hash: str) -> list[DecisionId]:
    decisions.register.refresh()
    return [
        entry.finding.decision.id for entry in decisions.register if entry.finding.decision.quote_hash == quote_hash
    ]


def _said_with(decisions: Decisions, quote_hash: str) -> Iterator[DecisionId]:
    """An earlier version may have listed it. This reads every message of the scope."""
    library = decisions.library
    for session in library.sessions(decisions.scope) if _HASH.fullmatch(quote_hash) else ():
        marked = {saved.id.turn for saved in marks_of(library, session) if saved.id.quote_hash == quote_hash}
        for turn in main_thread(library, session, 0).values():
            if turn.id in marked or (not turn.call and requoted(session, turn, quote_hash)):
                yield DecisionId(session.id, turn.id, quote_hash)
