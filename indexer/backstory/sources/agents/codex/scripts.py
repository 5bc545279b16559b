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
        self._untold: dict[str, tuple[str, float | None]] = {}
        """The code and time of those that are running, and of whose work no item has told so far."""

    def start(self, key: str, code: str, time: float | None, *, expects_items: bool) -> None:
        if expects_items:
            self._untold[key] = code, time
        else:
            self._add_calls(key, code, time)

    def note_item(self, item: dict[str, Any]) -> None:
        if first_text(item, "call_id", "id") not in self._conversation.calls:
            self._untold.clear()

    def finish(self, key: str, output: Any, time: float | None) -> None:
        if key not in self._untold and _commands_of(key) not in self._conversation.calls:
            return
        whole = outputs.result(output)
        of_commands = _result_of_commands(output, whole)
        if untold := self._untold.pop(key, None):
            # The item of a command that is still running, or that the user has just declined, is yet to come.
            ran_commands = not _SHELLS.isdisjoint(_CALLED_TOOL.findall(untold[0]))
            if (of_commands if ran_commands else whole).outcome is not Outcome.UNKNOWN:
                self._add_calls(key, *untold)
        if call := self._conversation.calls.get(_commands_of(key)):
            self._conversation.result(_commands_of(key), tools.with_reads(call.request, of_commands), time)

    def _add_calls(self, key: str, code: str, time: float | None) -> None:
        conversation, called = self._conversation, dict.fromkeys(_CALLED_TOOL.findall(code))
        patch = patches.patches_in_javascript(code)
        commands = [] if _SHELLS.isdisjoint(called) else list(patches.javascript_strings(code, _COMMAND))
        directories = set(patches.javascript_strings(code, _DIRECTORY))
        if patch:
            conversation.call(key, Request(NAME, Tool.PATCH, {"input": patch}, conversation.directory), time)
        if commands:
            arguments = {"cmd": "\n".join(commands), "workdir": directories.pop() if len(directories) == 1 else ""}
            conversation.call(_commands_of(key), Request(NAME, Tool.SHELL, arguments, conversation.directory), time)
        if not patch and not commands:
            conversation.call(key, Request(NAME, Tool.OTHER, {}, conversation.directory), time)
            # Only now, since a call's id is made from its subject.
            call = conversation.calls[key]
            call.request = replace(call.request, arguments={"description": ", ".join(called)})


def _commands_of(key: str) -> str:
    return f"commands of {key}"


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
