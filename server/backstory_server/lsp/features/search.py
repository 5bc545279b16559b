"""`backstory/search`: the whole query in, ranked rows out."""

from typing import Annotated

from msgspec import Meta, Struct

from backstory.library.touches import project_file, touches_of
from backstory.search.query.parsing import parse_query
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


def search(context: Context, params: SearchParams) -> list[HitRow]:
    history = context.workspace.history(everything=bool(params.all))
    limit, active = DEFAULT_LIMIT if params.limit is None else params.limit, params.active_document or ""
    file = project_file(history.library, history.scope, canonical_path(active)) if active.startswith("file:") else None
    touching = {touch.session_key for touch in touches_of(history.library, history.scope, file)} if file else ()
    hits = history.searcher.search(parse_query(params.query), limit, favoured=touching)
    return [hit_row(history, hit) for hit in hits]


FEATURE = Feature(methods=(Route("backstory/search", search, SearchParams),))
