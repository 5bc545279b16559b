"""A review as Markdown, fit to be a pull request's description. Every line is quoted, or comes from git."""

from collections.abc import Callable, Iterator

from backstory.citations import Citation
from backstory.commits.contributions import Evidence, Origins
from backstory.decisions.catalog import Decisions
from backstory.domain import Kind, Turn
from backstory.domain.decisions import Decision, Verdict
from backstory.projects.checkouts import Project
from backstory.provenance.reasons.reason import request_text
from backstory.reviews.chapters import Chapter, Novelty
from backstory.reviews.quotations import Quoter, reads_as_settled, some_of, verdict_on
from backstory.reviews.review import Review, review_of
from backstory.sources import agent_name
from backstory.summaries import loose_ends
from backstory.text.dates import day
from backstory.text.plain import counted
from backstory.text.prompts import only_points

_MOST_COMMITS, _MOST_FILES, _MOST_SESSIONS, _MOST_REMARKS = 30, 8, 20, 5
_REQUESTS, _DECISIONS, _MOST_OF_ONE_COMMIT = 6, 10, 4
"""The first two are shared among the commits, of which each gets one at least."""
_BODY_CHARACTERS = 450
_LEAST_SHARE = 0.1
"""Of a commit, what a session other than its first must have written to be quoted."""


def described(decisions: Decisions, project: Project, typed: str, redact: Callable[[str], str]) -> str:
    """`typed` is a range, as `span_of` takes it."""
    writer = _Writer(review_of(decisions, project, typed), Quoter(redact))
    sections = {
        "What changed, and why": writer.changes(),
        "Rejected, or left out": writer.rejections(),
        "Still open": writer.still_open(),
        "No session accounts for": writer.unexplained(),
        "Sessions, and the files that they changed": writer.sessions(),
    }
    lines = [writer.introduction()]
    for heading, items in sections.items():
        lines += ("", f"## {heading}", "", *(f"- {item}" for item in items)) if items else ()
    return "\n".join([*lines, ""])


