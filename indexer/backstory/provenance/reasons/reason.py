"""What was asked for, and what the agent said, when a file was touched."""

import re
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from backstory.domain import Commit, Kind, Turn
from backstory.domain.decisions import ELISION
from backstory.library.library import Library
from backstory.library.threads import ThreadPosition, next_commit, points_of, prompts_before
from backstory.library.touches import Touch
from backstory.projects.scope import Scope
from backstory.provenance.names import names_in
from backstory.provenance.reasons.complaints import complaint_about
from backstory.provenance.reasons.documents import documents_named
from backstory.provenance.reasons.explanations import explanation_of
from backstory.provenance.reasons.occasions import Occasion, occasion_of
from backstory.provenance.reasons.paragraphs import (
    Paragraph,
    paragraphs,
    purpose,
    with_reason,
    without_folders,
)
from backstory.provenance.reasons.topics import LEAST_RELEVANCE, Topic, merits, relevance
from backstory.text.plain import one_line
from backstory.text.prompts import only_points
from backstory.text.prose import sentences
from backstory.text.titles import opening_of

_LONGEST_TEXT, _SHOWN_WHOLE, _OPENING = 300, 230, 100
_PLAN_OPENING = 1500
_BARE_OFFER_WORDS = 5
_ASKS_FOR_APPROVAL = re.compile(r"(?i)\b(?:look|sound)s? (?:good|right|ok)|\bproceed\b")
_ANY_CODE = Topic()
_LATER_PROPOSAL = 0.85
"""What a proposal is worth beside the next one."""


class Ground(StrEnum):
    """Where the words come from that the edit carries out."""

    AGREED = "Agreed"
    PLAN = "Plan"
    FOUND = "Found"
    """A reply before the request, such as a review."""
    TASK = "Task"
    """What a subagent was told."""
    ERROR = "Error"


class Reason(Struct, frozen=True):
    """Each text is one line, and may be empty."""

    request: str
    """What the user asked for or, where they approved a plan, what the plan was for."""
    agreed: str
    """The part of a plan, proposal, review, task or error that speaks of the code."""
    ground: Ground
    explanation: str
    commit: Commit | None
    """The one that holds the line or, where git cannot tell, the session's next."""
    follows_plan: bool
    """Whether `request` is a plan's goal rather than the user's own words."""

    def labelled(self) -> list[tuple[str, str]]:
        """The texts that are not empty, as they are shown."""
        labels = ("Goal" if self.follows_plan else "Asked", self.ground.value, "Agent")
        texts = zip(labels, (self.request, self.agreed, self.explanation), strict=True)
        return [(label, text) for label, text in texts if text]


def request_behind(library: Library, turn_key: int) -> str:
    """What the user had last asked for, in more than a "yes". For a plan, that is its goal."""
    return request_text(request_at(library, turn_key))


def request_at(library: Library, turn_key: int) -> Turn | None:
    return occasion_of(library, points_of(library, turn_key)[1], _ANY_CODE).request


def reason_behind(library: Library, scope: Scope, touch: Touch, topic: Topic) -> Reason:
    own, main = points_of(library, touch.turn_key)
    occasion = occasion_of(library, main, topic)
    asked = request_text(occasion.request, topic)
    explanation = one_line(explanation_of(library, own, touch, topic), _LONGEST_TEXT)
    said = [turn for turn in (occasion.request, *occasion.proposals[:1]) if turn and turn.kind is Kind.MESSAGE]
    plans = ((Ground.PLAN, text, 1.0) for text in documents_named(library, scope, said, touch.time, topic.file_name))
    ground, agreed = _ground([*_sources(library, own, occasion), *plans], topic, f"{asked} {explanation}")
    if complaint := complaint_about(library, own, topic):
        ground, agreed = Ground.ERROR, without_folders(complaint)
    return Reason(
        request=asked,
        agreed=one_line(agreed or _last_agreed(occasion, f"{asked} {explanation}"), _LONGEST_TEXT),
        ground=ground,
        explanation=explanation,
        commit=next_commit(library, own) or (next_commit(library, main) if own != main else None),
        follows_plan=occasion.request is not None and occasion.request.kind is Kind.PLAN,
    )


