"""Codex has no switch for all tools. `--ignore-user-config` would also drop the provider that the user chose."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from backstory.models.language.contract import UnreachableError
from backstory.models.language.presets.preset import ROLE, Preset
from backstory.models.language.workroom import Workroom

_FEATURES = """apps browser_use code_mode code_mode_only computer_use context_management current_time_reminder
    daemon_auto_start deferred_executor goals hooks image_generation memories multi_agent multi_agent_v2 plugins
    request_permissions_tool shell_snapshot shell_tool sleep_tool standalone_web_search token_budget tool_suggest
    unbounded_connection_retries unified_exec view_image""".split()
_SETTINGS = (
    *(f"features.{feature}=false" for feature in _FEATURES),
    *"""agents.enabled=false approval_policy=never include_environment_context=false notify=[] project_doc_max_bytes=0
    include_permissions_instructions=false skills.include_instructions=false tools.update_plan.enabled=false
    tools.experimental_request_user_input.enabled=false web_search=disabled""".split(),
)
_WITHOUT_TOOLS: dict[str, object] = {
    **dict.fromkeys(("apply_patch_tool_type", "multi_agent_version", "tool_mode")),
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}

Listing = TypeVar("Listing")


class _Catalog(Struct):
    models: list[dict[str, Any]]


class _McpServer(Struct):
    name: str


class _Detail(Struct):
    type: str = ""
    text: str = ""
    message: str = ""


class _Event(Struct):
    item: _Detail | None = None
    error: _Detail | None = None


def _ask(room: Workroom, prompt: str, model_arguments: list[str]) -> str:
    # Its catalog gives each model some tools whatever the settings say.
    models = [model | _WITHOUT_TOOLS for model in _listed(room, ["debug", "models"], _Catalog).models]
    servers = _listed(room, ["mcp", "list", "--json"], list[_McpServer])
    settings = (
        *_SETTINGS,
        f"model_catalog_json={room.write('models.json', json.dumps({'models': models}))}",
        f"model_instructions_file={room.write('role.md', ROLE)}",
        f"mcp_servers={{{','.join(f'{json.dumps(server.name)}={{enabled=false}}' for server in servers)}}}",
    )
    arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    finished = room.put(prompt, [*arguments, *_overriding(settings), *model_arguments, "-"])
    answer = reason = ""
    for line in finished.output.split("\n"):
        with suppress(msgspec.DecodeError):
            event = msgspec.json.decode(line, type=_Event)
            answer = event.item.text if event.item and event.item.type == "agent_message" else answer
            reason = event.error.message if event.error else reason
    room.check(finished, reason)
    return answer


def _listed(room: Workroom, arguments: list[str], shape: type[Listing]) -> Listing:
    finished = room.run([*arguments, *_overriding(_SETTINGS)])
    room.check(finished)
    try:
        return msgspec.json.decode(finished.output, type=shape)
    except msgspec.DecodeError as error:
        raise UnreachableError(f"Codex's tools cannot be turned off. `codex {' '.join(arguments)}`: {error}") from None


def _overriding(settings: Iterable[str]) -> list[str]:
    return [argument for setting in settings for argument in ("-c", setting)]


PRESET = Preset(name="Codex", vendor="OpenAI", program="codex", ask=_ask, attaching_signs="$")
