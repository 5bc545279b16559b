"""What each tool answers, as plain text with citations."""

from collections.abc import Iterator

from backstory.citations import Citation
from backstory.decisions.headlines import POSSIBLY_CHANGED, decision_line, fate_note
from backstory.decisions.listing import listed
from backstory.decisions.lookup.criteria import Criteria
from backstory.domain import Fate, Session
from backstory.domain.decisions import Decision
from backstory.errors import BadRequestError
from backstory.fixes.fix import fix_of_passage
from backstory.handoff import inert
from backstory.handoff.labels import with_fate, with_paraphrase
from backstory.history import History
from backstory.search.query.parsing import parse_query
from backstory.search.quoting import whole_passage
from backstory.search.results import results_of
from backstory.search.searcher import Hit
from backstory.text.plain import counted
from backstory.transcripts.render import turn_mark

PAGE_CHARACTERS = 12_000
ENTRY_CHARACTERS = 600


def search(history: History, query: str, limit: int) -> str:
    results = results_of(history.searcher, parse_query(query), limit)
    fates = history.decisions.fates.of_sessions([hit.passage.session for hit in results.hits])
    entries = [line for hit, fate in zip(results.hits, fates, strict=True) for line in _hit_lines(history, hit, fate)]
    ending = [f"That is {results.shown}."] * bool(results.shown)
    return "\n".join([*(inert.line(remark, ENTRY_CHARACTERS) for remark in results.remarks), *entries, *ending])


def read_session(history: History, session_id: str, page: int, turn: str | None) -> str:
    session = history.library.session_by_prefix(session_id, history.scope)
    turn = turn and turn.partition("/")[0]
    if turn:
        found = history.library.find_turn(session.id, turn)
        if found is None:
            raise BadRequestError(f"Session {session.id} has no turn {turn}.")
        session, turn = found[0], history.library.place_of(*found)
    pages = list(_pages(history.transcripts.markdown(session, with_ids=True, with_diffs=False)))
    if turn:
        page = next(number for number, text in enumerate(pages, 1) if f"{turn_mark(turn)}\n" in text)
    if page > len(pages):
        raise BadRequestError(f"The session has {counted(len(pages), 'page')}.")
    return f"Page {page} of {len(pages)} of session {inert.code(session.id)}\n\n{pages[page - 1]}"


def decisions(history: History, query: str, limit: int, minor: bool) -> str:
    catalog = history.decisions

    def entry(decision: Decision, indent: str = "") -> str:
        label = f"{decision.kind} by the {decision.by}{', since superseded' * decision.is_superseded}"
        text = f"{with_fate(label, decision.fate)}: {decision_line(decision)}"
        line = cited_entry(catalog.session_of(decision), Citation.of(decision), decision.time, text)
        return with_paraphrase(indent + line, decision.distilled, indent)

    lines = []
    for decision in listed(catalog, Criteria.parse(query, minor=minor), limit):
        lines.append(entry(decision))
        if (current := catalog.current(decision)) is not decision:
            lines += ("  - The user says that this took its place:", entry(current, "    "))
        if change := catalog.possible_change(decision):
            lines += (f"  - {POSSIBLY_CHANGED.capitalize()}. That is a guess, from this:", entry(change, "    "))
    return "\n".join(lines) or "No decision was found."


def _hit_lines(history: History, hit: Hit, fate: Fate | None) -> Iterator[str]:
    session, turn = hit.passage.session, hit.passage.turn
    assert turn
    if hit.uses and turn.run:
        text, facts = turn.run.command.replace("\n", " ⏎ "), f"succeeded {counted(hit.uses, 'time')}"
    else:
        text, facts = whole_passage(hit, ENTRY_CHARACTERS), f"relevance {hit.relevance:.2f}{', weak' * hit.is_weak}"
    facts = ", ".join(filter(None, (facts, fate_note(fate))))
    yield f"{cited_entry(session, Citation(session.id, turn.id), turn.time, text)} ({facts})"
    if fix := fix_of_passage(history.library, hit.passage):
        yield from (f"  - {label}: {inert.line(text, ENTRY_CHARACTERS)}" for label, text in fix.labelled())


def cited_entry(session: Session, citation: Citation, time: float | None, text: str) -> str:
    return f"- {inert.link(session, citation, time)}: {inert.line(text, ENTRY_CHARACTERS)}"


def _pages(text: str) -> Iterator[str]:
    page = ""
    for line in text.split("\n"):
        for first in range(0, len(line) + 1, PAGE_CHARACTERS - 3):
            piece = f"{'> ' * bool(first)}{line[first : first + PAGE_CHARACTERS - 3]}\n"
            if len(page) + len(piece) > PAGE_CHARACTERS:
                yield page
                page = ""
            page += piece
    yield page
