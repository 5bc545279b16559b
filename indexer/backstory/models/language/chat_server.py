"""A server that speaks OpenAI's chat completions, such as Ollama, LM Studio or llama.cpp."""

import json
import os
import re
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from backstory.config.distil_settings import DistilSettings, is_on_this_machine
from backstory.errors import describe
from backstory.models.language.contract import BadAnswerError, OverdueError, UnreachableError, refusal, whole_answer

# A small model that repeats itself would otherwise seem to hang. Hosted servers disagree on the limit's name.
_LOCAL_LIMIT = {"max_tokens": 8192}
_ESCAPE = re.compile(r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]


class _Reason(Struct):
    message: str


class _Failure(Struct):
    error: _Reason | str


class ServerModel:
    def __init__(self, settings: DistilSettings) -> None:
        self._settings, self._is_local = settings, is_on_this_machine(settings.url)
        self.name = settings.model
        self.destination = f"{settings.model} at {settings.url}, {'' if self._is_local else 'not '}on this machine"

    def ask(self, prompt: str) -> str:
        request = {"model": self.name, "messages": [{"role": "user", "content": prompt}], "stream": False}
        choice = self._completion(request | _LOCAL_LIMIT if self._is_local else request).choices[0]
        if choice.finish_reason == "length":
            raise BadAnswerError(f"The answer of {self.name} was cut short.")
        if choice.finish_reason == "content_filter" or choice.message.refusal:
            raise BadAnswerError(f"{self.name} declined to answer.")
        return whole_answer(self.name, choice.message.content or "")

    def _completion(self, request: object) -> _Completion:
        from backstory.models.language.exchange import exchange

        url, seconds, key = self._settings.url.rstrip("/"), self._settings.timeout_seconds, self._key()
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {})
        try:
            reply = exchange(f"{url}/chat/completions", json.dumps(request).encode(), headers, seconds)
        except TimeoutError:
            raise OverdueError(f"{url} gave no answer within {seconds:g} seconds.") from None
        except OSError as error:
            raise UnreachableError(f"{url} cannot be reached: {describe(error)}") from None
        text = reply.body.decode(errors="replace")
        if 300 <= reply.status < 400:
            raise UnreachableError(f"{url} redirects elsewhere, and that is not followed. Correct `url` in [distil].")
        if reply.status != 200:
            reason = _reason_in(text.replace(key, "[redacted]") if key else text)
            raise refusal(f"{url} refused with status {reply.status}", reason)
        try:
            return msgspec.json.decode(_without_half_characters(text), type=_Completion)
        except (msgspec.DecodeError, RecursionError) as error:
            if text.lstrip().startswith("{") and "truncated" in str(error):
                raise BadAnswerError(f"The answer of {self.name} was cut short.") from None
            raise UnreachableError(f"{url} sent no chat completion ({error}). Should it end in /v1?") from None

    def _key(self) -> str:
        variable = self._settings.api_key_env
        key = os.environ.get(variable, "").strip() if variable else ""
        if variable and not (key and key.isascii() and key.isprintable()):
            raise UnreachableError(f"{variable}, which `api_key_env` names, holds no key in this environment.")
        return key


def _without_half_characters(text: str) -> str:
    """A token may end within an emoji. JSON can spell that, and msgspec would refuse the whole reply."""
    return _ESCAPE.sub(r"\1", text)


def _reason_in(text: str) -> str:
    try:
        error = msgspec.json.decode(text, type=_Failure).error
    except (msgspec.DecodeError, RecursionError):
        return text
    return error if isinstance(error, str) else error.message
