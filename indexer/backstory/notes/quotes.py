"""The forms in which a passage or a decision is written into Markdown. `link` is always its citation."""

from collections.abc import Iterator

from backstory.citations import Citation, citation_link
from backstory.domain import Session, Turn
from backstory.domain.decisions import Decider, Decision, Verdict
from backstory.text import markdown
from backstory.text.prose import without_emphasis
from backstory.text.scanner import fence_open_at


def cited_passage(session: Session, turn: Turn, start: int, end: int) -> list[str]:
    from backstory.search.index.passages import searchable_text  # It brings numpy, which decisions do without.

    text = searchable_text(turn)
    fence = fence_open_at(text, start)
    link = citation_link(session, Citation(session.id, turn.id), turn.time)
    return _cited(f"{fence}\n{text[start:end]}" if fence else text[start:end], link)


def quote(decision: Decision, link: str) -> list[str]:
    return _cited(decision.statement, attribution(decision, link))


def inline_quote(decision: Decision, link: str) -> list[str]:
    """One line, to stand within a sentence."""
    return [f"“{markdown.inline(without_emphasis(decision.statement))}” ({attribution(decision, link)})"]


def record(decision: Decision, link: str) -> list[str]:
    """Labels rather than headings, since it must fit at any depth of a note, in a list and in a commit message."""
    lines: list[str] = []
    for label, text in record_parts(decision):
        lines += (f"**{label}**", "", *markdown.block_quote(text), "")
    files = f", concerning {', '.join(map(markdown.code, decision.files))}" if decision.files else ""
    return [*lines, f"**Source:** {link}, decided by {decider(decision)}{files}"]


def record_parts(decision: Decision) -> Iterator[tuple[str, str]]:
    """With their labels, those that the transcript states, and then what a language model adds."""
    statement, alternatives = decision.after_lead(decision.answer or decision.quote), decision.alternatives
    parts = {
        "Context": decision.question or decision.context,
        "Suggestion, declined" if decision.is_declined_suggestion else "Decision": statement,
        "Reason": decision.reason,
        "Passed over": "\n".join(f"- {each}" for each in alternatives) if alternatives[1:] else decision.alternative,
    }
    if distilled := decision.distilled:
        parts |= {
            "In short, distilled": distilled.statement,
            "Reason, distilled": "" if decision.reason else distilled.reason,
            "Passed over, distilled": "" if decision.alternative else distilled.passed_over,
        }
    return ((label, text) for label, text in parts.items() if text.strip())


def decider(decision: Decision) -> str:
    return "the user" if decision.by is Decider.USER else "the agent"


def verdict(decision: Decision) -> str:
    return "Rejected" if decision.kind is Verdict.REJECTED else "Chosen"


def attribution(decision: Decision, link: str) -> str:
    """Quoted alone, a suggestion would read as the opposite of what was decided."""
    return f"declined in {link}" if decision.is_declined_suggestion else link


def _cited(text: str, source: str) -> list[str]:
    return [*markdown.block_quote(text), ">", f"> — {source}"]
