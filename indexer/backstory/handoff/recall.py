"""What earlier sessions have to say to a new prompt. It goes into an agent's context unasked, so the bar is high."""

from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from backstory.citations import Citation, citation_link
from backstory.decisions.catalog import Decisions
from backstory.decisions.headlines import decision_line
from backstory.decisions.terms import Finding, Terms, terms_of
from backstory.domain import Decision, Kind, Session, Verdict
from backstory.handoff.envelope import enveloped
from backstory.library.library import Library
from backstory.search.query.parsing import Query
from backstory.sources.toolkit.turns import HISTORY_TAG, without_elements
from backstory.text import markdown
from backstory.text.prompts import says_nothing

if TYPE_CHECKING:
    from backstory.search.searcher import Hit

_MOST_ITEMS = 3
_CANDIDATE_SESSIONS = 8
_PROMPT_CHARACTERS = 2000
_LEAST_SHARED_TERMS, _TERMS_OF_A_FULL_MATCH = 2, 6
_LEAST_INFORMATION = 0.7
"""In rarities, of which a word of one session has 1: "run the tests" is not about any one session."""
_LEAST_SHARE_FOR_DECISION, _LEAST_SHARE_FOR_PASSAGE = 0.55, 0.75
_LEAST_SHARE_OF_ALTERNATIVE, _TELLING_RARITY = 0.6, 0.45

Rarity = Callable[[str], float]


class Reminder(Struct, frozen=True):
    session: Session
    citation: Citation
    label: str
    text: str
    time: float | None


def reminders(
    library: Library, decisions: Decisions, prompt: str, current: str, given: Collection[Citation]
) -> list[Reminder]:
    """Rejections first. `current` is the prompt's session, and `given` what it has been told before."""
    prompt = without_elements(prompt, [HISTORY_TAG])[:_PROMPT_CHARACTERS]
    asked = terms_of(prompt)
    if says_nothing(prompt) or len(asked) < _LEAST_SHARED_TERMS:
        return []
    from backstory.search.index.passages import PROSE
    from backstory.search.searcher import Method

    searcher = decisions.searcher()
    hits = searcher.search(Query(" ".join(prompt.split())), _CANDIDATE_SESSIONS, PROSE, method=Method.LITERAL)
    in_context, told = _turns_in_context(library, current), {Citation(each.session, each.turn) for each in given}
    ranked = sorted(_candidates(hits, decisions, asked, searcher.rarity), key=lambda pair: pair[0], reverse=True)
    chosen: list[Reminder] = []
    for _, reminder in ranked:
        cited, turn = reminder.citation, Citation(reminder.citation.session, reminder.citation.turn)
        # One turn can hold several decisions, but a passage of it would repeat them, and they it.
        is_known = cited in given or turn in in_context or turn in (given if cited.quote_hash else told)
        if not is_known and all(reminder.text != other.text for other in chosen):
            chosen.append(reminder)
            told.add(turn)
    return chosen[:_MOST_ITEMS]


def reminder_text(found: list[Reminder]) -> str:
    lines = (
        f"- {r.label}: “{markdown.inline(r.text, 600)}” {citation_link(r.session, r.citation, r.time)}" for r in found
    )
    return enveloped("\n".join(lines))


def _candidates(
    hits: list["Hit"], decisions: Decisions, asked: Terms, rarity: Rarity
) -> Iterator[tuple[tuple[int, float], Reminder]]:
    for hit in hits:
        session, turn, made = hit.passage.session, hit.passage.turn, decisions.of_session(hit.passage.session)
        for decision in (decision for decision in made if not decision.is_superseded):
            finding = Finding.of(decision)
            share = _share(asked, finding.terms | finding.background, rarity)
            is_proposed_again = any(_names(asked, refused, rarity) for refused in finding.refused)
            is_rejection = decision.kind is Verdict.REJECTED
            if share >= _LEAST_SHARE_FOR_DECISION or (is_proposed_again and is_rejection):
                yield (1 + is_proposed_again + 2 * is_rejection, share), _reminder(session, decision)
        is_outdated = turn is None or turn.rewound or any(d.is_superseded and d.turn == turn.id for d in made)
        if (
            turn
            and not is_outdated
            and (share := _share(asked, terms_of(hit.passage.text), rarity)) >= _LEAST_SHARE_FOR_PASSAGE
        ):
            yield (0, share), Reminder(session, Citation(session.id, turn.id), "Said", hit.passage.text, turn.time)


def _share(asked: Terms, said: Terms, rarity: Rarity) -> float:
    """How much of the prompt a text covers. A long prompt is never covered whole, so less is asked of it."""
    shared = sum(map(rarity, asked & said))
    if len(asked & said) < _LEAST_SHARED_TERMS or shared < _LEAST_INFORMATION:
        return 0
    return float(shared / sum(map(rarity, asked)) / min(_TERMS_OF_A_FULL_MATCH / len(asked), 1) ** 0.5)


def _names(asked: Terms, alternative: Terms, rarity: Rarity) -> bool:
    shared = [rarity(term) for term in asked & alternative]
    is_telling = max(shared, default=0) >= _TELLING_RARITY
    return is_telling and sum(shared) >= _LEAST_SHARE_OF_ALTERNATIVE * sum(map(rarity, alternative))


def _reminder(session: Session, decision: Decision) -> Reminder:
    label = "Rejected" if decision.kind is Verdict.REJECTED else "Decided"
    citation = Citation.of(decision)
    return Reminder(session, citation, label, decision_line(decision), decision.time)


def _turns_in_context(library: Library, session_id: str) -> set[Citation]:
    """The turns that the agent still has: those since the last compaction, a fork's inherited ones included."""
    session = library.session(session_id)
    if session is None:
        return set()
    turns: set[str] = set()
    for id, kind, subagent in library.outline(session):
        if kind is Kind.COMPACTION and not subagent:
            turns.clear()
        turns.add(id)
    family = library.family(session)
    return {Citation(member.id, turn) for member in family.values() for turn in turns}
