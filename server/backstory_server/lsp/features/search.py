"""`backstory/search`: the whole query in, ranked rows out."""

from typing import Annotated

from msgspec import Meta, Struct

from backstory.search.query import parse_query
from backstory_server.lsp.feature import Context, Feature, Route
from backstory_server.rows import DEFAULT_LIMIT, HitRow, hit_row


class SearchParams(Struct):
    query: str
    limit: Annotated[int, Meta(ge=0)] | None = None
    all: bool | None = None


def search(context: Context, params: SearchParams) -> list[HitRow]:
    history = context.workspace.history(everything=bool(params.all))
    hits = history.searcher.search(parse_query(params.query), DEFAULT_LIMIT if params.limit is None else params.limit)
    return [hit_row(history, hit) for hit in hits]


FEATURE = Feature(methods=(Route("backstory/search", search, SearchParams),))
