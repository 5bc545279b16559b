"""A digest as Markdown."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from backstory.citations import Citation
from backstory.decisions.headlines import fate_note
from backstory.domain import Fate, Verdict
from backstory.reviews.digest import Stint
from backstory.reviews.quotations import quoted, quoted_decision, some_of, verdict_on
from backstory.text import markdown
from backstory.text.titles import shown_title

_MOST_COMMITS = 10


def journal(stints: Sequence[Stint]) -> str:
    lines: list[str] = []
    for date, of_the_day in groupby(stints, key=lambda stint: stint.day):
        lines += (f"## {date}", "")
        for branch, on_it in groupby(of_the_day, key=lambda stint: stint.session.branch):
            lines += (f"### {markdown.code(branch)}", "") if branch else ()
            lines += (*(line for stint in on_it for line in _entry(stint)), "")
    return "\n".join(lines)


def _entry(stint: Stint) -> Iterator[str]:
    session, title = stint.session, shown_title(stint.session)
    fate = f" (its work is {stint.fate})" if stint.fate in (Fate.PARTIAL, Fate.ABSENT) else ""
    fate = f" ({stint.fate})" if stint.fate is Fate.REWRITTEN else fate
    yield f"- [{markdown.literal(title)}]({Citation(session.id, stint.opening.id).uri}){fate}"
    if stint.request and title.rstrip("…")[:40] not in stint.request:
        yield f"  - Asked: {quoted(stint.request, 200)}"
    commits = [f"Committed: {commit.hash} {markdown.inline(commit.subject, 200)}" for commit in stint.commits]
    yield from (f"  - {line}" for line in some_of(commits, _MOST_COMMITS))
    for decision in stint.decisions:
        label = "Rejected" if verdict_on(decision) is Verdict.REJECTED else "Decided"
        note = f" ({fate_note(decision.fate)})" if decision.fate and not fate else ""
        yield f"  - [{label}]({Citation.of(decision).uri}){note}: {quoted_decision(decision)}"
    for text, turn in stint.unfinished:
        yield f"  - [Left open]({Citation(session.id, turn.id).uri}): {quoted(text)}"
