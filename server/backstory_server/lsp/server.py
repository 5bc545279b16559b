"""The server's life cycle and its dispatch. What it answers is in `features/`."""

import asyncio
import gc
import logging
import os
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from backstory.errors import BackstoryError, BadRequestError, describe
from backstory.library.failures import LibraryError
from backstory.live.workspace import LiveWorkspace
from backstory.processes.children import Child
from backstory.system import canonical_path, is_running, on_disk
from backstory.text.plain import decode_file
from backstory_server.lsp.client import SETTINGS_SECTION, Profile
from backstory_server.lsp.connection import Connection
from backstory_server.lsp.documents import MAX_DOCUMENT_CHARACTERS, Document
from backstory_server.lsp.feature import Feature, Route
from backstory_server.lsp.publisher import Publisher

_log = logging.getLogger(__name__)

_REQUEST_FAILED = types.LSPErrorCodes.RequestFailed.value
_EDITOR_CHECK_SECONDS = 2


class Server(Connection):
    def __init__(self, load_features: Callable[[], list[Feature]], spare_worker: Child) -> None:
        super().__init__()
        self._load_features, self._spare_worker = load_features, spare_worker
        self._root: str | None = None
        self._features: list[Feature] = []
        self._publisher = Publisher(self, self._features)
        self._register_life_cycle()

    def close(self) -> None:
        if self._live:
            self._live.close()

    def report_server_error(self, error: Exception, source: Any) -> None:
        """A failed request has had its reply; pygls would show a pop-up as well."""
        _log.error("%s", describe(error))

    def _register_features(self) -> None:
        self._features += self._load_features()
        for feature in self._features:
            for route in feature.methods:
                self.feature(route.name, route.options)(self._handler(route))
            for route in feature.commands:
                self.command(route.name)(self._command_handler(route))
        gc.freeze()  # Otherwise each full collection walks all that was imported, and a request waits for it.

    def _handler(self, route: Route) -> Callable[[Any], Awaitable[Any]]:
        async def handle(params: Any) -> Any:
            return await self._answer(route, params)

        return handle

    def _command_handler(self, route: Route) -> Callable[..., Awaitable[Any]]:
        async def handle(*arguments: Any) -> Any:
            return await self._answer(route, arguments[0] if arguments else None)

        return handle

    async def _answer(self, route: Route, params: Any) -> Any:
        try:
            params = msgspec.convert(params or {}, route.params) if route.params else params
        except msgspec.ValidationError as error:
            raise JsonRpcInvalidParams(f"{route.name}: {error}") from None
        named = getattr(params, "text_document", None)
        context = self.context(self.documents.get(named.uri) if named else None)

        def work() -> Any:
            if named and context.buffer is None:
                context.buffer = self._read_unopened(named.uri)
            result = route.handler(context, params)
            return msgspec.to_builtins(result) if _holds_rows(result) else result

        try:
            with self._answering():
                result = await (self.write if route.writes else self.on_engine)(work)
        except BadRequestError as error:
            raise JsonRpcInvalidParams(str(error)) from None
        except Exception as error:
            context.workspace.note_failure(error)
            if not isinstance(error, (BackstoryError, OSError, LibraryError)):
                _log.exception("%s failed", route.name)
            raise JsonRpcException(describe(error), _REQUEST_FAILED) from None
        for follow_up in context.follow_ups:
            await follow_up(self)
        return result

    def _document(self, uri: str, text: str, language: str, version: int | None) -> Document:
        encoding = self.workspace.position_encoding or types.PositionEncodingKind.Utf16
        return Document(uri, text, language, version, types.PositionEncodingKind(encoding).value)

    def _read_unopened(self, uri: str) -> Document:
        file = Path(on_disk(canonical_path(uri)))
        is_readable = uri.startswith("file:") and file.is_file() and file.stat().st_size <= MAX_DOCUMENT_CHARACTERS
        return self._document(uri, decode_file(file.read_bytes(), "replace") if is_readable else "", "", None)

    def _register_life_cycle(self) -> None:
        @self.feature(types.INITIALIZE)
        def initialize(params: types.InitializeParams) -> None:
            loop = asyncio.get_running_loop()
            self.profile = Profile.of(params)
            self._configure(params.initialization_options)
            self._root = params.root_uri or params.root_path
            self._live = LiveWorkspace(self._folders(), lambda: self._wake_publisher(loop), self._spare_worker)
            self._register_features()  # They are imported while the worker looks through the archives.
            self.spawn(self._load_model_in_a_lull())
            if params.process_id and is_running(params.process_id):
                self.spawn(self._exit_with_editor(params.process_id))

        @self.feature(types.INITIALIZED)
        async def initialized(_: types.InitializedParams) -> None:
            self.spawn(self._publisher.run())
            await self._pull_settings()

        @self.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
        async def configured(params: types.DidChangeConfigurationParams) -> None:
            self._configure(params.settings)
            await self._pull_settings()
            self.history_changed()

        @self.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
        async def folders_changed(_: types.DidChangeWorkspaceFoldersParams) -> None:
            self._root = None
            workspace, folders = self.context().workspace, self._folders()
            await self.on_engine(lambda: workspace.reopen(folders))

        @self.feature(types.TEXT_DOCUMENT_DID_OPEN)
        @self.feature(types.TEXT_DOCUMENT_DID_CHANGE)
        def changed(params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
            held = self.workspace.get_text_document(params.text_document.uri)
            uri = params.text_document.uri
            self.documents[uri] = self._document(uri, held.source, held.language_id or "", held.version)
            self._publisher.check_soon(uri)

        @self.feature(types.TEXT_DOCUMENT_DID_CLOSE)
        def closed(params: types.DidCloseTextDocumentParams) -> None:
            self.documents.pop(params.text_document.uri, None)
            self._publisher.check_soon(params.text_document.uri)

    def _folders(self) -> list[str]:
        uris = [folder.uri for folder in self.workspace.folders.values()] or ([self._root] if self._root else [])
        return [canonical_path(uri) for uri in uris]

    def _configure(self, given: Any) -> None:
        self.settings, problems = self.settings.updated(given)
        for problem in problems:
            self.window_show_message(types.ShowMessageParams(types.MessageType.Warning, problem))

    async def _pull_settings(self) -> None:
        if self.profile.answers_configuration:
            item = types.ConfigurationItem(section=SETTINGS_SECTION)
            for given in await self.workspace_configuration_async(types.ConfigurationParams([item])) or ():
                self._configure(given)

    async def _load_model_in_a_lull(self) -> None:
        self._last_reply = time.monotonic()  # That to `initialize`.
        await self.lull()
        self.context().workspace.allow_model()

    def _wake_publisher(self, loop: asyncio.AbstractEventLoop) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(self._publisher.wake)

    async def _exit_with_editor(self, process_id: int) -> None:
        """The end of input says so too, unless some other process has inherited the pipe."""
        while is_running(process_id):
            await asyncio.sleep(_EDITOR_CHECK_SECONDS)
        self.close()
        os._exit(0)


def _holds_rows(result: object) -> bool:
    """pygls serialises lsprotocol's types, and msgspec ours."""
    return isinstance(result[0] if isinstance(result, list) and result else result, msgspec.Struct)
