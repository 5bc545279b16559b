"""What a language model offers, however it is reached, and the two ways in which it fails."""

import re
from typing import Protocol

from backstory.errors import BackstoryError
from backstory.text.plain import one_line

_PROMPT_TOO_LARGE = (
    r"(?i)context.(?:length|size|window)|(?:prompt|input|request) is too (?:long|large)|input token count"
)
_ANSWER_WITHHELD = r"(?i)max_output_tokens|output token maximum|content.(?:filter|management)|usage polic"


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


class OverdueError(UnreachableError):
    """No answer came in time. The prompt may have been read, and paid for."""


class BadAnswerError(BackstoryError):
    """This prompt got no usable answer: it was empty, cut short or declined. Another prompt may get one."""


def refusal(event: str, reason: str) -> UnreachableError | BadAnswerError:
    """Servers and agents tell only in the words of their `reason` whether the prompt was at fault."""
    message = f"{event}: {one_line(reason, 300)}" if reason.strip() else f"{event}."
    if re.search(_PROMPT_TOO_LARGE, reason):
        return BadAnswerError(f"{message} (Lower `context_tokens` in [distil].)")
    return BadAnswerError(message) if re.search(_ANSWER_WITHHELD, reason) else UnreachableError(message)


def whole_answer(sender: str, text: str) -> str:
    """Without the thoughts that some local models put first."""
    if not (answer := re.sub(r"(?s)\A\s*<think>.*?(?:</think>|\Z)", "", text).strip()):
        raise BadAnswerError(f"{sender} gave no answer.")
    return answer
