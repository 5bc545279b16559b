"""A digest as Markdown."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from backstory.citations import Citation
from backstory.decisions.headlines import fate_note
from backstory.domain import Fate
from backstory.domain.decisions import Verdict
from backstory.reviews.digest import Stint
from backstory.reviews.quotations import Quoter, some_of, verdict_on
from backstory.text.titles import shown_title

_MOST_COMMITS = 10


def journal(stints: Sequence[Stint], redact: Callable[[str], str]) -> str:
    quote = Quoter(redact)
    lines: list[str] = []
    for date, of_the_day in groupby(stints, key=lambda stint: stint.day):
        lines += (f"## {date}", "")
        for branch, on_it in groupby(of_the_day, key=lambda stint: stint.session.branch):
            lines += (f"### {quote.code(branch)}", "") if branch else ()
            lines += (*(line for stint in on_it for line in _entry(stint, quote)), "")
    return "\n".join(lines)


def _entry(stint: Stint, quote: Quoter) -> Iterator[str]:
    session, title = stint.session, shown_title(stint.session)
    fate = f" (its work {stint.fate.predicate})" if stint.fate and stint.fate is not Fate.PRESENT else ""
    yield f"- [{quote.title(session)}]({Citation(session.id, stint.opening.id).uri}){fate}"
    if stint.request and title.rstrip("…")[:40] not in stint.request:
        yield f"  - Asked: {quote.prose(stint.request, 200)}"
    commits = [f"Committed: {commit.hash} {quote.line(commit.subject)}" for commit in stint.commits]
    yield from (f"  - {line}" for line in some_of(commits, _MOST_COMMITS))
    for decision in stint.decisions:
        label = "Rejected" if verdict_on(decision) is Verdict.REJECTED else "Decided"
        note = f" ({fate_note(decision.fate)})" if decision.fate and not fate else ""
        yield f"  - [{label}]({Citation.of(decision).uri}){note}: {quote.decision(decision)}"
    for text, turn in stint.unfinished:
        yield f"  - [Left open]({Citation(session.id, turn.id).uri}): {quote.prose(text)}"
