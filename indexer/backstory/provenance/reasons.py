"""What was asked for, and what the agent said, when a file was touched."""

import re
from itertools import takewhile

from msgspec import Struct

from backstory.library.library import Library
from backstory.library.surroundings import Point, next_commit, points_of, prompts_before, said_after, said_before
from backstory.library.titles import derive_title
from backstory.library.touches import Touch
from backstory.model import Commit, Kind, Role, Turn
from backstory.provenance.prose import Paragraph, paragraphs, relevance
from backstory.text import one_line

_ASSENT = frozenset(
    """y yes yeah yep yup ok okay k sure fine good great perfect nice cool right correct agreed agree approved approve
    lgtm sounds looks please pls thanks thank you go ahead on for with do it that this them these those all both the
    and now then so let lets s us i we can continue proceed resume keep going carry next try again retry implement
    apply make fix change changes plan option step start finish done from where left off a b c d one first second
    works is to me""".split()
)
_WORD = re.compile(r"[^\W\d_]+")
_MOST_PROMPTS = 30
_MOST_MESSAGES = 25
_LONGEST_TEXT = 300
_LEAST_RELEVANCE = 1.5

Topic = dict[str, float]
"""Weighted terms of the code in question."""


class Reason(Struct, frozen=True):
    """Each text is one line, and may be empty."""

    request: str
    """What the user asked for or, where they approved a plan, what the plan was for."""
    agreed: str
    """The part of the plan, or of a proposal that the user said yes to, that speaks of the code."""
    explanation: str
    commit: Commit | None
    """The session's next commit."""
    follows_plan: bool
    """Whether `request` is a plan's goal rather than the user's own words."""

    def labelled(self) -> list[tuple[str, str]]:
        """The texts that are not empty, as they are shown."""
        labels = ("Goal", "Plan") if self.follows_plan else ("Asked", "Agreed")
        texts = zip((*labels, "Agent"), (self.request, self.agreed, self.explanation), strict=True)
        return [(label, text) for label, text in texts if text]


def request_behind(library: Library, touch: Touch) -> str:
    """What the user had last asked for, in more than a "yes". For a plan, that is its goal."""
    return _request_text(_agreement(library, points_of(library, touch.turn_key)[1])[0], {})


def reason_behind(library: Library, touch: Touch, topic: Topic) -> Reason:
    own, main = points_of(library, touch.turn_key)
    request, proposal = _agreement(library, main)
    asked = _request_text(request, topic)
    agreed = _relevant_part(proposal, topic, asked) if proposal else ""
    commit = next_commit(library, own) or (next_commit(library, main) if own != main else None)
    return Reason(asked, agreed, _explanation(library, own, topic), commit, bool(request and request.kind is Kind.PLAN))


def _agreement(library: Library, point: Point) -> tuple[Turn | None, Turn | None]:
    """The last prompt that says something, and the plan or proposal that the work follows."""
    proposal = fallback = None
    for place, turn in prompts_before(library, point, _MOST_PROMPTS):
        if turn.kind is Kind.PLAN:
            if turn.role is Role.USER:
                return turn, proposal or turn
            proposal, fallback = proposal or turn, fallback or turn
        elif not _is_bare(turn):
            return turn, proposal
        elif proposal is None and not turn.text.startswith("! "):
            replies = (said for said in said_before(library, place, 2) if said.role is Role.ASSISTANT)
            proposal = next((reply for reply in replies if _proposes(reply)), None)
        fallback = fallback or turn
    return fallback, proposal


def _is_bare(prompt: Turn) -> bool:
    """Whether a prompt only lets the work go on. A single short word does so in any language."""
    if prompt.kind is Kind.ANSWER:
        return False
    words = _WORD.findall(prompt.text[:200].lower())
    is_one_word = len(words) == 1 and len(words[0]) <= (12 if max(words[0]) < "\u0e00" else 4)
    return is_one_word or prompt.text.startswith("! ") or _ASSENT.issuperset(words)


def _proposes(reply: Turn) -> bool:
    """A reply that breaks off at a colon was announcing a tool call."""
    return not reply.text.endswith(":")


def _request_text(request: Turn | None, topic: Topic) -> str:
    if request is None:
        return ""
    if request.choices:
        return one_line(" ".join(f"{choice.question} → {choice.answer}" for choice in request.choices), _LONGEST_TEXT)
    parts = paragraphs(request.text)
    if request.kind is Kind.PLAN:
        goal = next((part.text for part in parts[:3] if len(part.text.split()) >= 8), "")
        return one_line(goal or derive_title([request], []), _LONGEST_TEXT)
    whole = " ".join(part.text for part in parts) or request.text
    if len(whole) > _LONGEST_TEXT and (best := _most_relevant(parts, topic)):
        whole = " ".join(part.text for part in parts[parts.index(best) :])
    return one_line(whole, _LONGEST_TEXT)


def _relevant_part(proposal: Turn, topic: Topic, asked: str) -> str:
    parts = tuple(part for part in paragraphs(proposal.text) if part.text[:40] != asked[:40])
    best = _most_relevant(parts, topic)
    if best is None:
        return one_line(parts[-1].text, _LONGEST_TEXT) if parts and proposal.kind is not Kind.PLAN else ""
    return one_line(f"{best.heading}: {best.text}" if best.heading else best.text, _LONGEST_TEXT)


def _most_relevant(parts: tuple[Paragraph, ...], topic: Topic) -> Paragraph | None:
    scores = relevance(parts, topic)
    return parts[scores.index(max(scores))] if parts and max(scores) >= _LEAST_RELEVANCE else None


def _explanation(library: Library, point: Point, topic: Topic) -> str:
    """Of what the agent said since the last prompt: its words next to the edit, unless others say more of the code."""

    def replies(turns: list[Turn]) -> list[Turn]:
        return [
            turn for turn in takewhile(lambda turn: turn.role is Role.ASSISTANT, turns) if turn.kind is Kind.MESSAGE
        ]

    before, after = (replies(said(library, point, _MOST_MESSAGES)) for said in (said_before, said_after))
    # The reply that ends the work sums it up; those in between announce other edits.
    nearness = [*zip(before, (1.0, 0.5, 0.4), strict=False), *((turn, 0.7) for turn in after[-1:] if _proposes(turn))]
    candidates = [(part, near) for turn, near in nearness for part in paragraphs(turn.text)]
    scores = relevance([part for part, _ in candidates], topic)
    ranked = [
        ((score + (near == 1.0)) * near * min(len(part.text) / 80, 1), part.text)
        for score, (part, near) in zip(scores, candidates, strict=True)
        if near == 1.0 or score >= _LEAST_RELEVANCE or not before
    ]
    return one_line(max(ranked, key=lambda each: each[0])[1], _LONGEST_TEXT).rstrip(":") if ranked else ""
