"""`backstory/sessions`: the workspace's sessions, newest first, a page at a time."""

from typing import Annotated

from msgspec import Meta, Struct

from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.rows.sessions import ListRow, list_row

_Count = Annotated[int, Meta(ge=0, lt=1 << 31)]


class SessionsParams(Struct):
    limit: _Count = 100
    offset: _Count = 0
    all: bool = False


def sessions(context: Context, params: SessionsParams) -> list[ListRow]:
    history = context.workspace.history(everything=params.all)
    return [
        list_row(history, session) for session in history.library.sessions(history.scope, params.limit, params.offset)
    ]


FEATURE = Feature(methods=(Route("backstory/sessions", sessions, SessionsParams),))
