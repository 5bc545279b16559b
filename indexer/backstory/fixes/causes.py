"""Of what the agent said after a failure, the words that most sound like an explanation of it."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from backstory.domain import Kind, Role, Turn
from backstory.search.analysis import STOP_WORDS, stem, tokens

CHARACTERS = 400
_LEAST_WORTH = 1.0
_PARAGRAPH = re.compile(r"\S.*(?:\n.+)*(?:(?<=:)\n\n.+(?:\n.+)*)?")
_EXPLAINS = re.compile(
    r"""\b(?: because | caus\w+ | (?:issue|problem|error|failure|reason)s?\ (?:is|was|are|comes?) | due\ to | since
    | needs? | must | missing | instead | (?:does|did|is|was|are|has|have|ca|wo)(?:n['’]t|\ not) | no\ longer | still
    | pre-existing | stale | wrong | requires? | expects? | conflicts? | fix(?:ing)? )\b""",
    re.VERBOSE,
)
_COMMON_TO_ERRORS = frozenset({"error", "fail", "not", "test", "src", "file"})


class Cause(Struct, frozen=True):
    turn: Turn
    start: int
    text: str


def cause_in(turns: Sequence[Turn], attempt: range, error: str, *, is_gone: bool) -> Cause | None:
    """`attempt` has the places of the turns between the last time that the error was met and its going."""
    of_error = _telling_words(error)

    def candidates() -> Iterator[tuple[float, Cause]]:
        said = [n for n, turn in enumerate(turns) if (turn.role, turn.kind) == (Role.ASSISTANT, Kind.MESSAGE)]
        first = next((number for number in said if number in attempt), None)
        for number in said:
            # The first words after a failure are about it, unless much has happened in between.
            is_reaction = number == first and number - attempt.start <= 2
            distance = abs(number - attempt.start) / 15 + (number not in attempt)
            for paragraph in _PARAGRAPH.finditer(turns[number].text):
                text = paragraph[0][:CHARACTERS]
                reasons, shared = len(set(_EXPLAINS.findall(text.lower()))), len(of_error & _telling_words(text))
                worth = min(reasons, 2) * 0.8 + min(shared, 3) * 0.6 + min(len(text) / 250, 0.6) - distance
                worth += 0.8 * (is_reaction and not paragraph.start())
                # Where the error was left as it is, the talk may have moved on.
                if is_gone or is_reaction or shared >= 2:
                    yield worth, Cause(turns[number], paragraph.start(), paragraph[0])

    worth, best = max(candidates(), key=lambda candidate: candidate[0], default=(0, None))
    return best if worth >= _LEAST_WORTH else None


def _telling_words(text: str) -> set[str]:
    words = (word for token in tokens(text) for word in token.words if len(word) > 2 and word not in STOP_WORDS)
    return set(map(stem, words)) - _COMMON_TO_ERRORS
