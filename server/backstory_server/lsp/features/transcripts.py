"""Reading a transcript: an outline of its prompts, folding, and links from touched files back into the workspace."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from backstory.library.touches import project_file
from backstory.system import on_disk
from backstory.transcripts.files import SUFFIX
from backstory.transcripts.structure import blocks, exchanges, touched_paths
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route


def outline(context: Context, _: types.DocumentSymbolParams) -> list[types.DocumentSymbol] | None:
    document = context.document
    if not document.uri.endswith(SUFFIX):
        return None
    return [
        types.DocumentSymbol(
            name=exchange.title,
            kind=types.SymbolKind.String,
            range=types.Range(document.range(exchange.first).start, document.range(exchange.last).end),
            selection_range=document.range(exchange.first),
        )
        for exchange in exchanges(document.lines)
    ]


def folding(context: Context, _: types.FoldingRangeParams) -> list[types.FoldingRange] | None:
    if not context.document.uri.endswith(SUFFIX):
        return None
    lines = context.document.lines
    spans = [*((exchange.first, exchange.last) for exchange in exchanges(lines)), *blocks(lines)]
    return [types.FoldingRange(first, last) for first, last in sorted(spans) if last > first]


def file_links(context: Context) -> Iterator[types.DocumentLink]:
    document = context.document
    if not document.uri.endswith(SUFFIX):
        return
    history = context.history
    session = history.transcripts.session_of(document.uri, document.text)
    for line, start, end, path in touched_paths(document.lines, history.library.turns(session)) if session else ():
        # The session may have worked in another worktree, so the link leads into the one that is open.
        file = project_file(history.library, history.scope, path)
        target = Path(on_disk(f"{file.project.checkout}/{file.path}")) if file else None
        if target and target.is_file():
            yield types.DocumentLink(document.range(line, start, end), target.as_uri())


def keep_current(context: Context) -> Iterator[None]:
    """The indexer leaves long sessions' files alone, and this is called whenever the history has changed."""
    history, document = context.history, context.document
    session = history.transcripts.session_of(document.uri, document.text)
    if session and not history.library.is_excluded(session, history.scope):
        history.transcripts.refresh(session)
    yield None


FEATURE = Feature(
    diagnostics=keep_current,
    document_links=file_links,
    methods=(
        Route(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, outline, options=types.DocumentSymbolOptions(label="Backstory")),
        Route(types.TEXT_DOCUMENT_FOLDING_RANGE, folding),
    ),
)
