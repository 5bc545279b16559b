"""Get an answer of a given shape from a language model, if the privacy settings allow asking."""

import json
import time
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from backstory.config.settings import Config, load_config
from backstory.distillation.tokens import tokens_in
from backstory.errors import BackstoryError
from backstory.library.erasure import patterns
from backstory.library.library import Library
from backstory.models.language import open_language_model
from backstory.models.language.contract import BadAnswerError, UnreachableError

Answer = TypeVar("Answer")

PATIENCE_SECONDS = 60.0
"""How long a model may be out of reach, over prompts in a row, before no more is asked."""
_SECOND_TRY = "\nAn earlier answer could not be read. Give valid JSON in just the form shown above, and keep it short.\n"


class GaveUpError(BackstoryError):
    """Nothing more may or can be asked in this run."""


class Asker:
    def __init__(self, config: Config, library: Library) -> None:
        self.model = open_language_model(config)
        self.tokens = 0
        """About how many were sent and received, in the exchanges that got an answer."""
        self._config, self._library = config, library
        self._seconds_out_of_reach = 0.0
        self._check_privacy()

    def ask(self, prompt: str, read: Callable[[Any], Answer]) -> Answer:
        """`read` takes the answer's JSON, and raises `ValueError` if it is malformed. Then it is asked for once more.

        Raises `BadAnswerError` or `UnreachableError`, after which another prompt may be tried, or `GaveUpError`.
        """
        try:
            return self._ask_once(prompt, read)
        except BadAnswerError:
            return self._ask_once(prompt + _SECOND_TRY, read)

    def _ask_once(self, prompt: str, read: Callable[[Any], Answer]) -> Answer:
        self._check_privacy()
        began, answer = time.monotonic(), ""
        try:
            answer = self.model.ask(prompt)
        except UnreachableError as error:
            self._seconds_out_of_reach += time.monotonic() - began
            if self._seconds_out_of_reach >= PATIENCE_SECONDS:
                raise GaveUpError(str(error)) from None
            raise
        except BadAnswerError:
            self.tokens += tokens_in(prompt)
            raise
        self.tokens += tokens_in(prompt) + tokens_in(answer)
        self._seconds_out_of_reach = 0
        try:
            return read(_object_in(answer))
        except (ValueError, RecursionError):
            raise BadAnswerError("The answer was not in the form that was asked for.") from None

    def _check_privacy(self) -> None:
        """Before every prompt, since a run may take hours."""
        config = load_config(self._config.folders)
        if not config.may_save:
            raise GaveUpError(" ".join([*config.problems, "Nothing is sent until that is mended."]))
        if config.settings != self._config.settings:
            raise GaveUpError(f"{config.folders.config_file} has changed, so nothing more was sent.")
        if waiting := patterns.unapplied(self._library, config.settings.redact):
            raise GaveUpError(
                f"Nothing is sent while `redact` pattern {min(waiting)} has not cleaned the library. "
                "`backstory index` does that."
            )


def shaped(answer: Any, shape: type[Answer]) -> Answer:
    try:
        return msgspec.convert(answer, shape)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def _object_in(answer: str) -> Any:
    """Models think aloud before it, put it in a fence, and break lines within its strings."""
    thoughts, _, rest = answer.partition("</think>")
    text = rest if rest and not thoughts.lstrip().startswith(("{", "`")) else answer
    return json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
