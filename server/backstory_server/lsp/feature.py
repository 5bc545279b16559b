"""What a feature module declares, and what its handlers are given.

Handlers are plain functions. They run one at a time on the engine's thread, never on the event loop, and get the
buffer as it was when the request arrived.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from lsprotocol import types
from msgspec import Struct

from backstory_server.lsp.connection import Context


class DocumentId(Struct):
    uri: str


class Position(Struct):
    line: int
    character: int

    def as_lsp(self) -> types.Position:
        return types.Position(max(self.line, 0), max(self.character, 0))


class NoParams(Struct):
    pass


Handler = Callable[[Context, Any], Any]


@dataclass(frozen=True)
class Route:
    """A standard method takes lsprotocol's parameters and `options`; a custom method or a command takes a Struct."""

    name: str
    handler: Handler
    params: type[Struct] | None = None
    options: Any = None
    writes: bool = False
    """The handler writes to the library, and is run again for as long as another process is doing so."""


@dataclass(frozen=True, kw_only=True)
class Feature:
    order: int = 50
    """Where several features answer one request, lower numbers come first."""
    methods: tuple[Route, ...] = ()
    commands: tuple[Route, ...] = ()
    """For `workspace/executeCommand`, each with one object as its argument."""
    hover: Callable[[Context, types.HoverParams], types.Hover | None] | None = None
    code_actions: Callable[[Context, types.CodeActionParams], Iterable[types.CodeAction]] | None = None
    document_links: Callable[[Context], Iterable[types.DocumentLink]] | None = None
    diagnostics: Callable[[Context], Iterable[types.Diagnostic | None]] | None = None
    """For the buffer, a moment after it or the history changes. Yield None to let other requests through."""


def markdown_hover(text: str, range: types.Range | None = None) -> types.Hover:
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), range)
