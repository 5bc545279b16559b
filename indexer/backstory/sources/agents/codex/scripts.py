"""Newer models call their tools from JavaScript, which is never run here.

Paginated rollouts record what a script did as items. Where there are none, its string literals tell.
"""

import re
from typing import Any

from msgspec.structs import replace

from backstory.domain import Outcome
from backstory.sources.agents.codex import outputs, tools
from backstory.sources.toolkit import calls, patches
from backstory.sources.toolkit.calls import Request, Result, Tool
from backstory.sources.toolkit.conversation import Conversation
from backstory.sources.toolkit.values import as_list, embedded_object, first_text, joined_text

NAME = "exec"

_COMMAND = re.compile(r"""\b(?:cmd|command)["']?\s*:\s*(String\.raw\s*)?(["'`])""")
_DIRECTORY = re.compile(r"""\bworkdir["']?\s*:\s*(String\.raw\s*)?(["'`])""")
_CALLED_TOOL = re.compile(r"\btools\.(\w+)")
_SHELLS = {"exec_command", "shell_command"}


class Scripts:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._running: dict[str, str] = {}
        """Their code, by key."""
        self._untold: set[str] = set()
        """Those of whose work no item has told so far."""

    def __contains__(self, key: str) -> bool:
        return key in self._running

    def start(self, key: str, code: str, time: float | None, *, expects_items: bool) -> None:
        conversation, patch = self._conversation, patches.patches_in_javascript(code)
        request = Request(NAME, Tool.PATCH if patch else Tool.OTHER, {"input": patch}, conversation.directory)
        conversation.call(key, request, time)
        self._running[key] = code
        self._untold.add(key)
        if expects_items:
            conversation.hidden.add(conversation.calls[key].turn.id)

    def note_item(self, item: dict[str, Any]) -> None:
        if first_text(item, "call_id", "id") not in self._conversation.calls:
            self._untold.clear()

    def finish(self, key: str, output: Any, time: float | None) -> None:
        conversation, code, whole = self._conversation, self._running.pop(key), outputs.result(output)
        if (call := conversation.calls.get(key)) is None:
            return
        shell = _shell_request(code, call.request.directory)
        of_shell = tools.with_reads(shell, _result_of_commands(output, whole)) if shell else whole
        # The item of a command that is still running, or that the user has just declined, is yet to come.
        if key in self._untold and of_shell.outcome is not Outcome.UNKNOWN:
            conversation.hidden.discard(call.turn.id)
        if call.request.tool is not Tool.PATCH:
            called = ", ".join(dict.fromkeys(_CALLED_TOOL.findall(code)))
            call.request = shell or replace(call.request, arguments={"description": called})
            conversation.result(key, of_shell, time)
            return
        conversation.result(key, replace(whole, touches=call.result.touches if call.result else None), time)
        if shell and call.turn.id not in conversation.hidden:
            conversation.finished_call(shell, of_shell, time)


def _shell_request(code: str, directory: str) -> Request | None:
    """All of the script's commands as one."""
    if _SHELLS.isdisjoint(_CALLED_TOOL.findall(code)):
        return None
    commands, own = patches.javascript_strings(code, _COMMAND), set(patches.javascript_strings(code, _DIRECTORY))
    arguments = {"cmd": "\n".join(commands), "workdir": own.pop() if len(own) == 1 else ""}
    return Request(NAME, Tool.SHELL, arguments, directory)


def _result_of_commands(output: Any, whole: Result) -> Result:
    """A script goes on after a command fails, so only a status that it printed tells how that went."""
    if whole.outcome is not Outcome.APPLIED:
        return Result(whole.outcome)
    printed = [text for block in as_list(output) or [output] if (text := outputs.split(joined_text(block))[1])]
    results = [_printed_result(text) for text in printed]
    telling = next((each for each in results if each.outcome is Outcome.FAILED), results[-1] if results else Result())
    return replace(telling, output="\n".join(each.output for each in results))


def _printed_result(text: str) -> Result:
    fields = embedded_object(text)
    return calls.shell_result(fields.get("exit_code"), first_text(fields, "output") or text, Outcome.UNKNOWN)
