"""`backstory/forget`. The client has asked the user already."""

from msgspec import Struct

from backstory.library.erasure import forgetting
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.lsp.links import saved_session


class ForgetParams(Struct):
    session: str


def forget(context: Context, params: ForgetParams) -> None:
    history = context.history
    forgetting.forget(history.library, [saved_session(history, params.session)])
    context.workspace.catch_up()


FEATURE = Feature(methods=(Route("backstory/forget", forget, ForgetParams, writes=True),))
