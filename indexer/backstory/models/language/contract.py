"""What a language model offers, however it is reached, and the two ways in which it fails."""

from typing import Protocol

from backstory.errors import BackstoryError

LONGEST_ANSWER_BYTES = 1_000_000


class LanguageModel(Protocol):
    @property
    def name(self) -> str:
        """What its answers are stored under, such as "qwen3:8b" or "Claude Code"."""

    @property
    def destination(self) -> str:
        """Completes "This will be sent to …"."""

    def ask(self, prompt: str) -> str:
        """The whole answer, which is never empty. Nothing in it is checked or redacted."""


class UnreachableError(BackstoryError):
    """The model cannot be reached, refuses to serve, or hangs. Another prompt would fare no better."""


class BadAnswerError(BackstoryError):
    """This prompt got no usable answer: it was empty, cut short or declined. Another prompt may get one."""
