"""A session's part in a commit: the requests that its edits answered, and what was decided on the way."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from backstory.commits.contributions import Contribution, Evidence, Origins
from backstory.decisions.catalog import Decisions
from backstory.decisions.terms import Terms, terms_of
from backstory.domain import Action, Session, Turn
from backstory.domain.decisions import Decision, Verdict
from backstory.library.touches import hunks_of
from backstory.provenance.names import compound_names
from backstory.provenance.reasons.reason import request_at
from backstory.summaries.excerpts import requests, standing

_CODE_SPAN = re.compile(r"`[^`]+`")
_RESTATED, _SUBSTANTIAL = 0.5, 0.15


class Chapter(Struct, frozen=True):
    session: Session
    contribution: Contribution
    requests: list[Turn]
    """In order, but for those for which little was written, and then the one that led up to them."""
    decisions: list[Decision]
    """Those that matter most first, and none that restates another."""
    turns: list[Turn]
    """The main thread, up to the end of the last of those requests."""


def chapters_of(decisions: Decisions, origins: Sequence[Origins]) -> list[list[Chapter]]:
    """For each of the origins, the likeliest first."""
    keys = {contribution.session_key for each in origins for contribution in each.contributions}
    told = {key: _Conversation(decisions, session) for key, session in decisions.library.sessions_by_key(keys).items()}
    return [[told[c.session_key].chapter(c) for c in each.contributions if c.session_key in told] for each in origins]


class Novelty:
    """Tells what has not been said yet. A plan, the work and the report each state a decision anew."""

    def __init__(self) -> None:
        self._said: list[Terms] = []

    def admits(self, text: str) -> bool:
        terms = terms_of(text)
        is_new = all(
            len(terms & said) <= _RESTATED * min(len(terms), max(len(said), len(terms) / 2)) for said in self._said
        )
        self._said += [terms] * is_new
        return is_new


class _Conversation:
    """A session, in exchanges that each run from one request to the next."""

    def __init__(self, decisions: Decisions, session: Session) -> None:
        self._library, self._session = decisions.library, session
        self._thread = standing(self._library.turns(session))
        self._asked = requests(self._thread)
        self._starts = [turn.time or session.started for turn in self._asked]
        self._busy = {self._number(turn.time) for turn in self._thread if _changes_something(turn)}
        self._decisions = sorted(decisions.of_session(session), key=lambda decision: -decision.worth)

    def chapter(self, contribution: Contribution) -> Chapter:
        edits = [(edit.touch.time, edit.touch.turn_key, edit.weight) for edit in contribution.edits]
        places = edits or [(contribution.time, contribution.turn_key, 1)]
        turn_keys = {self._number(time): key for time, key, _ in places}
        answered = {number: request_at(self._library, key) for number, key in turn_keys.items()}
        weights = Counter[Turn]()
        for time, _, weight in places:
            if request := answered[self._number(time)]:
                weights[request] += weight
        covered = {number for last in turn_keys for number in _with_lead_up(last, self._busy)}
        following = max(turn_keys) + 1
        end = self._thread.index(self._asked[following]) if following < len(self._asked) else len(self._thread)
        made = [] if contribution.evidence is Evidence.NAMES else self._decided(covered, contribution)
        least = _SUBSTANTIAL * max(weights.values(), default=0)
        asked = sorted(weights, key=lambda turn: (weights[turn] < least, turn.time or 0))
        lead_up = (self._asked[number] for number in sorted(covered, reverse=True) if number < min(turn_keys))
        asked += [turn for turn in lead_up if turn not in asked][:1]
        return Chapter(self._session, contribution, asked, made, self._thread[:end])

    def _decided(self, exchanges: set[int], contribution: Contribution) -> list[Decision]:
        """One request may lead to several commits, so a decision that names code must name this commit's."""
        hunks = (hunk for edit in contribution.edits for hunk in hunks_of(self._library, edit.touch))
        changed = (line for hunk in hunks for mark, line in hunk.lines() if mark != " ")
        names, files = compound_names("\n".join((*contribution.files, *changed))), set(contribution.files)

        def is_carried_out(decision: Decision) -> bool:
            named = compound_names(" ".join(_CODE_SPAN.findall(decision.quote)))
            is_of_these_files = not decision.files or bool(files.intersection(decision.files))
            return (
                not files
                or decision.kind is Verdict.REJECTED
                or (is_of_these_files and 2 * len(named & names) >= len(named))
            )

        novelty = Novelty()
        return [
            decision
            for decision in self._decisions
            if self._number(decision.time) in exchanges and not decision.is_superseded
            if is_carried_out(decision) and novelty.admits(decision.statement)
        ]

    def _number(self, time: float | None) -> int:
        return max(bisect_right(self._starts, time or self._session.started) - 1, 0)


def _with_lead_up(last: int, busy: set[int]) -> Iterator[int]:
    """A request, and those just before it that were only talked about."""
    yield last
    while (last := last - 1) >= 0 and last not in busy:
        yield last


def _changes_something(turn: Turn) -> bool:
    return bool(turn.call and (turn.call.commits or any(t.action is not Action.READ for t in turn.call.touches)))
