"""`workspace/symbol`: search in any editor's own symbol picker."""

import re

from lsprotocol import types

from backstory.errors import BadRequestError
from backstory.search.query.parsing import parse_query
from backstory.search.searcher import Hit
from backstory.sources import agent_name
from backstory.text.dates import day
from backstory.text.titles import shown_title
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.lsp.links import lsp_location

_LIMIT = 15
_LIMIT_AMONG_SYMBOLS = 3
_MEANT_FOR_US = re.compile(r"\?.+|.+\?|[^\s-]+(?:-[^\s-]+){2,}-?")
"""No identifier holds a question mark, and few hold two hyphens."""


def symbols(context: Context, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    typed = params.query
    if not context.settings.workspace_symbols:
        return []
    if not context.profile.is_vscode:
        return [_symbol(context, hit) for hit in _search(context, typed, _LIMIT)]
    if not _MEANT_FOR_US.fullmatch(typed):
        return [_symbol(context, hit) for hit in _search(context, typed, _LIMIT_AMONG_SYMBOLS)] if typed else []
    # VS Code drops names that do not match the input and sorts the rest, so each name repeats it, with its rank.
    hits = _search(context, re.sub(r"[-_?]", " ", typed), _LIMIT)
    return [_symbol(context, hit, f"{typed} {rank:02} ") for rank, hit in enumerate(hits, 1)]


def _search(context: Context, typed: str, limit: int) -> list[Hit]:
    try:
        query = parse_query(typed)
    except BadRequestError:
        return []  # A picker asks at each keystroke, half-typed dates included, and has no place for a message.
    return context.history.searcher.listing(query, limit).hits


def _symbol(context: Context, hit: Hit, prefix: str = "") -> types.SymbolInformation:
    session, turn = hit.passage.session, hit.passage.turn
    assert turn
    return types.SymbolInformation(
        name=prefix + shown_title(session),
        kind=types.SymbolKind.Event,
        location=lsp_location(context.history.transcripts.locate_text(session, turn, hit.passage.start)),
        container_name=f"{agent_name(session.agent)} · {day(session.updated)}" + " · weak match" * hit.is_weak,
    )


FEATURE = Feature(methods=(Route(types.WORKSPACE_SYMBOL, symbols),))
