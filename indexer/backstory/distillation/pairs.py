"""Ask whether distilled decisions undo earlier ones on their subject. The answer is still a guess."""

import heapq
import math
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import Any

from msgspec import Struct

from backstory.decisions.catalog import Decisions
from backstory.decisions.links.linking import projects_of
from backstory.decisions.lookup.register import RegisterEntry
from backstory.decisions.terms import terms_of
from backstory.distillation.asking import shaped
from backstory.distillation.framing import batches, framed, instructions, section, with_verdicts
from backstory.domain.decisions import Decision, Mark
from backstory.library.judgements import Judgement, judgements_of
from backstory.text.dates import day
from backstory.text.plain import one_line

_NEIGHBOURS = 3
_SAME_SUBJECT = 0.2
"""The least cosine between two statements' terms, weighted by their rarity."""
_COMMON = 300
"""A term that more decisions than this hold is passed over, which keeps the search linear."""
_PAIRS_IN_A_PROMPT = 20
_QUOTE_CHARACTERS = 300

_Pair = tuple[Decision, Decision]


class Comparison(Struct, frozen=True):
    pairs: list[_Pair]
    prompt: str


class _Verdict(Struct):
    pair: str
    undoes: bool


class _Verdicts(Struct):
    pairs: list[_Verdict]


def comparisons(decisions: Decisions, sessions: Collection[str], context_tokens: int) -> list[Comparison]:
    """Of the pairs that have an end in one of the sessions, given by id, and were never judged. Newest first."""
    judged = {(each.earlier, each.later) for each in judgements_of(decisions.library)}
    pairs = [
        (earlier, later)
        for earlier, later in _on_one_subject(decisions)
        if (earlier.id, later.id) not in judged and (earlier.session in sessions or later.session in sessions)
    ]
    opening = instructions("pair_prompt")
    return [
        Comparison(batch, framed(opening, (section(f"p{n}", _shown(pair)) for n, pair in enumerate(batch, 1))))
        for batch in batches(pairs, _shown, opening, context_tokens, _PAIRS_IN_A_PROMPT)
    ]


def checked_judgements(comparison: Comparison, model: str, answer: Any) -> list[Judgement]:
    """Raises `ValueError` unless the answer judges every pair."""
    verdicts = ((each.pair, each.undoes) for each in shaped(answer, _Verdicts).pairs)
    judged = with_verdicts(comparison.pairs, "p", verdicts)
    return [Judgement(old.id, new.id, undoes, model, time.time()) for (old, new), undoes in judged]


def _on_one_subject(decisions: Decisions) -> Iterator[_Pair]:
    """Each decision with the nearest earlier ones that matter and that the user has not marked."""
    decisions.register.refresh()
    standing = (entry for entry in decisions.register if entry.finding.decision.mark is not Mark.DISMISSED)
    entries = sorted((entry for entry in standing if entry.finding.decision.distilled), key=_place_in_time)
    made, projects = [entry.finding.decision for entry in entries], cache(partial(projects_of, decisions))
    holders: dict[str, list[tuple[int, float]]] = defaultdict(list)
    pairs: list[_Pair] = []
    for number, weights in enumerate(_weighted_terms(made)):
        later, cosines = made[number], defaultdict[int, float](float)
        for term, weight in weights.items():
            for other, other_weight in holders[term] if len(holders[term]) <= _COMMON else ():
                cosines[other] += weight * other_weight
            holders[term] += [(number, weight)] * (not later.is_minor and later.mark is Mark.NONE)
        near = [
            (cosine, other)
            for other, cosine in cosines.items()
            if cosine >= _SAME_SUBJECT and made[other].turn != later.turn
            if projects(entries[other].session) & projects(entries[number].session)
        ]
        pairs += ((made[other], later) for _, other in heapq.nlargest(_NEIGHBOURS, near))
    return reversed(pairs)


def _place_in_time(entry: RegisterEntry) -> tuple[float, str, int, int]:
    return entry.finding.decision.time, entry.session.id, entry.finding.position, entry.finding.decision.start


def _weighted_terms(made: list[Decision]) -> Iterator[dict[str, float]]:
    """Each has the length 1. A small history is taken for part of a larger one, in which its words are rare."""
    terms = [sorted(terms_of(f"{d.distilled.statement} {d.distilled.passed_over}")) for d in made if d.distilled]
    counts = Counter(term for each in terms for term in each)
    for each in terms:
        rarities = {term: math.log((len(made) + 20) / counts[term]) for term in each}
        length = math.hypot(*rarities.values())
        yield {term: rarity / length for term, rarity in rarities.items()}


def _shown(pair: _Pair) -> str:
    lines = []
    for label, decision in zip(("Earlier", "Later"), pair, strict=True):
        assert decision.distilled
        lines.append(f"{label}, {day(decision.time)}: {decision.distilled.statement}")
        lines += [f"  Passed over: {decision.distilled.passed_over}"] * bool(decision.distilled.passed_over)
        lines.append(f"  Words: {one_line(decision.quote, _QUOTE_CHARACTERS)}")
    return "\n".join(lines)
