"""Set-up: find the models that this machine has, and write one into the settings. Only here is anything probed."""

import os
from contextlib import suppress

import msgspec
from msgspec import Struct

from backstory.config.distil_settings import DistilSettings, is_on_this_machine
from backstory.config.folders import Folders
from backstory.config.settings import editing_settings
from backstory.errors import BackstoryError
from backstory.models.language.exchange import exchange
from backstory.models.language.presets import PRESETS
from backstory.models.language.workroom import installed
from backstory.processes.lanes import in_parallel

SERVERS_VARIABLE = "BACKSTORY_MODEL_SERVERS"
_OLLAMA, _LM_STUDIO, _LLAMA_CPP = (f"http://127.0.0.1:{port}/v1" for port in (11434, 1234, 8080))
NOTHING_FOUND = (
    "No language model was found. Start Ollama, LM Studio or llama.cpp, install Claude Code, Codex or Gemini CLI, "
    "or write a [distil] table into config.toml."
)
_PROBE_SECONDS = 2
# Local servers give a model 4,096 tokens unless told otherwise, and Ollama drops the rest without a word.
_LOCAL_PROMPT_TOKENS = 3_000
# Consent to background runs was given for the earlier destination.
_KEPT_SETTINGS = ("timeout_seconds", "daily_tokens")


class Offer(Struct, frozen=True):
    label: str
    detail: str
    """Where the text would go."""
    settings: DistilSettings

    @property
    def id(self) -> str:
        return self.settings.preset or f"{self.settings.url} {self.settings.model}"


class _Listed(Struct):
    id: str


class _Listing(Struct):
    data: list[_Listed]


def find_offers() -> list[Offer]:
    """Local servers first."""
    offers = [offer for found in in_parallel(_offers_at, _addresses()) for offer in found]
    for name, preset in PRESETS.items():
        if installed(preset.program):
            detail = f"Sends sessions to {preset.vendor}, or the provider that it is set to, on your account"
            offers.append(Offer(preset.name, detail, DistilSettings(preset=name)))
    return offers


def take_offer(folders: Folders, offer: Offer) -> None:
    with editing_settings(folders) as document:
        if not isinstance(document.get("distil"), dict):
            document.pop("distil", None)
            document["distil"] = {}
        table = document["distil"]
        for name in DistilSettings.__struct_fields__:
            if name not in _KEPT_SETTINGS:
                table.pop(name, None)
        table.update(msgspec.to_builtins(offer.settings))


def _addresses() -> list[str]:
    given = os.environ.get(SERVERS_VARIABLE, "").split()
    if given == ["off"]:
        return []
    if not all(map(is_on_this_machine, given)):
        raise BackstoryError(f"{SERVERS_VARIABLE} is `off`, or addresses on this machine with spaces between them.")
    return [url.rstrip("/") for url in given or (_OLLAMA, _LM_STUDIO, _LLAMA_CPP)]


def _offers_at(url: str) -> list[Offer]:
    try:
        listing = msgspec.json.decode(exchange(f"{url}/models", None, {}, _PROBE_SECONDS).body, type=_Listing)
    except (OSError, ValueError, msgspec.DecodeError, RecursionError):
        return []
    offers = []
    for model in listing.data:
        # Ollama lists the models of its cloud beside those that it runs.
        if "embed" not in model.id.lower() and not model.id.endswith(("-cloud", ":cloud")):
            with suppress(ValueError):
                settings = DistilSettings(url=url, model=model.id, context_tokens=_LOCAL_PROMPT_TOKENS)
                offers.append(Offer(model.id, f"On this machine, at {url}", settings))
    return offers
