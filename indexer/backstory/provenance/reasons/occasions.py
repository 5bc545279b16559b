"""Which request an edit answers, and what the user had before them when they made it."""

import re
from collections.abc import Iterator

from msgspec import Struct

from backstory.domain import SHELL_PROMPT, Kind, Role, Turn
from backstory.library.library import Library
from backstory.library.threads import ThreadPosition, prompts_before, turns_before
from backstory.provenance.reasons.explanations import is_finished_reply
from backstory.provenance.reasons.paragraphs import paragraphs
from backstory.provenance.reasons.topics import LEAST_RELEVANCE, Topic, relevance
from backstory.text.prompts import only_points, says_nothing

_MOST_PROMPTS, _MOST_COMPARED = 30, 4
_BARE_COMMAND = re.compile(r"/[\w:-]+\s*")
_TICKET = re.compile(r"(?i)\b(?:issue|bug|task) #?\d")
_PICK = re.compile(r"[A-D1-9](?:,| ?[-–—]+ ).*|.{0,20}\b(?:go with|use|take) (?:option|approach) \w\b.*", re.IGNORECASE)
_LONGEST_ASIDE, _LONGEST_PICK = 200, 130


class Occasion(Struct, frozen=True):
    request: Turn | None
    proposals: list[Turn]
    """The plans, answers and replies that the user went along with since, latest first."""
    reports: list[Turn]
    """The replies that the request itself may refer to."""


def occasion_of(library: Library, point: ThreadPosition, topic: Topic) -> Occasion:
    """The last request that names some work. An aside gives way to an earlier request that speaks of the code."""
    occasions = _occasions(library, point)
    latest = next(occasions, Occasion(None, [], []))
    if not (topic.weights and latest.request and _may_be_an_aside(latest.request)) or _speaks_of(latest, topic):
        return latest
    earlier = (each for _, each in zip(range(_MOST_COMPARED), occasions, strict=False))
    return next((each for each in earlier if _speaks_of(each, topic)), latest)


def _occasions(library: Library, point: ThreadPosition) -> Iterator[Occasion]:
    """Latest first. If no prompt names any work, there is one for the last prompt."""
    proposals: list[Turn] = []
    passed_over: list[Turn] = []
    has_yielded = False
    for place, turn in prompts_before(library, point, _MOST_PROMPTS):
        if turn.text.startswith(SHELL_PROMPT):
            continue
        is_approved_plan = turn.kind is Kind.PLAN and turn.role is Role.USER
        if turn.kind in (Kind.PLAN, Kind.ANSWER):
            proposals = [*proposals, turn]
        if is_approved_plan or not (turn.kind in (Kind.PLAN, Kind.ANSWER) or _refers_back(turn)):
            has_yielded = True
            # After "/review", it is "fix the first three" that says what the edit is for.
            request = _most_telling(passed_over, turn) if _BARE_COMMAND.fullmatch(turn.text) else turn
            yield Occasion(request, proposals, [] if is_approved_plan else _reply_before(library, place))
        elif turn.kind not in (Kind.PLAN, Kind.ANSWER) and not any(map(_is_a_pick, (turn, *passed_over))):
            # What was offered before a pick holds the options that lost.
            proposals = proposals + _reply_before(library, place)
        passed_over.append(turn)
    if passed_over and not has_yielded:
        yield Occasion(_most_telling(passed_over, passed_over[0]), proposals, [])


def _most_telling(prompts: list[Turn], otherwise: Turn) -> Turn:
    return next((turn for turn in prompts if turn.kind is Kind.MESSAGE and not says_nothing(turn.text)), otherwise)


def _refers_back(prompt: Turn) -> bool:
    text = prompt.text.strip()
    return _is_a_pick(prompt) or (only_points(text) and not _BARE_COMMAND.fullmatch(text) and not _TICKET.search(text))


def _is_a_pick(prompt: Turn) -> bool:
    return len(prompt.text) <= _LONGEST_PICK and bool(_PICK.fullmatch(prompt.text.strip()))


def _reply_before(library: Library, place: ThreadPosition) -> list[Turn]:
    return list(filter(is_finished_reply, turns_before(library, place, 1)))


def _may_be_an_aside(request: Turn) -> bool:
    is_short_question = len(request.text) <= _LONGEST_ASIDE and request.text.rstrip().endswith("?")
    return request.kind is Kind.MESSAGE and (is_short_question or bool(_BARE_COMMAND.fullmatch(request.text)))


def _speaks_of(occasion: Occasion, topic: Topic) -> bool:
    parts = paragraphs(occasion.request.text) if occasion.request else ()
    return max(relevance(parts, topic), default=0) >= LEAST_RELEVANCE / 2
