"""Have a language model grade a search's top hits, so that search can be scored without labels."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from msgspec import Struct

from backstory.distillation.asking import shaped
from backstory.distillation.framing import batches, framed, instructions, section, with_verdicts
from backstory.domain import Session
from backstory.library.library import Library
from backstory.search.evaluation import Case
from backstory.search.searcher import Hit, Method, Searcher
from backstory.summaries.excerpts import closing_report, lead, requests
from backstory.text.plain import one_line

GRADED_DEPTH = 3
_REQUESTS, _PASSAGES = 6, 2
_OPENING_CHARACTERS, _REQUEST_CHARACTERS, _PASSAGE_CHARACTERS, _QUERY_CHARACTERS = 500, 160, 600, 500

Grades = dict[tuple[int, str], bool]
"""Whether a session is relevant, by the query's line and the session's id."""


class Searched(Struct, frozen=True):
    case: Case
    hits: dict[Method, list[Hit]]


class Grading(Struct, frozen=True):
    line: int
    sessions: list[str]
    prompt: str


class Unmet(Struct, frozen=True):
    """A query whose first hit was not judged relevant."""

    line: int
    query: str
    rank: int | None
    found: list[str]


class JudgedScore(Struct, frozen=True, rename={"hit_1": "hit@1", "hit_3": "hit@3"}):
    method: Method
    queries: int
    hit_1: float
    hit_3: float
    misses: list[Unmet]


class Agreement(Struct, frozen=True, rename="camel"):
    """Counts the graded hits of the queries that have labels, by who takes them for relevant."""

    share: float
    both: int
    neither: int
    only_judge: int
    only_labels: int


class _Grade(Struct):
    conversation: str
    relevant: bool


class _Grades(Struct):
    conversations: list[_Grade]


def searched(searcher: Searcher, cases: Sequence[Case], methods: Sequence[Method]) -> list[Searched]:
    return [Searched(c, {way: searcher.search(c.query, GRADED_DEPTH, method=way) for way in methods}) for c in cases]


def gradings(
    library: Library, search: Searched, redact: Callable[[str], str], context_tokens: int
) -> Iterator[Grading]:
    """The model sees no label, no rank and no method, and none of what a model wrote."""
    hits = [hit for found in search.hits.values() for hit in found]
    sessions = {hit.passage.session.id: hit.passage.session for hit in hits}
    shown = {id: _excerpts(library, sessions[id], hits) for id in sorted(sessions)}
    opening, query = instructions("grading_prompt"), one_line(redact(search.case.typed), _QUERY_CHARACTERS)
    for batch in batches(list(shown), shown.__getitem__, opening + query, context_tokens):
        sections = (section(f"c{number}", shown[id]) for number, id in enumerate(batch, 1))
        yield Grading(search.case.line, batch, framed(opening, [section("s1 the search", query), *sections]))


def checked_grades(grading: Grading, answer: Any) -> Grades:
    """Raises `ValueError` unless the answer grades every session."""
    grades = ((each.conversation, each.relevant) for each in shaped(answer, _Grades).conversations)
    return {(grading.line, id): is_relevant for id, is_relevant in with_verdicts(grading.sessions, "c", grades)}


def wholly_graded(searches: Sequence[Searched], grades: Grades) -> list[Searched]:
    return [each for each in searches if all((each.case.line, id) in grades for id in _ids(each.hits))]


def judged_score(searches: Sequence[Searched], grades: Grades, method: Method) -> JudgedScore:
    """`searches` are wholly graded, and there is at least one."""
    ranks, misses = [], []
    for search in searches:
        line, found = search.case.line, [hit.passage.session.id for hit in search.hits[method]]
        ranks.append(rank := next((rank for rank, id in enumerate(found, 1) if grades[line, id]), None))
        misses += [Unmet(line, search.case.typed, rank, found)] * (rank != 1)
    first, any_place = fmean(rank == 1 for rank in ranks), fmean(rank is not None for rank in ranks)
    return JudgedScore(method, len(searches), round(first, 3), round(any_place, 3), misses)


def agreement(searches: Sequence[Searched], grades: Grades) -> Agreement | None:
    """None without labels."""
    labelled = (search for search in searches if search.case.sessions)
    said = Counter((grades[s.case.line, id], id in s.case.sessions) for s in labelled for id in _ids(s.hits))
    if not said:
        return None
    both, neither = said[True, True], said[False, False]
    return Agreement(round((both + neither) / said.total(), 3), both, neither, said[True, False], said[False, True])


def _ids(hits: Mapping[Method, list[Hit]]) -> set[str]:
    return {hit.passage.session.id for found in hits.values() for hit in found}


def _excerpts(library: Library, session: Session, hits: Sequence[Hit]) -> str:
    turns = library.turns(session)
    asked, ended = requests(turns)[:_REQUESTS], closing_report(turns)
    passages = sorted({hit.passage.text for hit in hits if hit.passage.session.id == session.id})[:_PASSAGES]
    return "\n".join(
        [
            f"Title: {session.title}",
            *(f"Asked: {lead(t.text, _REQUEST_CHARACTERS if n else _OPENING_CHARACTERS)}" for n, t in enumerate(asked)),
            *(f"Passage: {one_line(text, _PASSAGE_CHARACTERS)}" for text in passages),
            *([f"Ended: {lead(ended.text, _OPENING_CHARACTERS)}"] if ended else []),
        ]
    )
