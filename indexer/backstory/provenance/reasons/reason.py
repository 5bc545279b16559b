"""What was asked for, and what the agent said, when a file was touched."""

from msgspec import Struct

from backstory.domain import SHELL_PROMPT, Commit, Kind, Role, Turn
from backstory.library.library import Library
from backstory.library.threads import ThreadPosition, next_commit, points_of, prompts_before, turns_before
from backstory.library.touches import Touch
from backstory.provenance.names import names_in
from backstory.provenance.reasons.explanations import explanation_of, is_finished_reply
from backstory.provenance.reasons.paragraphs import paragraphs, passage_from, purpose
from backstory.provenance.reasons.topics import LEAST_RELEVANCE, Topic, most_relevant
from backstory.text.plain import one_line
from backstory.text.prompts import says_nothing
from backstory.text.titles import derive_title

_MOST_PROMPTS = 30
_LONGEST_TEXT = 300
_PLAN_OPENING = 1500
_ANY_CODE = Topic()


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


def request_behind(library: Library, turn_key: int) -> str:
    """What the user had last asked for, in more than a "yes". For a plan, that is its goal."""
    return request_text(_agreement(library, points_of(library, turn_key)[1])[0])


def reason_behind(library: Library, touch: Touch, topic: Topic) -> Reason:
    own, main = points_of(library, touch.turn_key)
    request, proposal = _agreement(library, main)
    asked = request_text(request, topic)
    explanation = one_line(explanation_of(library, own, touch, topic), _LONGEST_TEXT)
    return Reason(
        request=asked,
        agreed=_agreed_part(proposal, topic, f"{asked} {explanation}") if proposal else "",
        explanation=explanation,
        commit=next_commit(library, own) or (next_commit(library, main) if own != main else None),
        follows_plan=request is not None and request.kind is Kind.PLAN,
    )


def _agreement(library: Library, point: ThreadPosition) -> tuple[Turn | None, Turn | None]:
    """The last prompt that says something, and the plan, proposal or answers that the work follows."""
    proposal = fallback = None
    for place, turn in prompts_before(library, point, _MOST_PROMPTS):
        if turn.kind is Kind.PLAN and turn.role is Role.USER:
            return turn, proposal or turn
        if turn.kind in (Kind.PLAN, Kind.ANSWER):
            proposal = proposal or turn
        elif turn.text.startswith(SHELL_PROMPT):
            continue
        elif not says_nothing(turn.text):
            return turn, proposal
        elif proposal is None:
            proposal = next(filter(is_finished_reply, turns_before(library, place, 1)), None)
        fallback = fallback or turn
    return fallback, proposal


def request_text(request: Turn | None, topic: Topic = _ANY_CODE) -> str:
    if request is None:
        return ""
    if request.kind is Kind.PLAN:
        title = derive_title([request], [])
        goal = purpose(paragraphs(request.text[:_PLAN_OPENING]), title)
        return one_line(goal if len(goal) > len(title) else title, _LONGEST_TEXT)
    parts = paragraphs(request.text)
    is_long = sum(len(part.text) for part in parts) > _LONGEST_TEXT
    # A long request is quoted from the item that asks for this code. Pasted logs ask for nothing.
    start = most_relevant(parts, topic) if is_long and len(parts[0].text) > _LONGEST_TEXT / 3 else None
    return one_line(" ".join(part.text for part in parts[start:]) or request.text, _LONGEST_TEXT)


def _agreed_part(proposal: Turn, topic: Topic, shown: str) -> str:
    """Empty if it would add nothing to what is `shown` already."""
    parts = paragraphs(proposal.text)
    best = most_relevant(parts, topic)
    if proposal.kind is not Kind.PLAN:
        text = passage_from(parts, len(parts) - 1 if best is None else best) if parts else ""
        return "" if text[:60] in shown else one_line(text, _LONGEST_TEXT)
    if best is None:
        return ""
    heading, text = parts[best].heading, passage_from(parts, best)
    news = sum(topic.weights.get(name, 0) for name in names_in(text) - names_in(shown))
    return one_line(f"{heading}: {text}" if heading else text, _LONGEST_TEXT) if news >= LEAST_RELEVANCE else ""
