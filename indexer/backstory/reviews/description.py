"""A review as Markdown, fit to be a pull request's description. Every line is quoted, or comes from git."""

from collections.abc import Callable, Sequence

from backstory.citations import Citation, citation_link
from backstory.commits.contributions import Origins
from backstory.decisions.headlines import decision_line
from backstory.domain import Decision, Turn, Verdict
from backstory.reviews.chapters import Chapter
from backstory.reviews.review import Review
from backstory.summaries import loose_ends
from backstory.text import markdown
from backstory.text.plain import counted
from backstory.text.thoughts import whole_opening

_MOST_REQUESTS, _MOST_DECISIONS, _MOST_OPEN, _MOST_COMMITS, _MOST_FILES, _MOST_SESSIONS = 8, 8, 6, 30, 10, 20
_QUOTE_CHARACTERS = 320
_LEAST_SHARE_OF_THE_WORK = 0.05


def described(review: Review, redact: Callable[[str], str]) -> str:
    """`redact` is for the commits' messages, which never passed through the library."""
    writer = _Writer(review, redact)
    sections = {
        "What was asked": writer.requests(),
        "Commits": writer.commits(),
        "Decided": writer.decisions(Verdict.CHOSEN),
        "Rejected": writer.decisions(Verdict.REJECTED),
        "Still open": writer.still_open(),
        "Sessions, and the files that they changed": writer.sessions(),
        "No session accounts for": writer.unexplained(),
    }
    lines = [f"# {writer.title()}", "", writer.introduction()]
    for heading, items in sections.items():
        lines += ("", f"## {heading}", "", *(f"- {item}" for item in items)) if items else ()
    return "\n".join([*lines, ""])


def quoted(text: str, limit: int = _QUOTE_CHARACTERS) -> str:
    return markdown.inline(whole_opening(text, limit))


def some_of(items: Sequence[str], most: int) -> list[str]:
    return [*items[:most], f"and {len(items) - most:,} more"] if len(items) > most + 1 else list(items)


class _Writer:
    def __init__(self, review: Review, redact: Callable[[str], str]) -> None:
        self._review, self._redact = review, redact
        self._numbers = {chapter.session.key: number for number, chapter in enumerate(review.chapters, 1)}

    def title(self) -> str:
        span = self._review.span
        if len(span.commits) == 1:
            return markdown.inline(self._redact(span.commits[0].subject))
        return f"Changes on {markdown.code(span.tip)}"

    def introduction(self) -> str:
        review, span = self._review, self._review.span
        parts = [f"{counted(len(span.commits), 'commit')} since {markdown.code(span.base)}"] * bool(span.commits)
        parts += ["uncommitted changes"] * (len(review.origins) > len(span.commits))
        what = " and ".join(parts)
        found = (
            f"Quoted from {counted(len(review.chapters), 'agent session')}, matched to the changes by their content."
        )
        return (
            f"{what[0].upper()}{what[1:]}, in {counted(len(review.files), 'file')}. "
            f"{found if review.chapters else 'No saved session is known to be behind them.'}"
        )

    def requests(self) -> list[str]:
        asked = [(chapter, request) for chapter in self._review.chapters for request in chapter.requests]
        least = _LEAST_SHARE_OF_THE_WORK * max((request.weight for _, request in asked), default=0)
        chosen = sorted((each for each in asked if each[1].weight >= least), key=lambda each: -each[1].weight)
        in_order = sorted(chosen[:_MOST_REQUESTS], key=lambda each: each[1].turn.time or 0)
        lines = {quoted(request.text): self._cite(chapter, request.turn) for chapter, request in in_order}
        return [f"{text} {citation}" for text, citation in lines.items()]

    def commits(self) -> list[str]:
        return some_of([self._commit(each) for each in self._review.origins if each.contributions], _MOST_COMMITS)

    def decisions(self, kind: Verdict) -> list[str]:
        made = {d.statement: (c, d) for c in self._review.chapters for d in c.decisions if d.kind is kind}
        chosen = sorted(made.values(), key=lambda each: -each[1].worth)[:_MOST_DECISIONS]
        return [self._decision(*each) for each in sorted(chosen, key=lambda each: (each[1].time, each[1].start))]

    def still_open(self) -> list[str]:
        """By the session that worked last, since it may have finished what the others left."""
        if not self._review.chapters:
            return []
        last = max(self._review.chapters, key=lambda chapter: chapter.turns[-1].time or 0 if chapter.turns else 0)
        return [f"{quoted(text)} {self._cite(last, turn)}" for text, turn in loose_ends.unfinished(last.turns)][
            :_MOST_OPEN
        ]

    def sessions(self) -> list[str]:
        return some_of(list(map(self._session, self._review.chapters)), _MOST_SESSIONS)

    def unexplained(self) -> list[str]:
        commits = [self._commit(each) for each in self._review.origins if each.commit and not each.contributions]
        files = some_of(list(map(markdown.code, self._review.unexplained_files())), _MOST_FILES)
        return some_of(commits, _MOST_COMMITS) + [f"Changes to {', '.join(files)}"] * bool(files)

    def _commit(self, origins: Origins) -> str:
        commit = origins.commit
        name = (
            f"{commit.short_hash} {markdown.inline(self._redact(commit.subject), 200)}"
            if commit
            else "Not yet committed"
        )
        sessions = {chapter.session.key: chapter.session for chapter in self._review.chapters}
        links = [
            self._link(each.session_key, Citation(sessions[each.session_key].id, each.turn_id))
            for each in origins.contributions
            if each.session_key in sessions
        ]
        return f"{name} ({', '.join(links)})" if links else name

    def _decision(self, chapter: Chapter, decision: Decision) -> str:
        return f"{quoted(decision_line(decision))} ({self._link(chapter.session.key, Citation.of(decision))})"

    def _session(self, chapter: Chapter) -> str:
        first = chapter.contributions[0]
        link = citation_link(chapter.session, Citation(chapter.session.id, first.turn_id), first.time)
        files = ", ".join(some_of(list(map(markdown.code, chapter.files)), _MOST_FILES))
        return f"s{self._numbers[chapter.session.key]}, {link}: {files or f'no recorded edit, but {first.account}'}"

    def _cite(self, chapter: Chapter, turn: Turn) -> str:
        return f"({self._link(chapter.session.key, Citation(chapter.session.id, turn.id))})"

    def _link(self, session_key: int, citation: Citation) -> str:
        return f"[s{self._numbers[session_key]}]({citation.uri})"
