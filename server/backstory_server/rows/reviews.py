"""The sessions behind a commit, and a session's day in a digest."""

from msgspec import Struct

from backstory.citations import Citation
from backstory.commits.contributions import Evidence
from backstory.decisions.headlines import decision_line
from backstory.domain import Commit, Fate
from backstory.domain.decisions import Decision, Verdict
from backstory.history import History
from backstory.projects.repository import GitCommit
from backstory.provenance.reasons.reason import request_text
from backstory.reviews.chapters import Chapter
from backstory.reviews.commit_stories import MOST_DECISIONS, MOST_REQUESTS
from backstory.reviews.digest import Stint
from backstory.text.dates import iso_time
from backstory_server.rows.credits import VisitRow
from backstory_server.rows.sessions import SessionRow


class QuoteRow(Struct):
    text: str
    citation: str


class DecidedRow(QuoteRow):
    kind: Verdict
    fate: Fate | None


class ContributionRow(VisitRow):
    commit: str
    evidence: Evidence
    share: float
    files: tuple[str, ...]
    requests: list[QuoteRow]
    decisions: list[DecidedRow]


class StintRow(SessionRow):
    day: str
    turn: str
    request: str
    commits: list[Commit]
    decisions: list[DecidedRow]
    unfinished: list[QuoteRow]
    fate: Fate | None


def contribution_row(history: History, commit: GitCommit, chapter: Chapter) -> ContributionRow:
    session, contribution = chapter.session, chapter.contribution
    asked = [QuoteRow(request_text(t), Citation(session.id, t.id).uri) for t in chapter.requests[:MOST_REQUESTS]]
    return ContributionRow.of(
        history,
        session,
        turn=contribution.turn_id,
        action=contribution.account,
        date=iso_time(contribution.time),
        request=asked[0].text if asked else "",
        commit=commit.hash,
        evidence=contribution.evidence,
        share=round(contribution.share, 2),
        files=tuple(map(history.redactor, contribution.files)),
        requests=asked,
        decisions=list(map(_decided_row, history.decisions.with_fates(chapter.decisions[:MOST_DECISIONS]))),
    )


def stint_row(history: History, stint: Stint) -> StintRow:
    return StintRow.of(
        history,
        stint.session,
        day=stint.day,
        turn=stint.opening.id,
        request=stint.request,
        commits=stint.commits,
        decisions=list(map(_decided_row, stint.decisions)),
        unfinished=[QuoteRow(text, Citation(stint.session.id, turn.id).uri) for text, turn in stint.unfinished],
        fate=stint.fate,
    )


def _decided_row(decision: Decision) -> DecidedRow:
    return DecidedRow(decision_line(decision), Citation.of(decision).uri, decision.kind, decision.fate)
