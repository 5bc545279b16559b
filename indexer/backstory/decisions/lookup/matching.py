"""Rank decisions for a query."""

import math
from collections import defaultdict
from collections.abc import Callable
from itertools import islice

from backstory.decisions.lookup.register import Register, RegisterEntry
from backstory.decisions.terms import Terms, terms_of

_BACKGROUND_WEIGHT = 0.6
_TERMS_OF_A_FULL_MATCH = 6
_WITH_VECTORS = (-5.0, 3.5, 7.0)
_BY_KEYWORDS = (-3.5, 7.0)
"""Log-odds: a constant, then the weights of the keyword coverage and of the cosine."""


def query_terms(register: Register, text: str) -> Terms:
    """A last word that no decision holds may be half typed, and becomes the commonest that it starts."""
    terms, words = terms_of(text), text.lower().split()
    last = terms_of(words[-1]) if words and text[-1].isalpha() else frozenset()
    if len(last) != 1 or any(register.postings.get(term) for term in last) or len(words[-1]) < 2:
        return terms
    typed = words[-1]
    completions = (
        term for term in register.postings if term.startswith(typed) or (len(term) > 4 and typed.startswith(term))
    )
    completed = max(completions, key=lambda term: (len(register.postings[term]), term), default=None)
    return terms - last | {completed} if completed else terms


def coverage(register: Register, terms: Terms) -> dict[RegisterEntry, float]:
    """From 0 to 1, how much of the query each decision holds, with rare terms counting for more."""
    weights = {term: register.rarity(term) for term in terms}
    # A paragraph is never matched whole, so each further term asks for less.
    full = sum(weights.values()) * min(_TERMS_OF_A_FULL_MATCH / max(len(terms), 1), 1) ** 0.5
    covered: dict[RegisterEntry, float] = defaultdict(float)
    for term, weight in weights.items():
        for entry in register.postings.get(term, ()):
            covered[entry] += weight / full * (1 if term in entry.finding.terms else _BACKGROUND_WEIGHT)
    return covered


def best(
    scores: dict[RegisterEntry, float], count: int, is_wanted: Callable[[RegisterEntry], object]
) -> list[RegisterEntry]:
    ranked = sorted(scores, key=lambda entry: (scores[entry], entry.finding.decision.time), reverse=True)
    return list(islice(filter(is_wanted, ranked), count))


def relevance(covered: float, cosine: float | None) -> float:
    weights = _BY_KEYWORDS if cosine is None else _WITH_VECTORS
    odds = sum(weight * value for weight, value in zip(weights, (1, min(covered, 1), cosine or 0), strict=False))
    return 1 / (1 + math.exp(-odds))
