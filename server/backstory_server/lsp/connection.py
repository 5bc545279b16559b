"""What handlers and background tasks may use of the server: the workspace, the engine's thread and the editor."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcServerNotInitialized
from pygls.lsp.server import LanguageServer

from backstory import __version__
from backstory.errors import WRITE_PATIENCE_SECONDS, BadRequestError, BusyError
from backstory.history import History
from backstory.live.workspace import LiveWorkspace
from backstory.processes.lanes import Lane
from backstory_server.lsp.client import EditorSettings, Profile
from backstory_server.lsp.documents import Document
from backstory_server.lsp.protocol import Protocol

_log = logging.getLogger(__name__)

_WRITE_RETRY_SECONDS = 0.02
_LULL_SECONDS, _LONGEST_WAIT_FOR_A_LULL = 0.04, 3

Result = TypeVar("Result")


@dataclass
class Context:
    workspace: LiveWorkspace
    profile: Profile
    settings: EditorSettings
    buffer: Document | None = None
    """The document that the request's `textDocument` names."""
    follow_ups: list[Callable[["Connection"], Awaitable[object]]] = field(default_factory=list)
    """Talk with the editor, such as showing a document. It runs on the event loop before the reply is sent."""

    @cached_property
    def history(self) -> History:
        return self.workspace.history()

    @property
    def document(self) -> Document:
        if self.buffer is None:
            raise BadRequestError("The request names no document.")
        return self.buffer


class Connection(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        # Whole buffers are synchronised because pygls breaks lines at characters that LSP does not.
        sync = types.TextDocumentSyncKind.Full
        super().__init__("backstory", __version__, text_document_sync_kind=sync, protocol_cls=Protocol)
        self.profile, self.settings = Profile(), EditorSettings()
        self.documents: dict[str, Document] = {}
        self.history_listeners: list[Callable[[], None]] = []
        self._live: LiveWorkspace | None = None
        self._open_requests, self._last_reply = 0, 0.0
        self._engine, self._writing = Lane("engine"), asyncio.Lock()
        self._tasks: set[asyncio.Task[Any]] = set()

    def context(self, document: Document | None = None) -> Context:
        if self._live is None:
            raise JsonRpcServerNotInitialized
        return Context(self._live, self.profile, self.settings, document)

    async def on_engine(self, work: Callable[[], Result]) -> Result:
        """Cancelling drops work that has not started."""
        return await asyncio.get_running_loop().run_in_executor(self._engine, work)

    async def write(self, work: Callable[[], Result]) -> Result:
        """As `on_engine`. Writes keep their order, and wait for other processes without holding up any read."""
        deadline = time.monotonic() + WRITE_PATIENCE_SECONDS
        async with self._writing:
            while True:
                try:
                    return await self.on_engine(work)
                except BusyError:
                    if time.monotonic() > deadline:
                        raise
                await asyncio.sleep(_WRITE_RETRY_SECONDS)

    async def lull(self) -> None:
        """Wait for a pause in the requests, so that background work does not hold one up."""
        deadline = time.monotonic() + _LONGEST_WAIT_FOR_A_LULL
        while (now := time.monotonic()) < deadline and (self._open_requests or now < self._last_reply + _LULL_SECONDS):
            await asyncio.sleep(_LULL_SECONDS)

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def history_changed(self) -> None:
        """Have lenses, diagnostics and views asked for again."""
        for listener in self.history_listeners:
            listener()

    @contextmanager
    def _answering(self) -> Iterator[None]:
        self._open_requests += 1
        try:
            yield
        finally:
            self._open_requests -= 1
            self._last_reply = time.monotonic()

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            _log.error("A background task failed", exc_info=error)
