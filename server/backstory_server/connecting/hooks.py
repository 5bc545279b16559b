"""The hook's entries, for agents that list commands by event."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from backstory_server.connecting.json_text import JsonText, Keys
from backstory_server.connecting.part import Part, Receipt, UnfitFileError
from backstory_server.connecting.program import MODULE_ARGUMENTS, for_sh, for_system_shell, program
from backstory_server.hook.events import DEADLINE_SECONDS, PROMPT, SESSION_END

_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'";|&])+"""
_RUNS_THE_HOOK = re.compile(r"""(?:^|[\\/\s'"])backstory(?:\.exe|_server)?['"]? hook\s*(?:$|[;|&]|\d?>)""")
_ONE_COMMAND = re.compile(rf"(?:& )?{_WORD}(?: +{_WORD})*")
_AS_WE_WRITE_IT = re.compile(rf"(?:& )?(?='?(?:\w:)?/){_WORD}(?: {' '.join(MODULE_ARGUMENTS)})? hook")
_GRACE_SECONDS = 3


@dataclass(frozen=True, kw_only=True)
class Hook(Part):
    events: tuple[str, ...] = (PROMPT,)
    quoted: Callable[[list[str]], str] = for_system_shell
    ticks_per_second: int = 1
    is_flat: bool = False
    """Whether an event lists commands, in a file with a `version`. Otherwise it lists groups of them."""
    allows_comments: bool = False

    def added_to(self, text: str, receipt: Receipt) -> str:
        document, command = self._document(text, receipt), self.quoted([*program(), "hook"])
        if self.is_flat and "version" not in document.value and not _has_hooks(document):
            document.add(("version",), 1)
            receipt.made_version = True
        for event in self.events:
            ours = dict(_ours_in(document, event))
            for keys, entry in ours.items():
                if entry["command"] != command and _AS_WE_WRITE_IT.fullmatch(entry["command"]):
                    document.replace((*keys, "command"), command)
            if not ours:
                seconds = DEADLINE_SECONDS.get(event, DEADLINE_SECONDS[PROMPT]) + _GRACE_SECONDS
                entry = {"type": "command", "command": command, "timeout": seconds * self.ticks_per_second}
                last = ("hooks", event, len(_listed(document, event)))
                document.add(last, entry if self.is_flat else {"hooks": [entry]})
        return document.text

    def removed_from(self, text: str, receipt: Receipt) -> str:
        document = self._document(text, receipt)
        for event in self.events:
            for keys, entry in reversed(list(_ours_in(document, event))):
                if not _ONE_COMMAND.fullmatch(entry["command"]):
                    raise UnfitFileError("the hook is part of a command of your own there")
                is_whole_group = _listed(document, event)[int(keys[2])].get("hooks") == [entry]
                document.remove(keys[:3] if is_whole_group else keys)
        if receipt.made_version and "version" in document.value and not _has_hooks(document):
            document.remove(("version",))
            receipt.made_version = False
        return document.text

    def _document(self, text: str, receipt: Receipt) -> JsonText:
        document = JsonText(text, receipt, allows_comments=self.allows_comments)
        hooks = document.value.get("hooks", {})
        if not isinstance(hooks, dict) or not all(isinstance(hooks.get(event, []), list) for event in self.events):
            raise UnfitFileError("its hooks are not laid out as the agent expects")
        return document


def project_hook(workspace: Path) -> Hook:
    """What `hook install` adds. Claude Code runs hooks in a POSIX shell, on Windows too."""
    note = "That is for this project only. To have it in all, first run `backstory hook uninstall`."
    return Hook(workspace / ".claude" / "settings.local.json", events=(PROMPT, SESSION_END), quoted=for_sh, note=note)


def _has_hooks(document: JsonText) -> bool:
    return any(document.value.get("hooks", {}).values())


def _listed(document: JsonText, event: str) -> list[Any]:
    listed: list[Any] = document.value.get("hooks", {}).get(event, [])
    return listed


def _ours_in(document: JsonText, event: str) -> Iterator[tuple[Keys, dict[str, Any]]]:
    for position, item in enumerate(_listed(document, event)):
        group = item.get("hooks") if isinstance(item, dict) else None
        entries: dict[Keys, Any] = {(): item}
        if isinstance(group, list):
            entries = {("hooks", index): entry for index, entry in enumerate(group)}
        for keys, entry in entries.items():
            command = entry.get("command") if isinstance(entry, dict) else None
            if isinstance(command, str) and _RUNS_THE_HOOK.search(command):
                yield ("hooks", event, position, *keys), entry
