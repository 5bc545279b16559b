"""The MCP server's entry among an agent's servers."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from backstory_server.connecting.json_text import JsonText
from backstory_server.connecting.part import Part, Receipt, UnfitFileError
from backstory_server.connecting.program import MODULE_ARGUMENTS, program
from backstory_server.connecting.toml_text import TomlText

_NAME = "backstory"
_OUR_PROGRAM = re.compile(r"(?:^|[\\/])backstory(?:\.exe|_server)?$")
_FOLDER_VARIABLES = (
    "BACKSTORY_HOME BACKSTORY_MODELS XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME CLAUDE_CONFIG_DIR CLINE_DATA_DIR "
    "CLINE_DIR CODEX_HOME COPILOT_HOME CURSOR_CONFIG_DIR GEMINI_CLI_HOME PI_CODING_AGENT_DIR "
    "PI_CODING_AGENT_SESSION_DIR QWEN_HOME QWEN_RUNTIME_DIR VSCODE_PORTABLE"
).split()
"""Some agents give a server few of their variables. Without these it would use another library, or miss archives."""


@dataclass(frozen=True, kw_only=True)
class Server(Part):
    group: str = "mcpServers"
    fields: Mapping[str, object] = field(default_factory=dict)
    """Those that this agent needs beside the command."""
    arguments: tuple[str, ...] = ()
    variables_key: str = "env"
    has_one_list: bool = False
    """Whether `command` holds the arguments too."""
    allows_comments: bool = False

    def added_to(self, text: str, receipt: Receipt) -> str:
        document = self._document(text, receipt)
        ours = self._ours_in(document)
        if words := ours.get(_NAME):
            start, rest = words[: words.index("mcp")], words[words.index("mcp") :]
            is_as_we_write_it = os.path.isabs(start[0]) and start[1:] in ([], MODULE_ARGUMENTS)
            if is_as_we_write_it and start != program():
                for key, value in self._command([*program(), *rest]).items():
                    document.replace((self.group, _NAME, key), value)
        elif not any(words[-1] == "mcp" for words in ours.values()):
            if _NAME in document.value.get(self.group, {}):
                raise UnfitFileError(f"another server in it is named {_NAME}")
            document.add((self.group, _NAME), self._entry())
        return document.text

    def removed_from(self, text: str, receipt: Receipt) -> str:
        document = self._document(text, receipt)
        if _NAME in self._ours_in(document):
            document.remove((self.group, _NAME))
        return document.text

    def _document(self, text: str, receipt: Receipt) -> JsonText | TomlText:
        if self.file.suffix == ".toml":
            return TomlText(text)
        return JsonText(text, receipt, allows_comments=self.allows_comments)

    def _ours_in(self, document: JsonText | TomlText) -> dict[str, list[str]]:
        """The command line of each entry that starts our server, whoever added it under whichever name."""
        servers = document.value.get(self.group, {})
        if not isinstance(servers, dict):
            raise UnfitFileError(f"its {self.group} are not laid out as the agent expects")
        commands = {name: self._words_of(entry) for name, entry in servers.items() if isinstance(entry, dict)}
        return {
            name: words
            for name, words in commands.items()
            if "mcp" in words and any(map(_OUR_PROGRAM.search, words[: words.index("mcp")]))
        }

    def _words_of(self, entry: dict[str, Any]) -> list[str]:
        listed = entry.get("command" if self.has_one_list else "args")
        first = [] if self.has_one_list else [entry.get("command")]
        return list(map(str, first + listed)) if isinstance(listed, list) else []

    def _command(self, words: list[str]) -> dict[str, object]:
        return {"command": words} if self.has_one_list else {"command": words[0], "args": words[1:]}

    def _entry(self) -> dict[str, object]:
        entry = {**self.fields, **self._command([*program(), "mcp", *self.arguments])}
        folders = {
            name: os.path.abspath(os.path.expanduser(folder))
            for name in _FOLDER_VARIABLES
            if (folder := os.environ.get(name))
        }
        return entry | {self.variables_key: folders} if folders else entry
