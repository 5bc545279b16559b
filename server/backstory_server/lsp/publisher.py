"""What the server tells the editor unasked: progress, status and diagnostics."""

import asyncio
import contextlib
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from backstory.live.messages import State
from backstory.live.workspace import Activity
from backstory.progress import Progress, Stage
from backstory_server.lsp.connection import Connection
from backstory_server.lsp.consent import Consent
from backstory_server.lsp.feature import Feature
from backstory_server.lsp.status import current_status, losses_of

STATUS_CHANGED = "backstory/statusChanged"
HISTORY_CHANGED = "backstory/historyChanged"

_PAUSE_SECONDS = 0.1
_TYPING_PAUSE_SECONDS = 0.4
_WORTH_SHOWING = {Stage.READING: 5, Stage.INDEXING: 5, Stage.EMBEDDING: 200}
"""Once the first indexing is over, smaller jobs than these pass without a progress bar."""


class Publisher:
    def __init__(self, server: Connection, features: Sequence[Feature]) -> None:
        self._server, self._features = server, features
        server.history_listeners.append(self.refresh)
        self._woken, self._consent = asyncio.Event(), Consent(server)
        self._token: str | None = None
        self._stage: Stage | None = None
        self._has_been_ready = False
        self._shown_problems: set[str] = set()
        self._checks: dict[str, asyncio.Task[None]] = {}
        self._flagged: set[str] = set()
        self._published: dict[str, list[types.Diagnostic]] = {}
        """For each document's present text. Sending them again would make VS Code drop a request for quick fixes."""

    def wake(self) -> None:
        self._woken.set()

    async def run(self) -> None:
        previous: Activity | None = None
        while True:
            self._woken.clear()
            workspace = self._server.context().workspace
            begun, activity = workspace.take_begun_stages(), workspace.activity()
            with contextlib.suppress(JsonRpcException):
                for progress in (*(() if self._has_been_ready else begun), activity.progress):
                    await self._show_progress(progress)
            self._has_been_ready |= activity.keywords is State.READY and activity.vectors in (State.READY, State.OFF)
            await self._show_status(activity)
            with contextlib.suppress(Exception):  # The status names a library that cannot be opened.
                await self._consent.ask_about_new_patterns()
            if previous is None or _outcome(activity) != _outcome(previous):
                self.refresh()
                if activity.vectors is State.READY:
                    await self._warm_up()
            previous = activity
            await asyncio.sleep(_PAUSE_SECONDS)
            await self._woken.wait()

    def refresh(self) -> None:
        if self._server.profile.has_extension:
            self._server.protocol.notify(HISTORY_CHANGED, {})
        if self._server.profile.refreshes_code_lenses:
            self._server.workspace_code_lens_refresh(None)
        for uri in self._server.documents:
            self._schedule_check(uri)

    def check_soon(self, uri: str) -> None:
        self._published.pop(uri, None)
        self._schedule_check(uri)

    def _schedule_check(self, uri: str) -> None:
        if earlier := self._checks.pop(uri, None):
            earlier.cancel()
        self._checks[uri] = self._server.spawn(self._check(uri))

    async def _warm_up(self) -> None:
        context = self._server.context()
        with contextlib.suppress(Exception):  # The first request will meet the fault too, and report it.
            await self._server.on_engine(lambda: context.history.searcher.warm_up())

    async def _check(self, uri: str) -> None:
        await asyncio.sleep(_TYPING_PAUSE_SECONDS)
        document, found = self._server.documents.get(uri), []
        context = self._server.context(document)

        def diagnostics() -> Iterator[types.Diagnostic | None]:
            for feature in self._features:
                yield from feature.diagnostics(context) if feature.diagnostics and document else ()

        remaining, end = diagnostics(), object()
        while True:
            await self._server.lull()
            if (item := await self._server.on_engine(lambda: next(remaining, end))) is end:
                break
            found += [item] if isinstance(item, types.Diagnostic) else []
        if (found or uri in self._flagged) and found != self._published.get(uri):
            self._published[uri] = found
            version = document.version if document else None
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))
        (self._flagged.add if found else self._flagged.discard)(uri)
        del self._checks[uri]

    async def _show_status(self, activity: Activity) -> None:
        context = self._server.context()
        if self._server.profile.has_extension:
            status = await self._server.on_engine(lambda: current_status(context))
            self._server.protocol.notify(STATUS_CHANGED, msgspec.to_builtins(status))
            return
        for problem in (*activity.problems, *await self._server.on_engine(lambda: losses_of(context))):
            if problem not in self._shown_problems:
                self._shown_problems.add(problem)
                self._server.window_show_message(
                    types.ShowMessageParams(types.MessageType.Warning, f"Backstory: {problem}")
                )

    async def _show_progress(self, progress: Progress | None) -> None:
        bars = self._server.work_done_progress
        if self._token and (progress is None or progress.stage is not self._stage):
            bars.end(self._token, types.WorkDoneProgressEnd())
            bars.tokens.pop(self._token, None)
            self._token = None
        if progress and self._token:
            bars.report(self._token, types.WorkDoneProgressReport(**_shown(progress)))
        elif progress and self._server.profile.shows_progress and self._is_worth_showing(progress):
            token = str(uuid.uuid4())
            await bars.create_async(token)
            self._token, self._stage = token, progress.stage
            bars.begin(token, types.WorkDoneProgressBegin(title="Backstory", **_shown(progress)))

    def _is_worth_showing(self, progress: Progress) -> bool:
        return not self._has_been_ready or progress.total >= _WORTH_SHOWING.get(progress.stage, 0)


def _outcome(activity: Activity) -> object:
    """What the answers to requests depend on."""
    return activity.revision, activity.vectors is State.READY


def _shown(progress: Progress) -> dict[str, Any]:
    percentage = 100 * progress.done // progress.total if progress.total else None
    return {"message": f"{progress.stage} {progress.outlook}".strip(), "percentage": percentage}
