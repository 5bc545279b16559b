"""A session in a few lines, all of them extracts."""

import re

from msgspec import Struct

from backstory.domain import Session
from backstory.library.changes import Derived, Input
from backstory.library.library import Library
from backstory.library.shelf import Shelf
from backstory.summaries.excerpts import closing_report, lead, requests
from backstory.text.plain import one_line
from backstory.text.titles import as_in_a_title

SUMMARY_CHARACTERS = 240

_CHEER = re.compile(
    r"""(?ix) (?: \W* (?: (?:(?:it's|that's|all|everything\ is)\ )? (?:done|set|fixed|finished|complete|good)
    | perfect | great | excellent | ok(?:ay)? | here'?s\ (?:a\ |the\ )?(?:summary|what)[^.:\n]{0,40} )
    \** \s* (?:[.!:,]|[-—–]\ ) \** \s* )+"""
)


class Summary(Struct, frozen=True):
    asked: str
    ended: str

    def line(self, title: str) -> str:
        """For a list, where the title is shown already."""
        opening = title.rstrip("…").lower()[:50]
        repeats_title = any(opening in text.lower() for text in (self.asked, as_in_a_title(self.asked)))
        asked = "" if repeats_title else one_line(self.asked, 110)
        return " → ".join(filter(None, (asked, one_line(self.ended, 220 - len(asked)))))


_SUMMARIES = Shelf(Derived("summary", 5, Input.TURNS), Summary)


def summary_of(library: Library, session: Session) -> Summary:
    def compute() -> Summary:
        turns = library.turns(session)
        asked, ended = next(iter(requests(turns)), None), closing_report(turns)
        return Summary(
            lead(asked.text, SUMMARY_CHARACTERS) if asked else "",
            lead(_without_cheer(ended.text), SUMMARY_CHARACTERS) if ended else "",
        )

    return _SUMMARIES.get(library, session, compute)


def _without_cheer(report: str) -> str:
    """Nearly every report could open with "Done", which says nothing."""
    found = _CHEER.match(report)
    rest = report[found.end() :] if found else ""
    return (rest[0].upper() + rest[1:] if rest.split()[0].isalpha() else rest) if rest.strip() else report
