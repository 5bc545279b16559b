"""Where each agent takes a server and a prompt hook for all of the user's projects."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from backstory.models.language.workroom import installed
from backstory.sources import readers
from backstory.sources.reader import home_from, user_folder
from backstory_server.connecting.hooks import Hook
from backstory_server.connecting.part import Part
from backstory_server.connecting.plugins import Plugin
from backstory_server.connecting.program import for_sh
from backstory_server.connecting.servers import Server
from backstory_server.hook.dialects import CURSOR_PROMPT, GEMINI_PROMPT

_STDIO = {"type": "stdio"}
_EDITORS_WORKSPACE = ("--workspace", "${workspaceFolder}")
"""An editor does not start the user's servers in the project's folder."""


@dataclass(frozen=True)
class Agent:
    program: str
    signs: Sequence[Path]
    """Any of these shows that the agent is used here."""
    servers: Sequence[Part] = ()
    hooks: Sequence[Part] = ()

    def is_found(self) -> bool:
        return any(map(os.path.exists, self.signs)) or bool(installed(self.program))


def agents() -> dict[str, Agent]:
    """By the names of their readers."""
    return {
        "aider": Agent("aider", [Path.home() / ".aider", Path.home() / ".aider.conf.yml"]),
        "claude-code": _claude_code(),
        "cline": _cline(),
        "codex": _codex(),
        "copilot-cli": _copilot_cli(),
        "cursor": _cursor(),
        "gemini-cli": _gemini_cli(),
        "opencode": _opencode(),
        "pi": _pi(),
        "qwen-code": _qwen_code(),
        "vscode-chat": _vscode_chat(),
    }


def _claude_code() -> Agent:
    home, state = _home("claude-code"), home_from("CLAUDE_CONFIG_DIR", "") / ".claude.json"
    server = Server(_existing(home / ".config.json", otherwise=state)[0], fields=_STDIO)
    return Agent("claude", [home, state], [server], [Hook(home / "settings.json", quoted=for_sh)])


def _cline() -> Agent:
    home = home_from("CLINE_DIR", ".cline")
    data = home_from("CLINE_DATA_DIR", str(home / "data"))
    servers = home_from("CLINE_MCP_SETTINGS_PATH", str(data / "settings" / "cline_mcp_settings.json"))
    note = (
        "Cline starts it in the folder of Cline's own process. In its background hub or an editor, "
        "that may not be the task's project, and the answers are then about that other folder."
    )
    server = Server(servers, note=note)
    return Agent("cline", [home, data], [server], [Plugin(home / "plugins" / "backstory.js", "cline.js")])


def _codex() -> Agent:
    home = _home("codex")
    hook = Hook(home / "hooks.json", note="Codex runs it only once you have trusted it, with /hooks.")
    return Agent("codex", [home], [Server(home / "config.toml", group="mcp_servers")], [hook])


def _copilot_cli() -> Agent:
    home = _home("copilot-cli")
    server = Server(home / "mcp-config.json", fields={"type": "local", "tools": ["*"]})
    return Agent("copilot", [home], [server], [_copilot_hook(home)])


def _copilot_hook(home: Path) -> Hook:
    note = "Copilot CLI and VS Code both read ~/.copilot/hooks."
    return Hook(home / "hooks" / "backstory.json", is_flat=True, note=note)


def _cursor() -> Agent:
    """The variable is its command line's, and the editor keeps to the usual folder."""
    homes = list(dict.fromkeys([_home("cursor"), *_existing(Path.home() / ".cursor", otherwise=_home("cursor"))]))
    note = "Cursor does not document that this event can add to a prompt, so your version may ignore what it adds."
    return Agent(
        "cursor-agent",
        [*homes, user_folder("Cursor")],
        [
            Server(home / "mcp.json", fields=_STDIO, arguments=_EDITORS_WORKSPACE, allows_comments=True)
            for home in homes
        ],
        [Hook(home / "hooks.json", events=(CURSOR_PROMPT,), is_flat=True, note=note) for home in homes],
    )


def _gemini_cli() -> Agent:
    settings = _home("gemini-cli") / "settings.json"
    server = Server(settings, allows_comments=True, note="Gemini CLI starts it only in folders that you trust.")
    hook = Hook(settings, events=(GEMINI_PROMPT,), ticks_per_second=1000, allows_comments=True)
    return Agent("gemini", [settings.parent], [server], [hook])


def _opencode() -> Agent:
    usual = home_from("XDG_CONFIG_HOME", ".config") / "opencode"
    home = home_from("OPENCODE_CONFIG_DIR", str(usual))
    server = Server(
        _existing(home / "opencode.json", home / "opencode.jsonc", otherwise=home / "opencode.json")[0],
        group="mcp",
        fields={"type": "local"},
        variables_key="environment",
        has_one_list=True,
        allows_comments=True,
    )
    return Agent("opencode", [home, usual], [server], [Plugin(home / "plugins" / "backstory.js", "opencode.js")])


def _pi() -> Agent:
    home = home_from("PI_CODING_AGENT_DIR", ".pi/agent")
    server = Server(home / "mcp.json", fields={"exposure": "direct"})
    return Agent("pi", [home], [server], [Plugin(home / "extensions" / "backstory.js", "pi.js")])


def _qwen_code() -> Agent:
    settings = home_from("QWEN_HOME", ".qwen") / "settings.json"
    server = Server(settings, fields={"alwaysLoadTools": True}, allows_comments=True)
    return Agent("qwen", [settings.parent], [server], [Hook(settings, allows_comments=True)])


def _vscode_chat() -> Agent:
    folders = readers()["vscode-chat"].default_folders()
    servers = [
        Server(folder / "mcp.json", group="servers", fields=_STDIO, arguments=_EDITORS_WORKSPACE, allows_comments=True)
        for folder in _existing(*folders, otherwise=folders[0])
    ]
    return Agent("code", folders, servers, [_copilot_hook(Path.home() / ".copilot")])


def _home(agent: str) -> Path:
    """Whatever `archives` says, which may name a copy or another machine's."""
    return readers()[agent].default_folders()[0]


def _existing(*paths: Path, otherwise: Path) -> list[Path]:
    return list(filter(os.path.exists, paths)) or [otherwise]
