"""A session in a few lines, all of them extracts."""

from collections.abc import Sequence

from msgspec import Struct

from backstory import markdown
from backstory.decisions.headlines import decision_line
from backstory.handoff.excerpts import closing_report, lead, requests
from backstory.library.library import Library
from backstory.library.titles import as_in_a_title
from backstory.model import Decision, Session, Verdict
from backstory.text import one_line

_VERSION = 2
_CHARACTERS = 240
_KEY_DECISIONS = 3


class Summary(Struct, frozen=True):
    asked: str
    ended: str

    def line(self, title: str) -> str:
        """For a list, where the title is shown already."""
        opening = title.rstrip("…").lower()[:50]
        repeats_title = any(opening in text.lower() for text in (self.asked, as_in_a_title(self.asked)))
        asked = "" if repeats_title else one_line(self.asked, 110)
        return " → ".join(filter(None, (asked, one_line(self.ended, 220 - len(asked)))))


def summary_of(library: Library, session: Session) -> Summary:
    def compute() -> Summary:
        turns = library.turns(session)
        asked, ended = next(iter(requests(turns)), None), closing_report(turns)
        return Summary(lead(asked.text, _CHARACTERS) if asked else "", lead(ended.text, _CHARACTERS) if ended else "")

    return library.derived(session, "summary", _VERSION, Summary, compute)


def summary_markdown(summary: Summary, decisions: Sequence[Decision]) -> list[str]:
    entries = [("Asked", summary.asked), ("Ended", summary.ended)]
    entries += [
        ("Rejected" if d.kind is Verdict.REJECTED else "Decided", decision_line(d)) for d in _key_decisions(decisions)
    ]
    return [f"* **{label}:** {markdown.inline(text, _CHARACTERS)}" for label, text in entries if text]


def _key_decisions(decisions: Sequence[Decision]) -> list[Decision]:
    """The surest few that still stand, in their own order."""
    current = [decision for decision in decisions if not decision.is_superseded]
    surest = sorted(current, key=lambda decision: -decision.confidence)[:_KEY_DECISIONS]
    return [decision for decision in current if decision in surest]
