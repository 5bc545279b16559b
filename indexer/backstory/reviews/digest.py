"""What was done since some time, by day and branch."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from msgspec import Struct

from backstory.commits.contributions import Evidence, Tracer
from backstory.decisions.catalog import Decisions
from backstory.domain import Commit, Fate, Session, Turn
from backstory.domain.decisions import Decision
from backstory.projects.repository import GitCommit
from backstory.provenance.reasons.reason import request_text
from backstory.summaries import loose_ends
from backstory.summaries.excerpts import requests
from backstory.text.dates import day

_MOST_DECISIONS, _MOST_OPEN = 3, 3


class Stint(Struct, frozen=True):
    """One session on one day."""

    session: Session
    day: str
    opening: Turn
    request: str
    commits: list[Commit]
    decisions: list[Decision]
    unfinished: list[loose_ends.Remark]
    fate: Fate | None
    """Those two are given on the session's last day only."""


def digest_of(decisions: Decisions, since: float, redact: Callable[[str], str]) -> list[Stint]:
    """The latest day first, and within it by branch and time."""
    library = decisions.library
    sessions = [session for session in library.sessions(decisions.scope) if session.updated >= since]
    commits = _commits_by_session(decisions, since)
    stints = [
        stint
        for session, fate in zip(sessions, decisions.fates.of_sessions(sessions), strict=True)
        for stint in _stints(decisions, session, since, commits, fate, redact)
    ]
    stints.sort(key=lambda stint: (stint.session.branch, stint.opening.time or 0))
    return sorted(stints, key=lambda stint: stint.day, reverse=True)


def _commits_by_session(decisions: Decisions, since: float) -> dict[int, list[GitCommit]]:
    """By the key of the likeliest session, oldest first. A commit and its rebased copy count once."""
    found: dict[int, list[GitCommit]] = defaultdict(list)
    for project in decisions.scope.projects:
        tracer = Tracer(decisions.library, decisions.scope, project)
        tips = ("--branches", *filter(None, [tracer.repository.hash_of("HEAD")]))
        recent = tracer.repository.log("--no-merges", "--reverse", f"--max-age={int(max(since, 0))}", *tips)
        latest = {(each.authored, each.subject): each for each in recent if each.authored >= since}
        for origins in tracer.of_commits(list(latest.values())):
            if origins.commit and origins.contributions and origins.contributions[0].evidence is not Evidence.NAMES:
                found[origins.contributions[0].session_key].append(origins.commit)
    return found


def _stints(
    decisions: Decisions,
    session: Session,
    since: float,
    commits: dict[int, list[GitCommit]],
    fate: Fate | None,
    redact: Callable[[str], str],
) -> Iterator[Stint]:
    turns = decisions.library.turns(session)
    days: dict[str, list[Turn]] = defaultdict(list)
    for turn in turns:
        if (time := turn.time or session.updated) >= since:
            days[day(time)].append(turn)
    made = [each for each in decisions.of_session(session) if each.time >= since and not each.is_superseded]
    made = decisions.with_fates(sorted(made, key=lambda decision: -decision.worth))
    subjects = {redact(each.subject) for of_session in commits.values() for each in of_session}
    for date, own in days.items():
        known = [each for each in commits.get(session.key, ()) if _day_among(days, each.authored) == date]
        printed = (
            commit for turn in own if turn.call for commit in turn.call.commits if commit.subject not in subjects
        )
        asked, is_last = next(iter(requests(own)), None), date == max(days)
        yield Stint(
            session,
            date,
            asked or own[0],
            request_text(asked),
            [*(Commit(each.short_hash, redact(each.subject)) for each in known), *printed],
            [each for each in made if day(each.time) == date][:_MOST_DECISIONS],
            loose_ends.unfinished(turns)[:_MOST_OPEN] if is_last else [],
            fate if is_last else None,
        )


def _day_among(days: Collection[str], time: float) -> str:
    """A commit that was made by hand on a later day goes with the work."""
    return max((each for each in days if each <= day(time)), default=min(days))
