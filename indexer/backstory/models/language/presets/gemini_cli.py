"""Gemini CLI takes its restrictions from the folder's settings. It has no switch against saving a session."""

import json

import msgspec
from msgspec import Struct

from backstory.models.language.presets.preset import ROLE, Preset
from backstory.models.language.workroom import Workroom

_SETTINGS = {
    # With no tool at all it sends an empty list, which Google's API refuses. This one only names the chat's topic.
    "tools": {"core": ["UpdateTopicTool", "update_topic"], "discoveryCommand": ""},
    "general": {"topicUpdateNarration": True},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "ide": {"enabled": False},
    "experimental": {"enableAgents": False, "autoMemory": False},
    "context": {"includeDirectoryTree": False, "loadMemoryFromIncludeDirectories": False},
}
_ARGUMENTS = (
    *("--output-format", "json", "--approval-mode", "default", "--extensions", "none"),
    *("--allowed-mcp-server-names", "backstory-allows-none"),
)


class _Failure(Struct):
    message: str = ""


class _Report(Struct):
    response: str = ""
    error: _Failure | None = None


def _ask(room: Workroom, prompt: str, model_arguments: list[str]) -> str:
    room.write(".gemini/settings.json", json.dumps(_SETTINGS))
    variables = {"GEMINI_SYSTEM_MD": str(room.write(".gemini/system.md", ROLE)), "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    finished = room.put(prompt, [*_ARGUMENTS, *model_arguments], variables)
    failure = _report_ending(finished.complaints).error
    room.check(finished, failure.message if failure else "")
    return _report_ending(finished.output).response


def _report_ending(text: str) -> _Report:
    try:
        return msgspec.json.decode(text[text.rfind("\n{") + 1 :], type=_Report)
    except msgspec.DecodeError:
        return _Report()


PRESET = Preset(name="Gemini CLI", vendor="Google", program="gemini", ask=_ask, attaching_signs="@")
