"""What earlier sessions have to say to a new prompt. It goes into an agent's context unasked, so the bar is high."""

import re
from collections.abc import Collection, Iterator

from msgspec import Struct

from backstory.citations import Citation
from backstory.decisions.catalog import Decisions
from backstory.decisions.headlines import decision_line
from backstory.decisions.terms import terms_of
from backstory.domain import Kind, Session
from backstory.domain.decisions import Decision, Paraphrase, Verdict
from backstory.handoff import inert
from backstory.handoff.envelope import enveloped
from backstory.handoff.labels import decided_by, said_by, with_fate, with_paraphrase
from backstory.library.library import Library
from backstory.search.query.parsing import Query
from backstory.sources.toolkit.turns import HISTORY_TAG, without_elements
from backstory.text.prompts import says_nothing
from backstory.text.thoughts import without_preamble

_MOST_ITEMS = 3
_SESSIONS_COMPARED, _SESSIONS_READ = 8, 2
_PROMPT_CHARACTERS, _LEAST_TERMS = 2000, 2
_QUOTE_CHARACTERS = 700
_COMMAND = re.compile(r"\A\s*(?:/[\w:-]+(?!\S)|Implement the following plan:)")
_CAVEAT = "These matched the prompt's words. Each was said for its own task, and may no longer hold."


class Reminder(Struct, frozen=True):
    session: Session
    citation: Citation
    kind: str
    """For the status."""
    label: str
    """For the agent."""
    text: str
    time: float | None
    distilled: Paraphrase | None = None


def reminders(
    library: Library, decisions: Decisions, prompt: str, current: str, given: Collection[Citation]
) -> list[Reminder]:
    """Rejections first. `current` is the prompt's session, and `given` what it has been told before."""
    prompt = " ".join(_COMMAND.sub("", without_preamble(without_elements(prompt, [HISTORY_TAG]))).split())
    if says_nothing(prompt) or len(terms_of(prompt[:_PROMPT_CHARACTERS])) < _LEAST_TERMS:
        return []
    told = {Citation(each.session, each.turn) for each in given}
    chosen: list[Reminder] = []
    for reminder in _candidates(library, decisions, prompt, _context_of(library, current)):
        cited, turn = reminder.citation, Citation(reminder.citation.session, reminder.citation.turn)
        # One turn can hold several decisions, but a passage of it would repeat them, and they it.
        is_known = cited in given or turn in (given if cited.quote_hash else told)
        if not is_known and all(reminder.text != other.text for other in chosen):
            chosen.append(reminder)
            told.add(turn)
    return chosen[:_MOST_ITEMS]


def reminder_text(found: list[Reminder]) -> str:
    """Each quote ends its line, so that nothing in it can pass for our words."""
    lines = (
        f"- {r.label}, in {inert.link(r.session, r.citation, r.time)}: {inert.line(r.text, _QUOTE_CHARACTERS)}"
        for r in found
    )
    return enveloped("\n".join([_CAVEAT, *map(with_paraphrase, lines, (each.distilled for each in found))]))


def _candidates(library: Library, decisions: Decisions, prompt: str, context: "_Context") -> Iterator[Reminder]:
    """Decisions, and then the one best passage."""
    # These bring numpy, which a prompt that says nothing does without.
    from backstory.handoff.bearing import Bearing, informs
    from backstory.search.index.passages import PROSE
    from backstory.search.nearby import Neighbourhood
    from backstory.search.searcher import Method

    searcher, opening = decisions.searcher(), prompt[:_PROMPT_CHARACTERS]

    def is_news(session: str, turn: str, text: str) -> bool:
        """A plan that is handed to a new session comes as its prompt."""
        return Citation(session, turn) not in context.turns and " ".join(text.split()) not in prompt

    hits = searcher.search(Query(opening), _SESSIONS_COMPARED, PROSE, method=Method.LITERAL)
    if not context.is_compacted:
        hits = [
            hit for hit in hits if (p := hit.passage).turn and Citation(p.session.id, p.turn.id) not in context.turns
        ]
    if not hits:
        return
    leading = sorted(hits, key=lambda hit: -hit.relevance)[:_SESSIONS_READ]
    bearing, near = Bearing(opening, hits, searcher.rarity), Neighbourhood(library, searcher, leading, None)
    made = [decision for hit in leading for decision in decisions.of_session(hit.passage.session)]

    weighed = [
        (bearing.proposes_again(d), bearing.of(quotable), d, quotable.passage)
        for d in made
        if not d.is_superseded and is_news(d.session, d.turn, d.quote) and (quotable := near.of_decision(d))
    ]
    telling = [row[2:] for row in sorted(weighed, key=lambda row: row[:2], reverse=True) if row[0] or row[1] > 0]
    fated = zip(decisions.with_fates([decision for decision, _ in telling]), telling, strict=True)
    for decision, (_, passage) in sorted(fated, key=lambda row: bool(row[0].fate)):
        if passage.turn:
            yield _of_decision(passage.session, decision, decided_by(decision, passage.turn))

    outdated = {decision.turn for decision in made if decision.is_superseded}
    passages = [
        (bearing.of(quotable), p, p.turn)
        for quotable in near.thoughts()
        if (p := quotable.passage).turn and p.turn.id not in outdated
        if informs(quotable) and is_news(p.session.id, p.turn.id, p.text)
    ]
    for odds, passage, turn in sorted(passages, key=lambda row: row[0])[-1:]:
        if odds > 0:
            citation = Citation(passage.session.id, turn.id)
            label = with_fate(said_by(turn), *decisions.fates.of_sessions([passage.session]))
            yield Reminder(passage.session, citation, "Said", label, passage.text, turn.time)


def _of_decision(session: Session, decision: Decision, label: str) -> Reminder:
    kind = "Rejected" if decision.kind is Verdict.REJECTED else "Decided"
    return Reminder(
        session, Citation.of(decision), kind, label, decision_line(decision), decision.time, decision.distilled
    )


class _Context(Struct, frozen=True):
    """What the prompt's agent still has."""

    turns: set[Citation]
    """Those since the last compaction, a fork's inherited ones included."""
    is_compacted: bool


def _context_of(library: Library, session_id: str) -> _Context:
    session = library.session(session_id)
    if session is None:
        return _Context(set(), is_compacted=False)
    turns: set[str] = set()
    is_compacted = False
    for id, kind, subagent in library.outline(session):
        if kind is Kind.COMPACTION and not subagent:
            turns.clear()
            is_compacted = True
        turns.add(id)
    family = library.family(session)
    return _Context({Citation(member.id, turn) for member in family.values() for turn in turns}, is_compacted)
