"""The lists that fronts show: decisions for what was typed, and candidates for a successor."""

from enum import StrEnum

from backstory.decisions.catalog import Decisions
from backstory.decisions.lookup.criteria import Criteria
from backstory.domain import Decision


class ListOrder(StrEnum):
    """Of a list without search words. With them, the best match comes first."""

    NEWEST = "newest"
    WORTH = "worth"
    """Those that matter most first, and superseded ones last."""


def listed(
    decisions: Decisions, criteria: Criteria, limit: int | None, order: ListOrder = ListOrder.NEWEST
) -> list[Decision]:
    if criteria.query.text:
        decisions.register.refresh()
        hits = decisions.search(criteria.query.text, decisions.register.size if limit is None else limit, criteria)
        return [hit.decision for hit in hits]
    found = decisions.all(criteria)
    if order is ListOrder.WORTH:
        found.sort(key=lambda decision: (decision.is_superseded, decision.is_minor, -decision.worth))
    return found[:limit]


def possible_successors(decisions: Decisions, old: Decision, typed: str, limit: int) -> list[Decision]:
    """Until something is typed: the one that seems to reverse it, then later ones like it, then the newest."""
    criteria = Criteria.parse(typed, minor=True)
    found = listed(decisions, criteria, None)
    if not criteria.query.text:
        alike = (hit.decision for hit in decisions.search(f"{old.statement} ", 2 * limit, criteria))
        guessed = [each for each in found if each.id == old.possibly_changed_by]
        found = sorted([*guessed, *alike, *found], key=lambda each: each.time < old.time)
    itself = decisions.listed_id(old.id)
    return list({each.id: each for each in found if each.id != itself and not each.is_superseded}.values())[:limit]
