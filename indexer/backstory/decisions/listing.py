"""The lists that fronts show: decisions for what was typed, and candidates for a successor."""

from enum import StrEnum

from backstory.decisions.catalog import Decisions
from backstory.decisions.lookup.criteria import Criteria
from backstory.domain.decisions import Decision, Mark

_LEFT_WHEN_GONE = 0.6


class ListOrder(StrEnum):
    """Of a list without search words. With them, the best match comes first."""

    NEWEST = "newest"
    WORTH = "worth"
    """Those that matter most first, and superseded ones last."""


def listed(
    decisions: Decisions, criteria: Criteria, limit: int | None, order: ListOrder = ListOrder.NEWEST
) -> list[Decision]:
    """With their fates. Those whose code is gone rank lower, unless the order is by time."""
    if criteria.query.text:
        decisions.register.refresh()
        count = decisions.register.size if limit is None else 2 * limit
        hits = decisions.search(criteria.query.text, count, criteria)
        scored = zip(decisions.with_fates([hit.decision for hit in hits]), hits, strict=True)
        return [d for d, _ in sorted(scored, key=lambda pair: -pair[1].relevance * standing_of(pair[0]))][:limit]
    found = decisions.all(criteria)
    if order is ListOrder.NEWEST:
        return decisions.with_fates(found[:limit])
    leading = decisions.with_fates(sorted(found, key=_by_worth)[: limit and 2 * limit])
    return sorted(leading, key=_by_worth)[:limit]


def fitting(decisions: Decisions, criteria: Criteria) -> list[Decision]:
    """All of them, the best match or else the newest first, with no look at their code."""
    if not criteria.query.text:
        return decisions.all(criteria)
    decisions.register.refresh()
    return [hit.decision for hit in decisions.search(criteria.query.text, decisions.register.size, criteria)]


def standing_of(decision: Decision) -> float:
    """What is left of its rank, given its fate. The user's word weighs more than a guess."""
    return _LEFT_WHEN_GONE if decision.fate and decision.mark is not Mark.CONFIRMED else 1


def possible_successors(decisions: Decisions, old: Decision, typed: str, limit: int) -> list[Decision]:
    """Until something is typed: the one that seems to reverse it, then later ones like it, then the newest."""
    criteria = Criteria.parse(typed, minor=True)
    found = fitting(decisions, criteria)
    if not criteria.query.text:
        alike = (hit.decision for hit in decisions.search(f"{old.statement} ", 2 * limit, criteria))
        guessed = [each for each in found if each.id == old.possibly_changed_by]
        found = sorted([*guessed, *alike, *found], key=lambda each: each.time < old.time)
    itself = decisions.listed_id(old.id)
    return list({each.id: each for each in found if each.id != itself and not each.is_superseded}.values())[:limit]


def _by_worth(decision: Decision) -> tuple[bool, bool, float]:
    return decision.is_superseded, decision.is_minor, -decision.worth * standing_of(decision)
