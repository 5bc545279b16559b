"""Get answers of a given shape from a language model, for as long as the privacy settings and the budget allow."""

import json
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from backstory.config.settings import Config, load_config
from backstory.distillation.tokens import tokens_in
from backstory.errors import BackstoryError
from backstory.library import spending
from backstory.library.erasure import patterns
from backstory.library.library import Library
from backstory.models.language import open_language_model
from backstory.models.language.contract import BadAnswerError, OverdueError, UnreachableError
from backstory.redaction.redactor import Redactor

Answer = TypeVar("Answer")

PATIENCE_SECONDS = 60.0
"""How long a model may be out of reach, over prompts in a row, before a run that the user watches ends."""
TOKENS_OF_AN_ANSWER = 1000
"""What is set aside for one before it comes."""
SECOND_TRY = "\nAn earlier answer could not be read. Give valid JSON in just the form shown above, and keep it short.\n"


class GaveUpError(BackstoryError):
    """Nothing more may or can be asked in this run."""


class OverBudgetError(GaveUpError):
    pass


class Asker:
    """One run's prompts. In the background, it keeps to the daily budget and gives up when the model is away."""

    def __init__(self, config: Config, library: Library, *, in_background: bool = False) -> None:
        self.model = open_language_model(config)
        assert config.settings.distil
        self.context_tokens = config.settings.distil.context_tokens
        self._daily_tokens = config.settings.distil.daily_tokens if in_background else None
        self._config, self._library = config, library
        self._redact = Redactor(config.settings.redact)
        """For the causes of failures, which repeat what the server or the program said."""
        self._patience, self._seconds_out_of_reach = 0 if in_background else PATIENCE_SECONDS, 0.0
        self.tokens = 0
        """About how many were sent and received."""
        self.unusable = Counter[str]()
        """How many prompts got a bad answer twice, by the cause."""
        self.unanswered = Counter[str]()
        """How many got none, by the cause."""
        self._check_privacy()

    def ask(self, prompt: str, read: Callable[[Any], Answer]) -> Answer | None:
        """`read` takes the answer's JSON, and raises `ValueError` if it is malformed. Then it is asked for once more.

        None if the prompt failed, which is counted. Raises `GaveUpError`.
        """
        for attempt in (prompt, prompt + SECOND_TRY):
            try:
                return read(_object_in(self._exchange(attempt)))
            except BadAnswerError as error:
                cause = self._redact(str(error))
            except (ValueError, RecursionError):
                cause = "The answer was not in the form that was asked for."
            except UnreachableError as error:
                cause = self._redact(str(error))
                self.unanswered[cause] += 1
                if self._seconds_out_of_reach >= self._patience:
                    raise GaveUpError(f"The model is out of reach. {cause}") from None
                return None
        self.unusable[cause] += 1
        return None

    def _exchange(self, prompt: str) -> str:
        self._check_privacy()
        began, used = time.monotonic(), tokens_in(prompt)
        reserved = self._reserve(used + TOKENS_OF_AN_ANSWER)
        try:
            answer = self.model.ask(prompt)
            used, self._seconds_out_of_reach = used + tokens_in(answer), 0
            return answer
        except UnreachableError as error:
            used = used if isinstance(error, OverdueError) else 0
            self._seconds_out_of_reach += time.monotonic() - began
            raise
        finally:
            self.tokens += used
            if reserved:
                spending.spend(self._library, used - reserved)

    def _reserve(self, tokens: int) -> int:
        """Before asking, so that it counts even if the process is ended meanwhile."""
        if self._daily_tokens is None:
            return 0
        with self._library.writing():
            if spending.spent_today(self._library) + tokens > self._daily_tokens:
                raise OverBudgetError("Today's `daily_tokens` are spent.")
            spending.spend(self._library, tokens)
        return tokens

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
    """Models introduce it, put it in a fence, and break lines within its strings."""
    return json.JSONDecoder(strict=False).raw_decode(answer, answer.index("{"))[0]
