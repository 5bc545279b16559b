"""Show the user what a new `redact` pattern matches, and erase it only if they agree."""

import asyncio

from lsprotocol import types

from backstory.library.erasure import patterns
from backstory.library.erasure.patterns import Survey
from backstory.status.safety import describe_survey
from backstory_server.lsp.connection import Connection

_ERASE, _KEEP = "Erase for Good", "Not Now"
_TYPING_SECONDS = 3
"""A pattern that is gone again within this time was only half typed."""


class Consent:
    def __init__(self, server: Connection) -> None:
        self._server = server
        self._asked: set[str] = set()

    async def ask_about_new_patterns(self) -> None:
        if not self._server.context().workspace.config.settings.redact:
            return
        for fingerprint in (await self._waiting()).keys() - self._asked:
            self._asked.add(fingerprint)
            self._server.spawn(self._ask(fingerprint))

    async def _ask(self, fingerprint: str) -> None:
        await asyncio.sleep(_TYPING_SECONDS)
        if (waiting := (await self._waiting()).get(fingerprint)) is None:
            self._asked.discard(fingerprint)
            return
        choices = [types.MessageActionItem(title) for title in (_KEEP, _ERASE)]
        request = types.ShowMessageRequestParams(types.MessageType.Warning, _question(*waiting), choices)
        answer = await self._server.window_show_message_request_async(request)
        if answer and answer.title == _ERASE and fingerprint in await self._waiting():
            workspace = self._server.context().workspace
            await self._server.write(lambda: patterns.agree(workspace.history().library, [fingerprint]))
            workspace.catch_up()

    async def _waiting(self) -> dict[str, tuple[int, Survey]]:
        def look() -> dict[int, Survey]:
            history = self._server.context().history
            return patterns.awaiting_consent(history.library, history.config.settings.redact)

        return {each.fingerprint: (number, each) for number, each in (await self._server.on_engine(look)).items()}


def _question(number: int, survey: Survey) -> str:
    # VS Code makes links of Markdown in a message, and a link can run a command.
    examples = "".join(f" “{example.replace('](', '] (')}”" for example in survey.examples)
    return (
        f"Backstory: {describe_survey(number, survey)}{examples} Replace them with [redacted]? This cannot be undone."
    )
