"""A review as Markdown, fit to be a pull request's description. Every line is quoted, or comes from git."""

from collections.abc import Callable, Iterator

from backstory.citations import Citation, citation_link
from backstory.commits.contributions import Origins
from backstory.domain import Decision, Kind, Turn, Verdict
from backstory.provenance.reasons.reason import request_text
from backstory.reviews.chapters import Chapter, Novelty
from backstory.reviews.quotations import quoted, quoted_decision, reads_as_settled, some_of, verdict_on
from backstory.reviews.review import Review
from backstory.summaries import loose_ends
from backstory.text import markdown
from backstory.text.plain import counted
from backstory.text.prompts import only_points

_MOST_COMMITS, _MOST_FILES, _MOST_SESSIONS, _MOST_REMARKS = 30, 8, 20, 5
_REQUESTS, _DECISIONS, _MOST_OF_ONE_COMMIT = 6, 10, 4
"""The first two are shared among the commits, of which each gets one at least."""
_BODY_CHARACTERS = 450
_LEAST_SHARE = 0.1
"""Of a commit, what a session other than its first must have written to be quoted."""


def described(review: Review, redact: Callable[[str], str]) -> str:
    """`redact` is for the commits' messages, which never passed through the library."""
    writer = _Writer(review, redact)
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
    def __init__(self, review: Review, redact: Callable[[str], str]) -> None:
        self._review, self._redact, self._novelty = review, redact, Novelty()
        self._traced = [each for each in zip(review.origins, review.chapters, strict=True) if each[1]]
        self._by_session: dict[str, list[Chapter]] = {}
        for chapter in (chapter for chapters in review.chapters for chapter in chapters):
            self._by_session.setdefault(chapter.session.id, []).append(chapter)
        self._labels = {id: f"s{number}" for number, id in enumerate(self._by_session, 1)}
        self._quoted_turns: set[Turn] = set()

    def introduction(self) -> str:
        review, span = self._review, self._review.span
        since = f"{counted(len(span.commits), 'commit')} since {markdown.code(span.base)}"
        parts = [since] * bool(span.commits) + ["uncommitted changes"] * (len(review.origins) > len(span.commits))
        source = (
            f"The reasons are quoted from {counted(len(self._labels), 'agent session')}."
            if self._labels
            else "No saved session is known to be behind them."
        )
        return f"{markdown.code(span.tip)} has {' and '.join(parts)}, in {counted(len(review.files), 'file')}. {source}"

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
        return [f"{quoted(text)} {self._cite(Citation(last.session.id, turn.id))}" for text, turn in remarks if last]

    def unexplained(self) -> list[str]:
        commits = [self._name(each) for each in self._review.origins if each.commit and not each.contributions]
        files = some_of(list(map(markdown.code, self._review.unexplained_files())), _MOST_FILES)
        return some_of(commits, _MOST_COMMITS) + [f"Changes with no recorded edit: {', '.join(files)}"] * bool(files)

    def sessions(self) -> list[str]:
        return some_of(list(map(self._session, self._by_session.values())), _MOST_SESSIONS)

    def _change(self, origins: Origins, chapters: list[Chapter]) -> Iterator[str]:
        def allowance(total: int) -> int:
            return min(max(total // len(self._traced), 1), _MOST_OF_ONE_COMMIT)

        first, commit = chapters[0], origins.commit
        body = quoted(self._redact(commit.body), _BODY_CHARACTERS) if commit else ""
        cited = self._cite(Citation(first.session.id, first.contribution.turn_id))
        yield f"{self._name(origins)} {cited}{'. ' * bool(body)}{body}"
        self._novelty.admits(body)
        main = [first, *(chapter for chapter in chapters[1:] if chapter.contribution.share >= _LEAST_SHARE)]
        asked = [(chapter, turn) for chapter in main for turn in chapter.requests[:1] if self._is_worth_quoting(turn)]
        for chapter, turn in sorted(asked[: allowance(_REQUESTS)], key=lambda each: each[1].time or 0):
            self._quoted_turns.add(turn)
            self._novelty.admits(text := request_text(turn))
            label = "Why" if turn.kind is Kind.PLAN else "Asked"
            yield f"{label}: {quoted(text)} {self._cite(Citation(chapter.session.id, turn.id))}"
        for decision in self._decided(main, Verdict.CHOSEN, allowance(_DECISIONS)):
            yield f"Decided: {self._decision(decision)}"

    def _is_worth_quoting(self, request: Turn) -> bool:
        """A file's name alone, or "fix those", tells a reader nothing."""
        return request not in self._quoted_turns and " " in request.text.strip() and not only_points(request.text)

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
        return f"**{markdown.inline(self._redact(origins.commit.subject), 200) or '…'}** {origins.commit.short_hash}"

    def _decision(self, decision: Decision) -> str:
        return f"{quoted_decision(decision)} {self._cite(Citation.of(decision))}"

    def _session(self, chapters: list[Chapter]) -> str:
        session, first = chapters[0].session, chapters[0].contribution
        link = citation_link(session, Citation(session.id, first.turn_id), first.time)
        paths = sorted({edit.path for chapter in chapters for edit in chapter.contribution.edits})
        files = ", ".join(some_of(list(map(markdown.code, paths)), _MOST_FILES))
        return f"{self._labels[session.id]}, {link}: {files or f'no recorded edit, but {first.account}'}"

    def _cite(self, citation: Citation) -> str:
        return f"([{self._labels[citation.session]}]({citation.uri}))"
