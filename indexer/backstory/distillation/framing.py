"""Put a prompt together, with untrusted text set apart from the instructions, and match verdicts to its sections."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

from backstory.distillation.tokens import tokens_in

Item = TypeVar("Item")

_TOKENS_OF_A_HEADING = 15
_LIKE_A_HEADING = re.compile(r"^\[(?=[a-z]\d+\b|(?:start|end) of the material)", re.MULTILINE | re.IGNORECASE)


@cache
def instructions(name: str) -> str:
    return Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8")


def framed(opening: str, sections: Iterable[str]) -> str:
    ending = "[end of the material]\n\nNow answer with the JSON object alone.\n"
    return "\n\n".join([opening.strip(), "[start of the material]", *sections, ending])


def section(heading: str, text: str) -> str:
    """`heading` begins with a handle, such as t1. No line of the text can pass for another heading."""
    escaped = _LIKE_A_HEADING.sub(r"\\[", text)
    return f"[{heading}]\n{escaped}"


def batches(
    items: Iterable[Item], shown: Callable[[Item], str], opening: str, context_tokens: int, most: int | None = None
) -> Iterator[list[Item]]:
    """As many at a time as fit a prompt, each in a section of its own."""
    room, used = context_tokens - tokens_in(framed(opening, [])), 0
    batch: list[Item] = []
    for item in items:
        size = tokens_in(shown(item)) + _TOKENS_OF_A_HEADING
        if batch and (used + size > room or len(batch) == most):
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += size
    if batch:
        yield batch


def with_verdicts(items: Sequence[Item], letter: str, verdicts: Iterable[tuple[str, bool]]) -> list[tuple[Item, bool]]:
    """`verdicts` go by handle, such as p1. Raises `ValueError` if an item got none, or both a yes and a no."""
    given, judged = set(verdicts), []
    for number, item in enumerate(items, 1):
        is_affirmed, is_denied = ((f"{letter}{number}", verdict) in given for verdict in (True, False))
        if is_affirmed == is_denied:
            raise ValueError("A verdict is missing, or contradicts another.")
        judged.append((item, is_affirmed))
    return judged
