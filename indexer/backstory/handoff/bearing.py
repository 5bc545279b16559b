"""Whether something said earlier bears on a new prompt. The weights are log-odds, fitted to model-labelled replays."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise

from backstory.decisions.terms import Finding, Terms, is_deliberate_refusal, terms_of
from backstory.domain import Kind, Role
from backstory.domain.decisions import Decision, Verdict
from backstory.search.analysis import STOP_WORDS, stem, tokens
from backstory.search.nearby import Quotable
from backstory.search.searcher import Hit
from backstory.text.thoughts import trails_off

LONGEST_QUOTE = 600

_CONSTANT, _COVERAGE, _INFORMATION, _LEAD, _PHRASES, _SUBJECT, _TITLE = -1.3, 0.8, 0.8, 0.3, 0.6, 1.1, 2.3
_LEAST_COVERAGE, _LEAST_INFORMATION = 0.12, 1.0
"""The second is in rarities, of which a word of one session has 1: "run the tests" is not about any one session."""
_WORDS_OF_THE_SUBJECT, _WORDS_WITH_PHRASES, _RARITY_OF_NO_PHRASE = 10, 100, 0.5
_PLACE_OF_THE_CROWD, _LOG_ODDS_OF_NO_MATCH, _GREATEST_LEAD = 3, -3.0, 3.0
_LEAST_SHARE_OF_ALTERNATIVE, _TELLING_RARITY = 0.6, 0.45
_SHORTEST_QUOTE = 60
_NARRATION = re.compile(r"(?i)\b(?:let me|I'll|I will|I'm using|now (?:add|update|I))\b")
_STATE_OF_GIT = re.compile(r"(?i)\b(?:committed|pushed|merged into|rebased?|unstaged|PR created)\b")
_CHECKLIST = re.compile(r"(?i)\b(?:verif|test|files\b)")
_EXHIBIT = re.compile(r"```|^\s*\|", re.MULTILINE)


class Bearing:
    """`hits` are the prompt's, and `rarity` is the searcher's."""

    def __init__(self, prompt: str, hits: Sequence[Hit], rarity: Callable[[str], float]) -> None:
        self._rarity, words = cache(rarity), _stems(prompt)
        # The search reads a long prompt's opening only, which is also where its subject is.
        self._asked = terms_of(prompt) & hits[0].terms
        self._subject = frozenset(list(dict.fromkeys(words))[:_WORDS_OF_THE_SUBJECT])
        self._phrases = set(pairwise(words[:_WORDS_WITH_PHRASES]))
        crowd = sorted((_log_odds(hit.relevance) for hit in hits), reverse=True)[_PLACE_OF_THE_CROWD:]
        self._crowd = crowd[0] if crowd else _LOG_ODDS_OF_NO_MATCH

    def of(self, quotable: Quotable) -> float:
        """Above 0 if it is worth adding."""
        if quotable.coverage < _LEAST_COVERAGE:
            return -math.inf
        words, title = _stems(quotable.passage.text), terms_of(quotable.passage.session.title)
        information = self._weight(self._asked.intersection(words))
        if information < _LEAST_INFORMATION:
            return -math.inf
        in_phrases = {word for phrase in self._phrases.intersection(pairwise(words)) for word in phrase}
        return (
            _CONSTANT
            + _COVERAGE * math.log(quotable.coverage)
            + _INFORMATION * math.log(information)
            # A chore matches many sessions alike.
            + _LEAD * min(_log_odds(quotable.relevance) - self._crowd, _GREATEST_LEAD)
            + _PHRASES * math.log(_RARITY_OF_NO_PHRASE + self._weight(in_phrases))
            + _SUBJECT * self._weight(self._subject.intersection(words)) / self._weight(self._subject)
            + _TITLE * self._weight(title & self._asked) / (1 + self._weight(title))
        )

    def proposes_again(self, decision: Decision) -> bool:
        is_refusal = decision.kind is Verdict.REJECTED and is_deliberate_refusal(decision)
        return is_refusal and any(map(self._names, Finding.of(decision).refused))

    def _names(self, alternative: Terms) -> bool:
        shared = self._asked & alternative
        is_telling = max(map(self._rarity, shared), default=0) >= _TELLING_RARITY
        return is_telling and self._weight(shared) >= _LEAST_SHARE_OF_ALTERNATIVE * self._weight(alternative)

    def _weight(self, terms: Iterable[str]) -> float:
        return sum(map(self._rarity, terms))


def informs(quotable: Quotable) -> bool:
    """Whether it tells how things were. A request, a checklist, a next move or git's state was for its moment alone."""
    turn, text = quotable.passage.turn, quotable.passage.text
    return (
        turn is not None
        and not turn.subagent
        and (turn.role is Role.ASSISTANT or turn.kind in (Kind.PLAN, Kind.ANSWER))
        and _SHORTEST_QUOTE <= len(text) <= LONGEST_QUOTE
        and not any(sign.search(text) for sign in (_NARRATION, _STATE_OF_GIT, _EXHIBIT))
        and not _CHECKLIST.search(quotable.heading)
        and not trails_off(text)
    )


def _stems(text: str) -> list[str]:
    return [stem(word) for token in tokens(text) for word in token.words if word not in STOP_WORDS]


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))