def request_text(request: Turn | None, topic: Topic = _ANY_CODE) -> str:
    if request is None:
        return ""
    if request.kind is Kind.PLAN:
        title = opening_of(request.text, is_plan=True)
        goal = purpose(paragraphs(request.text[:_PLAN_OPENING]), title)
        return one_line(goal if len(goal) > len(title) else title, _LONGEST_TEXT)
    text = " ".join(part.text for part in paragraphs(request.text)) or request.text
    return one_line(
        _with_its_point(request.text, topic) if len(text) > _SHOWN_WHOLE else "", _LONGEST_TEXT
    ) or one_line(text, _LONGEST_TEXT)


def _with_its_point(request: str, topic: Topic) -> str:
    """A long request's opening, and then from the sentence that asks for this code. Empty if that is shown anyway."""
    said = [
        replace(part, text=each, names=names_in(each)) for part in paragraphs(request) for each in sentences(part.text)
    ]
    scores = relevance(said, topic)
    best = max(range(len(said)), key=scores.__getitem__, default=0)
    if (
        not said
        or scores[best] < LEAST_RELEVANCE / 2
        or sum(len(each.text) for each in said[: best + 1]) <= _SHOWN_WHOLE
    ):
        return ""
    return (
        one_line(said[0].text, _OPENING)
        + (ELISION if best > 1 else " ")
        + " ".join(each.text for each in said[max(best, 1) :])
    )


def _sources(library: Library, own: ThreadPosition, occasion: Occasion) -> Iterator[tuple[Ground, str, float]]:
    """Each with how likely it is to be what the edit carries out."""
    if own.subagent:
        yield from ((Ground.TASK, task.text, 1) for _, task in prompts_before(library, own, 1))
    for number, turn in enumerate(occasion.proposals):
        yield Ground.PLAN if turn is occasion.request else Ground.AGREED, turn.text, _LATER_PROPOSAL**number
    yield from ((Ground.FOUND, report.text, 0.5) for report in occasion.reports)


def _ground(sources: list[tuple[Ground, str, float]], topic: Topic, shown: str) -> tuple[Ground, str]:
    """The paragraph that says most of the code, of those that add to what is `shown` already."""
    candidates = [
        (ground, parts, number, likelihood)
        for ground, source, likelihood in sources
        for parts in [paragraphs(source)]
        for number in range(len(parts))
    ]
    scores = merits([parts[number] for _, parts, number, _ in candidates], topic)
    weighed = ((score * candidate[3], candidate) for score, candidate in zip(scores, candidates, strict=True))
    for score, (ground, parts, number, _) in sorted(weighed, key=lambda each: -each[0]):
        if score < LEAST_RELEVANCE:
            break
        if _adds_to(text := with_reason(parts, number), shown):
            return ground, f"{parts[number].heading}: {text}" if parts[number].heading else text
    return Ground.AGREED, ""


def _adds_to(text: str, shown: str) -> bool:
    names = names_in(text)
    return text[:60] not in shown and 2 * len(names - names_in(shown)) >= len(names)


def _last_agreed(occasion: Occasion, shown: str) -> str:
    """Where nothing names the code: the user's answer, or the offer that they accepted, if it says what it offers."""
    latest = next(iter(occasion.proposals), None)
    parts: tuple[Paragraph, ...] = paragraphs(latest.text) if latest and latest.kind is not Kind.PLAN else ()
    if not (latest and parts):
        return ""
    text = parts[-1].text
    is_an_offer = (
        not _ASKS_FOR_APPROVAL.search(text)
        and text.endswith("?")
        and len(text.split()) > _BARE_OFFER_WORDS
        and not only_points(text)
    )
    return text if (latest.kind is Kind.ANSWER or is_an_offer) and text[:60] not in shown else ""
