"""Score a user's own labelled queries, each against the history as it stood on the query's date."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from backstory.errors import BackstoryError
from backstory.library.library import Library
from backstory.projects.scope import Scope
from backstory.search.query.moments import parse_moment
from backstory.search.query.parsing import Query, parse_query
from backstory.search.searcher import Method, Searcher
from backstory.text.plain import decode_file, split_lines

DEPTH = 10


class Case(Struct, frozen=True):
    line: int
    typed: str
    query: Query
    sessions: frozenset[str]
    """Empty if it has no label."""


class Miss(Struct, frozen=True):
    """A query whose right session was not first."""

    line: int
    query: str
    rank: int | None
    expected: list[str]
    found: list[str]


class Score(Struct, frozen=True, rename={"hit_1": "hit@1", "hit_3": "hit@3", "hit_10": "hit@10"}):
    method: Method
    queries: int
    hit_1: float
    hit_3: float
    hit_10: float
    mrr: float
    misses: list[Miss]


class _Label(Struct):
    query: str
    sessions: list[str] | str = []
    session: str | None = None
    date: str | None = None


def read_cases(file: Path, library: Library, scope: Scope, *, needs_labels: bool = True) -> list[Case]:
    """A JSON object a line: `query`, the right `sessions` by id or prefix, and optionally `date`."""
    try:
        text = decode_file(file.read_bytes())
    except UnicodeDecodeError as error:
        raise BackstoryError(f"{file} is not UTF-8: {error.reason} at byte {error.start}.") from None
    cases = []
    for number, line in enumerate(split_lines(text), 1):
        try:
            if line.strip():
                cases.append(_case(number, msgspec.json.decode(line, type=_Label), library, scope, needs_labels))
        except (msgspec.DecodeError, BackstoryError) as error:
            raise BackstoryError(f"{file}, line {number}: {error}") from None
    if not cases:
        raise BackstoryError(f"{file} holds no queries.")
    return cases


def evaluate(searcher: Searcher, cases: Sequence[Case], method: Method) -> Score:
    ranks, misses = [], []
    for case in cases:
        found = [hit.passage.session.id for hit in searcher.search(case.query, DEPTH, method=method)]
        rank = next((rank for rank, session in enumerate(found, 1) if session in case.sessions), None)
        ranks.append(rank or float("inf"))
        if rank != 1:
            misses.append(Miss(case.line, case.typed, rank, sorted(case.sessions), found[:3]))
    first, third, tenth = (round(fmean(rank <= depth for rank in ranks), 3) for depth in (1, 3, DEPTH))
    return Score(method, len(cases), first, third, tenth, round(fmean(1 / rank for rank in ranks), 3), misses)


def _case(line: int, label: _Label, library: Library, scope: Scope, needs_labels: bool) -> Case:
    named = [label.sessions] if isinstance(label.sessions, str) else [*label.sessions, *filter(None, [label.session])]
    sessions = [library.session_by_prefix(prefix, scope) for prefix in named]
    if needs_labels and not sessions:
        raise BackstoryError("`sessions` names no session.")
    query = parse_query(label.query)
    if label.date:
        is_whole_day = re.fullmatch(r"\d{4}[-/]\d\d?[-/]\d\d?", label.date.strip())
        end = parse_moment(label.date.strip()) + (86400 if is_whole_day else 0)
        if sessions and all(session.started >= end for session in sessions):
            raise BackstoryError(f"None of its sessions had begun by {label.date}.")
        query = replace(query, before=min(end, query.before or end))
    return Case(line, label.query, query, frozenset(session.id for session in sessions))