class _Writer:
    def __init__(self, review: Review, quote: Quoter) -> None:
        self._review, self._quote, self._novelty = review, quote, Novelty()
        self._traced = [each for each in zip(review.origins, review.chapters, strict=True) if each[1]]
        self._by_session: dict[str, list[Chapter]] = {}
        for chapter in (chapter for chapters in review.chapters for chapter in chapters):
            self._by_session.setdefault(chapter.session.id, []).append(chapter)
        self._labels = {id: f"s{number}" for number, id in enumerate(self._by_session, 1)}
        self._quoted_turns: set[Turn] = set()

    def introduction(self) -> str:
        review, span = self._review, self._review.span
        since = f"{counted(len(span.commits), 'commit')} since {self._quote.code(span.base)}"
        parts = [since] * bool(span.commits) + ["uncommitted changes"] * (len(review.origins) > len(span.commits))
        sessions = counted(len(self._labels), "agent session")
        source = (
            f"The reasons are quoted from {sessions}, matched to them by content and time."
            if self._labels
            else "No saved session is known to be behind them."
        )
        return (
            f"{self._quote.code(span.tip)} has {' and '.join(parts)}, in {counted(len(review.files), 'file')}. {source}"
        )

    def changes(self) -> list[str]:
        return some_of(["\n  - ".join(self._change(*each)) for each in self._traced], _MOST_COMMITS)

    def rejections(self) -> list[str]:
        chapters = [chapter for _, chapters in self._traced for chapter in chapters]
        return [self._decision(decision) for decision in self._decided(chapters, Verdict.REJECTED, _MOST_REMARKS)]

    def still_open(self) -> list[str]:
        """By the session that worked last, since it may have finished what the others left."""
        chapters = (chapter for _, chapters in self._traced for chapter in chapters if chapter.turns)
        last = max(chapters, key=lambda chapter: chapter.turns[-1].time or 0, default=None)
        remarks = loose_ends.unfinished(last.turns)[:_MOST_REMARKS] if last else []
        return [
            f"{self._quote.prose(text)} {self._cite(Citation(last.session.id, turn.id))}"
            for text, turn in remarks
            if last
        ]

    def unexplained(self) -> list[str]:
        commits = [self._name(each) for each in self._review.origins if each.commit and not each.contributions]
        files = some_of(list(map(self._quote.code, self._review.unexplained_files())), _MOST_FILES)
        return some_of(commits, _MOST_COMMITS) + [f"Changes with no recorded edit: {', '.join(files)}"] * bool(files)

    def sessions(self) -> list[str]:
        return some_of(list(map(self._session, self._by_session.values())), _MOST_SESSIONS)

    def _change(self, origins: Origins, chapters: list[Chapter]) -> Iterator[str]:
        def allowance(total: int) -> int:
            return min(max(total // len(self._traced), 1), _MOST_OF_ONE_COMMIT)

        first, commit = chapters[0], origins.commit
        body = self._quote.prose(commit.body, _BODY_CHARACTERS) if commit else ""
        cited = self._cite(Citation(first.session.id, first.contribution.turn_id))
        yield f"{self._name(origins)} {cited}{'. ' * bool(body)}{body}"
        self._novelty.admits(body)
        main = [first, *(chapter for chapter in chapters[1:] if chapter.contribution.share >= _LEAST_SHARE)]
        asked = [
            (chapter, turn) for chapter in main if (turn := _request_of(chapter)) and turn not in self._quoted_turns
        ]
        for chapter, turn in sorted(asked[: allowance(_REQUESTS)], key=lambda each: each[1].time or 0):
            self._quoted_turns.add(turn)
            self._novelty.admits(text := request_text(turn))
            label = "Why" if turn.kind is Kind.PLAN else "Asked"
            label += " (a guess, as no edit is recorded)" * (chapter.contribution.evidence is Evidence.NAMES)
            yield f"{label}: {self._quote.prose(text)} {self._cite(Citation(chapter.session.id, turn.id))}"
        for decision in self._decided(main, Verdict.CHOSEN, allowance(_DECISIONS)):
            yield f"Decided: {self._decision(decision)}"

    def _decided(self, chapters: list[Chapter], kind: Verdict, count: int) -> list[Decision]:
        """In the order in which they were made."""
        asked = {turn.id for turn in self._quoted_turns if turn.kind is not Kind.PLAN and kind is Verdict.CHOSEN}
        made = (d for chapter in chapters for d in chapter.decisions if verdict_on(d) is kind and d.turn not in asked)
        chosen: list[Decision] = []
        for decision in sorted(filter(reads_as_settled, made), key=lambda decision: -decision.worth):
            if len(chosen) < count and self._novelty.admits(decision.statement):
                chosen.append(decision)
        return sorted(chosen, key=lambda decision: (decision.time, decision.start))

    def _name(self, origins: Origins) -> str:
        if origins.commit is None:
            return "**Not yet committed**"
        return f"**{self._quote.line(origins.commit.subject) or '…'}** {origins.commit.short_hash}"

    def _decision(self, decision: Decision) -> str:
        return f"{self._quote.decision(decision)} {self._cite(Citation.of(decision))}"

    def _session(self, chapters: list[Chapter]) -> str:
        session, first = chapters[0].session, chapters[0].contribution
        label = f"{self._quote.title(session)}, {agent_name(session.agent)}, {day(first.time)}"
        link = f"[{label}]({Citation(session.id, first.turn_id).uri})"
        paths = sorted({edit.path for chapter in chapters for edit in chapter.contribution.edits})
        files = ", ".join(some_of(list(map(self._quote.code, paths)), _MOST_FILES))
        return f"{self._labels[session.id]}, {link}: {files or f'no recorded edit, but {first.account}'}"

    def _cite(self, citation: Citation) -> str:
        return f"([{self._labels[citation.session]}]({citation.uri}))"


def _request_of(chapter: Chapter) -> Turn | None:
    """A file's name alone, or "fix those", tells a reader nothing, and a rejection has its own section."""
    rejections = {decision.turn for decision in chapter.decisions if verdict_on(decision) is Verdict.REJECTED}
    telling = (turn for turn in chapter.requests if " " in turn.text.strip() and not only_points(turn.text))
    return next((turn for turn in telling if turn.kind is Kind.PLAN or turn.id not in rejections), None)
