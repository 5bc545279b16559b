"""A session's part in some commits: the requests that its edits answered, and what was decided on the way."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from backstory.commits.contributions import Contribution, Origins
from backstory.decisions.catalog import Decisions
from backstory.domain import Action, Decision, Session, Turn
from backstory.provenance.reasons.reason import request_text
from backstory.summaries.excerpts import requests, standing


class Request(Struct, frozen=True):
    turn: Turn
    text: str
    weight: int
    """That of the edits which followed it."""


class Chapter(Struct, frozen=True):
    session: Session
    contributions: list[Contribution]
    requests: list[Request]
    """In the order of the conversation."""
    decisions: list[Decision]
    """Those that matter most first."""
    turns: list[Turn]
    """The main thread, up to the end of the last of those requests."""

    @property
    def files(self) -> list[str]:
        return sorted({edit.path for contribution in self.contributions for edit in contribution.edits})

    def main_requests(self, count: int) -> list[Request]:
        chosen = sorted(self.requests, key=lambda request: -request.weight)[:count]
        return [request for request in self.requests if request in chosen]


def chapters_of(decisions: Decisions, origins: Sequence[Origins]) -> list[Chapter]:
    """In the order in which the origins name the sessions."""
    by_session: dict[int, list[Contribution]] = defaultdict(list)
    for contribution in (contribution for each in origins for contribution in each.contributions):
        by_session[contribution.session_key].append(contribution)
    sessions = decisions.library.sessions_by_key(by_session)
    return [_chapter(decisions, sessions[key], found) for key, found in by_session.items() if key in sessions]


def _chapter(decisions: Decisions, session: Session, contributions: list[Contribution]) -> Chapter:
    thread = standing(decisions.library.turns(session))
    asked = requests(thread)
    if not asked:
        return Chapter(session, contributions, [], [], thread)
    starts = [turn.time or session.started for turn in asked]

    def number_at(time: float) -> int:
        return max(bisect_right(starts, time) - 1, 0)

    weights = Counter[int]()
    for each in contributions:
        for time, weight in [(edit.touch.time, edit.weight) for edit in each.edits] or [(each.time, 1)]:
            weights[number_at(time)] += weight
    busy = {number_at(turn.time or session.started) for turn in thread if _changes_something(turn)}
    covered = {number for last in weights for number in _with_lead_up(last, busy)}
    files = {file for each in contributions for file in each.files}
    made = [
        decision
        for decision in decisions.of_session(session)
        if number_at(decision.time) in covered and not decision.is_superseded
        if not (decision.files and files) or files.intersection(decision.files)
    ]
    end = thread.index(asked[following]) if (following := max(weights) + 1) < len(asked) else len(thread)
    answered = [Request(asked[number], request_text(asked[number]), weights[number]) for number in sorted(covered)]
    return Chapter(session, contributions, answered, sorted(made, key=lambda decision: -decision.worth), thread[:end])


def _with_lead_up(last: int, busy: set[int]) -> Iterator[int]:
    """A request, and those just before it that were only talked about."""
    yield last
    while (last := last - 1) >= 0 and last not in busy:
        yield last


def _changes_something(turn: Turn) -> bool:
    return bool(turn.call and (turn.call.commits or any(t.action is not Action.READ for t in turn.call.touches)))
