"""The hook for agents that load code in place of commands: a small file of ours, which runs `backstory hook`."""

import json
from dataclasses import dataclass
from pathlib import Path

from backstory_server.connecting.part import Part, Receipt, UnfitFileError
from backstory_server.connecting.program import program
from backstory_server.hook.events import DEADLINE_SECONDS, PROMPT

_SIGNATURE = "// Written by `backstory connect`"
_GRACE_MILLISECONDS = 700
"""Cline gives a plugin three seconds in all."""


@dataclass(frozen=True)
class Plugin(Part):
    script: str
    """The agent's own half, which follows `recall.js`."""

    def added_to(self, text: str, receipt: Receipt) -> str:
        if text and not text.startswith(_SIGNATURE):
            raise UnfitFileError("Backstory did not write it")
        shared, own = (Path(__file__).with_name(name).read_text("utf-8") for name in ("recall.js", self.script))
        milliseconds = DEADLINE_SECONDS[PROMPT] * 1000 + _GRACE_MILLISECONDS
        shared = shared.replace("MILLISECONDS", str(milliseconds)).replace("PROGRAM", json.dumps(program()))
        return f"{_SIGNATURE}, which may replace or remove it.\n{shared}\n{own}"

    def removed_from(self, text: str, receipt: Receipt) -> str:
        return "" if text.startswith(_SIGNATURE) else text
