"""Drive the real server over LSP, as an editor would, and print what it answers."""

import asyncio
import os
import re
import sys
from typing import Any

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from rich.console import Console
from rich.markdown import Markdown
from rich.padding import Padding
from rich.text import Text

from backstory import __version__
from backstory.errors import BackstoryError
from backstory_server.demo.sample import Sample

_QUERY = "grid too wide for the page"
_KEYWORD_QUERY = "retries after an outage"
_HOVERED_FILE, _HOVERED_TEXT = "courier/retry.py", "random.uniform"
_NOTE, _HEADING = "NOTES.md", "## Why do retries"


async def run_tour(sample: Sample, console: Console) -> None:
    client = LanguageClient("backstory-demo", __version__)
    client.feature(types.WINDOW_SHOW_MESSAGE)(lambda _: None)
    await client.start_io(sys.executable, "-P", "-m", "backstory_server", "serve", env=sample.environment())
    try:
        parameters = types.InitializeParams(types.ClientCapabilities(), os.getpid(), root_uri=sample.project.as_uri())
        await client.initialize_async(parameters)
        client.initialized(types.InitializedParams())
        tour = _Tour(client, sample, console)
        has_vectors = await tour.wait_for_indexes()
        await tour.search(_QUERY if has_vectors else _KEYWORD_QUERY)
        await tour.hover()
        await tour.insert()
        await client.shutdown_async(None)
    finally:
        client.exit(None)
        await client.stop()  # type: ignore[no-untyped-call]


class _Tour:
    def __init__(self, client: LanguageClient, sample: Sample, console: Console) -> None:
        self._client, self._sample, self._console = client, sample, console

    async def wait_for_indexes(self) -> bool:
        """Returns whether there are vectors."""
        with self._console.status("Starting the server") as spinner:
            while True:
                status = await self._ask("backstory/status", {})
                if status.keywords == "ready" and status.vectors in ("ready", "unavailable", "off"):
                    break
                if status.keywords != "ready" and status.problems:
                    raise BackstoryError(" ".join(status.problems))
                if status.progress:
                    spinner.update(f"{status.progress.stage} {status.progress.amount}")
                await asyncio.sleep(0.1)
        self._console.print(f"Indexed {status.sessions} sessions of Courier, a made-up webhook service.")
        for problem in status.problems:
            self._console.print(Text(problem, "yellow"))
        return bool(status.vectors == "ready")

    async def search(self, query: str) -> None:
        self._heading(f"1. Search for “{query}”")
        for row in _required(await self._ask("backstory/search", {"query": query, "limit": 2}), "search"):
            self._show(Text.assemble((row["title"], "bold"), "\n", (row["snippet"], "dim")))

    async def hover(self) -> None:
        document, line = self._open(_HOVERED_FILE, "python", _HOVERED_TEXT)
        for number, place in ((line, f"line {line + 1}"), (0, "the first line")):
            hover = await self._client.text_document_hover_async(types.HoverParams(document, types.Position(number, 4)))
            if hover and isinstance(hover.contents, types.MarkupContent):
                self._heading(f"2. Hover over {place} of {_HOVERED_FILE}")
                self._show(Markdown(re.sub(r"\]\(file:[^)]*\)", "](#)", hover.contents.value)))
                return
        _required(None, "hover")

    async def insert(self) -> None:
        document, line = self._open(_NOTE, "markdown", _HEADING)
        heading = (self._sample.project / _NOTE).read_text(encoding="utf-8").split("\n")[line]
        self._heading(f"3. Insert under “{heading}” in {_NOTE}")
        below = types.Range(types.Position(line + 1, 0), types.Position(line + 1, 0))
        context = types.CodeActionContext([], trigger_kind=types.CodeActionTriggerKind.Invoked)
        actions = await self._client.text_document_code_action_async(types.CodeActionParams(document, below, context))
        edit = _required(actions, "code action")[0].edit
        self._show(Text(edit.changes[document.uri][0].new_text.strip()))

    def _open(self, name: str, language: str, wanted: str) -> tuple[types.TextDocumentIdentifier, int]:
        file = self._sample.project / name
        text = file.read_text(encoding="utf-8")
        item = types.TextDocumentItem(file.as_uri(), language, 1, text)
        self._client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return types.TextDocumentIdentifier(file.as_uri()), text.count("\n", 0, text.index(wanted))

    async def _ask(self, method: str, params: dict[str, Any]) -> Any:
        return await self._client.protocol.send_request_async(method, params)

    def _heading(self, text: str) -> None:
        self._console.print(Text(f"\n{text}", "bold cyan"))

    def _show(self, content: Text | Markdown) -> None:
        self._console.print(Padding(content, (1, 0, 0, 3), expand=False))


def _required(answer: Any, request: str) -> Any:
    if not answer:
        raise BackstoryError(f"The server gave no answer to the {request} request.")
    return answer
