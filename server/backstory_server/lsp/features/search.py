"""The whole query in, ranked rows out: alone from `backstory/search`, and with remarks from `backstory/results`."""

from typing import Annotated

from msgspec import Meta, Struct

from backstory.library.touches import project_file, touches_of
from backstory.search.query.completing import completions
from backstory.search.query.parsing import parse_query
from backstory.search.results import results_of
from backstory.system import canonical_path
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.rows import DEFAULT_LIMIT
from backstory_server.rows.hits import HitRow, hit_row


class SearchParams(Struct, rename="camel"):
    query: str
    limit: Annotated[int, Meta(ge=0)] | None = None
    all: bool | None = None
    active_document: str | None = None


class FiltersParams(Struct):
    query: str
    all: bool = False


class ResultsRow(Struct):
    rows: list[HitRow]
    total: int
    remarks: list[str]


def results(context: Context, params: SearchParams) -> ResultsRow:
    history = context.workspace.history(everything=bool(params.all))
    limit, active = DEFAULT_LIMIT if params.limit is None else params.limit, params.active_document or ""
    file = project_file(history.library, history.scope, canonical_path(active)) if active.startswith("file:") else None
    touches = touches_of(history.library, history.scope, file) if file else ()
    found = results_of(history.searcher, parse_query(params.query), limit, frozenset(t.session_key for t in touches))
    return ResultsRow([hit_row(history, hit) for hit in found.hits], found.total, found.remarks)


def search(context: Context, params: SearchParams) -> list[HitRow]:
    return results(context, params).rows


def filters(context: Context, params: FiltersParams) -> list[str]:
    history = context.workspace.history(everything=params.all)
    return completions(history.library, history.scope, params.query)


FEATURE = Feature(
    methods=(
        Route("backstory/results", results, SearchParams),
        Route("backstory/search", search, SearchParams),
        Route("backstory/filters", filters, FiltersParams),
    )
)
