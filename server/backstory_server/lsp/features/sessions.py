"""`backstory/sessions`: the workspace's sessions, newest first, a page at a time; and `backstory/rename`."""

from typing import Annotated

from msgspec import Meta, Struct

from backstory.search.query.parsing import parse_query
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.lsp.features.marks import announce
from backstory_server.lsp.links import saved_session
from backstory_server.rows.sessions import ListRow, list_row

_Count = Annotated[int, Meta(ge=0, lt=1 << 31)]


class SessionsParams(Struct):
    limit: _Count = 100
    offset: _Count = 0
    all: bool = False
    query: str = ""


class RenameParams(Struct):
    session: str
    title: str


def sessions(context: Context, params: SessionsParams) -> list[ListRow]:
    history = context.workspace.history(everything=params.all)
    if not params.query.strip():
        return [
            list_row(history, each) for each in history.library.sessions(history.scope, params.limit, params.offset)
        ]
    query = parse_query(f"{params.query} ")
    hits = history.searcher.search(query, params.offset + params.limit)[params.offset :]
    return [list_row(history, hit.passage.session, query.since, query.before) for hit in hits if not hit.is_weak]


def rename(context: Context, params: RenameParams) -> None:
    context.history.rename(saved_session(context.history, params.session), params.title)
    context.workspace.catch_up()
    context.follow_ups.append(announce)


FEATURE = Feature(
    methods=(
        Route("backstory/sessions", sessions, SessionsParams),
        Route("backstory/rename", rename, RenameParams, writes=True),
    )
)
