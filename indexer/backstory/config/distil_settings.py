"""The `[distil]` table: how the user's language model is reached, and how much it may be asked."""

import re
from typing import Annotated

from msgspec import Meta, Struct

PRESET_NAMES = ("claude-code", "codex", "gemini-cli")
_PROGRAM = r"[^/\\ ]+|(?:[/\\~]|[A-Za-z]:[/\\]).*"


class DistilSettings(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Holds exactly one of `url`, `command` and `preset`."""

    url: str = ""
    """Of an OpenAI-compatible server, up to and with its `/v1`."""
    model: str = ""
    """The model to ask for. With `command`, it is only the name that its answers are stored under."""
    api_key_env: str = ""
    """The name of the environment variable that holds the server's key."""
    allow_remote: bool = False
    command: tuple[str, ...] = ()
    preset: str = ""
    timeout_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 300
    """For one answer."""
    background: bool = False
    daily_tokens: Annotated[int, Meta(ge=0)] = 200_000
    """What background runs may spend in a day."""
    context_tokens: Annotated[int, Meta(ge=2_000)] = 12_000
    """How large one prompt may be."""

    def __post_init__(self) -> None:
        ways = [f"`{name}`" for name in ("url", "command", "preset") if getattr(self, name)]
        if not ways:
            raise ValueError("it needs `url` and `model`, or `command`, or `preset`")
        if len(ways) > 1:
            raise ValueError(f"it has {' and '.join(ways)}; keep one")
        if self.url:
            self._check_server()
        elif self.api_key_env or self.allow_remote:
            raise ValueError("`api_key_env` and `allow_remote` go only with `url`")
        if self.preset and self.preset not in PRESET_NAMES:
            raise ValueError(f"the presets are {', '.join(PRESET_NAMES)}")
        if self.command and (not re.fullmatch(_PROGRAM, self.command[0]) or "\0" in "".join(self.command)):
            raise ValueError(
                "`command` is a program's name or whole path, then its arguments, as in ['llm', '-m', 'x']"
            )
        if not self.model.isprintable():
            raise ValueError("`model` holds a control character")

    def _check_server(self) -> None:
        # Neither the address nor the variable's name is repeated in an error, since either may hold a key by mistake.
        host = _host(self.url)
        if not self.model:
            raise ValueError("`url` needs `model`, the name that the server knows the model by")
        if self.api_key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.api_key_env):
            raise ValueError("`api_key_env` is the name of an environment variable, in capitals, and not the key")
        if not self.allow_remote and not is_on_this_machine(self.url):
            raise ValueError(f"{host} is not this machine; to send sessions there, add `allow_remote = true`")


def is_on_this_machine(url: str) -> bool:
    """No name is looked up, since what it stands for may change."""
    from ipaddress import ip_address

    try:
        return (host := _host(url)) == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _host(url: str) -> str:
    from urllib.parse import urlsplit

    advice = "`url` is an address such as 'http://127.0.0.1:11434/v1'"
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.port != 0 and re.fullmatch(r"[!-\[\]-~]+", url)
        (parts.hostname or "").encode("idna")
    except ValueError:
        raise ValueError(advice) from None
    if not is_address or not parts.hostname:
        raise ValueError(advice)
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("`url` takes no login and no query; name a key with `api_key_env`")
    return parts.hostname
