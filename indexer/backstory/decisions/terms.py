"""The words by which decisions are compared and found."""

from typing import Self

from msgspec import Struct

from backstory.decisions import parts
from backstory.domain.decisions import Decider, Decision, Mark, Verdict
from backstory.search.analysis import STOP_WORDS, stem, tokens

Terms = frozenset[str]

_EMPTY_WORDS = STOP_WORDS | frozenset(
    "ll re ve d m don doesn didn isn won no not instead rather use uses using used let lets now new only since "
    "need needs want make get one each other more".split()
)


class Finding(Struct, frozen=True, array_like=True):
    """A decision with its terms, which are worked out once and cached with it."""

    decision: Decision
    position: int
    """Of its turn in the main thread."""
    terms: Terms
    """Of the quote, in both its parts."""
    background: Terms
    """Of its other texts."""
    chosen: Terms
    refused: tuple[Terms, ...]
    """Of each alternative."""

    @property
    def is_answer(self) -> bool:
        return self.decision.is_answer

    @property
    def passed_over(self) -> Terms:
        """In a language model's words."""
        return terms_of(self.decision.distilled.passed_over) if self.decision.distilled else frozenset()

    @classmethod
    def of(cls, decision: Decision, position: int = 0) -> Self:
        chosen = terms_of(chosen_text(decision))
        options = decision.alternatives
        # To turn down "No cache" is not to turn down a cache.
        alternatives = (terms_of(text.removesuffix("(Recommended)")) for text in options if not parts.is_refusal(text))
        terms = terms_of(decision.whole_quote)
        background = terms_of(f"{decision.context} {decision.reason} {decision.alternative}") - terms
        return cls(decision, position, terms, background, chosen, tuple(each for each in alternatives if each - chosen))


def terms_of(text: str) -> Terms:
    return frozenset(stem(word) for token in tokens(text) for word in token.words if word not in _EMPTY_WORDS)


def overlap(one: Terms, other: Terms) -> float:
    """The share of the smaller set that is in the larger."""
    return len(one & other) / max(min(len(one), len(other)), 1)


def chosen_text(decision: Decision) -> str:
    """The quote without its question, its reason and what it turns down."""
    if decision.kind is Verdict.REJECTED:
        return ""
    if decision.is_answer:
        return decision.answer
    return parts.affirmed(decision.quote.replace(decision.reason, " ", 1) if decision.reason else decision.quote)


def is_deliberate_refusal(decision: Decision) -> bool:
    """One that the user stands behind. What an agent passes over on its way rules nothing out."""
    is_the_users = decision.by is Decider.USER or decision.mark is Mark.CONFIRMED
    return bool(decision.alternative) and (is_the_users or decision.is_argued_in_a_plan)


def refused_text(decision: Decision) -> str:
    """Empty where the model could make nothing of it: for code, or an option's label away from its question."""
    is_prose = not decision.alternative.startswith(("`", '"')) and not decision.is_answer
    return decision.alternative if is_prose and is_deliberate_refusal(decision) else ""
