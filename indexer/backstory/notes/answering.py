"""How well a quote answers a topic. The weights are log-odds, fitted to model-labelled answers and then rounded."""

import math
import re
from collections.abc import Sequence

from backstory.domain import Kind, Role
from backstory.search.index.passages import Field
from backstory.search.index.texts import Passage
from backstory.search.nearby import Quotable
from backstory.text.thoughts import trails_off

_COVERAGE, _COVERAGE_WITH_HEADING, _COSINE, _SESSION = 4.5, 4.0, 6.5, 1.0
_REQUEST, _TASK_FOR_A_SUBAGENT, _LETTERED_OPTION = -1.8, -4.0, -1.9
_SHORTNESS, _LINES, _TRAILING_OFF = -1.3, -0.7, -1.0
_FULL_LENGTH = 200
_CHARACTERS_PER_LOG_ODDS = 1500

_OPTION = re.compile(r"(?m)^\W*[A-D]\)")
_WHY = re.compile(r"(?i)\bwhy\b")
_SIGNS_OF_A_REASON = (
    (
        0.9,
        r"\b(?:because|since|so|therefore|otherwise|caus(?:e[sd]?|ing)|due to|reason|rationale|avoid\w*|prevent\w*"
        r"|ensur\w+|means|to (?:save|keep|stay|allow|reduce|make))\b",
    ),
    (
        1.1,
        r"\b(?:the (?:\w+ )?(?:problem|issue|bug|error|answer) (?:is|was)|root cause"
        r"|(?:problem|issue|bug|answer|cause|why|rationale|reason|concern)\W{0,3}:"
        r"|(?:see|found|understand) (?:it|the (?:\w+ )?(?:issue|bug|problem)))",
    ),
    (0.55, r"\b(?:but|instead|rather than|however|without|only|never|no|not|cannot)\b|n't\b"),
    (
        0.85,
        r"\b(?:fail\w*|break\w*|broke\w*|can't|cannot|doesn't|didn't|isn't|won't|never|missing|wrong|silently"
        r"|requires?|needs?|no longer|lost|slow)\b",
    ),
    (
        -3.2,
        r"(?m:^\W*(?:added|updated|removed|changed|replaced|created|done|all \w+)\b)"
        r"|— (?:added|updated|removed|changed|replaced)",
    ),
)
"""A cause, a diagnosis, a contrast and a trouble speak for one. A report of what was changed speaks against it."""
_REASON_SIGNS = [(weight, re.compile(pattern)) for weight, pattern in _SIGNS_OF_A_REASON]
_REASON_HEADING = re.compile(r"(?i)\b(?:context|why|cause|rationale|problem|decisions?|background|motivation|reason)")
_UNDER_A_REASON_HEADING = 2.0


def answer_scores(topic: str, quotables: Sequence[Quotable]) -> list[float]:
    """A quote answers if any part of it does, so it has the odds of all that it holds, less a price for the rest."""
    seeks_reason = bool(_WHY.search(topic)) or not topic.endswith("?")
    by_turn: dict[tuple[int, str], list[tuple[Passage, float]]] = {}
    for each in quotables:
        odds = math.exp(_fit(each) + (_explains(each) if seeks_reason else 0))
        by_turn.setdefault(_turn_of(each.passage), []).append((each.passage, odds))
    return [
        math.log(_odds_within(whole, by_turn[_turn_of(whole)]))
        - len(whole.text) / _CHARACTERS_PER_LOG_ODDS
        + _TRAILING_OFF * trails_off(whole.text)
        for whole in (each.passage for each in quotables)
    ]


def _odds_within(whole: Passage, parts: list[tuple[Passage, float]]) -> float:
    """Parts that start together say much the same, and count once."""
    best: dict[int, float] = {}
    for part, odds in parts:
        if whole.start <= part.start and part.end <= whole.end:
            best[part.start] = max(odds, best.get(part.start, 0))
    return sum(best.values())


def _fit(quotable: Quotable) -> float:
    text = quotable.passage.text
    return (
        _COVERAGE * quotable.coverage
        + _COVERAGE_WITH_HEADING * quotable.coverage_with_heading
        + _COSINE * quotable.cosine
        + _SESSION * math.log(quotable.relevance / (1 - quotable.relevance))
        + _voice(quotable.passage)
        + _LETTERED_OPTION * bool(_OPTION.search(text))
        + _SHORTNESS * max(math.log(_FULL_LENGTH / len(text)), 0)
        + _LINES * math.log1p(text.count("\n"))
    )


def _voice(passage: Passage) -> float:
    """Whoever asks uses the question's words too."""
    assert passage.turn
    if passage.turn.role is Role.ASSISTANT or passage.turn.kind is Kind.ANSWER or passage.field is Field.PLAN:
        return 0
    return _TASK_FOR_A_SUBAGENT if passage.turn.subagent else _REQUEST


def _explains(quotable: Quotable) -> float:
    text = quotable.passage.text.lower()
    signs = sum(weight * math.log1p(len(sign.findall(text))) for weight, sign in _REASON_SIGNS)
    return signs + _UNDER_A_REASON_HEADING * bool(_REASON_HEADING.search(quotable.heading))


def _turn_of(passage: Passage) -> tuple[int, str]:
    assert passage.turn
    return passage.session.key, passage.turn.id
