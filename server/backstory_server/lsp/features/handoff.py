"""Carry on from a session: with its context in a new one, or by resuming it."""

from msgspec import Struct

from backstory.errors import BackstoryError
from backstory.handoff.pack import DEFAULT_BUDGET
from backstory.handoff.resume import CannotResumeError, Resumption, resumption
from backstory.handoff.work import latest_work
from backstory.pack_subjects import context_pack_of
from backstory.text.titles import shown_title
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.lsp.links import saved_session


class ContextParams(Struct):
    session: str | None = None
    budget: int = DEFAULT_BUDGET


class Pack(Struct):
    text: str
    title: str
    """Of the session that it carries on from."""


class ResumeParams(Struct):
    session: str
    shell: str = ""


class Refusal(Struct):
    problem: str


def pack(context: Context, params: ContextParams) -> Pack:
    history, library = context.history, context.history.library
    text = context_pack_of(history, params.budget, [params.session] if params.session else [])
    if not text:
        raise BackstoryError("This workspace has no session to hand over yet.")
    last = (
        library.session_by_prefix(params.session, history.scope)
        if params.session
        else latest_work(library, history.scope)[-1].session
    )
    return Pack(text, history.hidden(shown_title(last)))


def resume(context: Context, params: ResumeParams) -> Resumption | Refusal:
    try:
        return resumption(context.history.library, saved_session(context.history, params.session), params.shell)
    except CannotResumeError as error:
        return Refusal(str(error))


FEATURE = Feature(
    methods=(Route("backstory/context", pack, ContextParams), Route("backstory/resume", resume, ResumeParams))
)
