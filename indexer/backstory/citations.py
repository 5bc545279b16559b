"""A citation is a Markdown link to `backstory:<session>#<turn>`. It holds no local path, so it can be committed."""

import re
from collections.abc import Iterator, Sequence
from typing import Self
from urllib.parse import quote, unquote

from msgspec import Struct

from backstory.domain import Session
from backstory.domain.decisions import Decision, DecisionId
from backstory.sources import agent_name
from backstory.text import markdown
from backstory.text.dates import day
from backstory.text.titles import shown_title

_SCHEME = "backstory:"
_TARGET = re.compile(rf"{_SCHEME}([\w.%~-]+)#(\w+)(?:/(\w+))?")
_LABEL_BEFORE = re.compile(r"\[(?:\\.|[^\[\]\\])*\]\($")
_LONGEST_LABEL = 1000


class Citation(Struct, frozen=True):
    session: str
    turn: str
    quote_hash: str | None = None

    @classmethod
    def of(cls, decision: Decision) -> Self:
        return cls(decision.session, decision.turn, decision.quote_hash)

    @property
    def decision(self) -> DecisionId | None:
        return DecisionId(self.session, self.turn, self.quote_hash) if self.quote_hash else None

    @property
    def uri(self) -> str:
        fragment = f"{self.turn}/{self.quote_hash}" if self.quote_hash else self.turn
        return f"{_SCHEME}{quote(self.session, safe='')}#{fragment}"


class Cited(Struct, frozen=True):
    """A citation in a document. Its span is the whole link, or the URI if that stands alone."""

    citation: Citation
    line: int
    start: int
    end: int


def citation_link(session: Session, citation: Citation, time: float | None) -> str:
    """Its text tells a reader without Backstory where the quote is from."""
    label = f"{markdown.literal(shown_title(session))}, {agent_name(session.agent)}, {day(time or session.started)}"
    return f"[{label}]({citation.uri})"


def decision_link(session: Session, decision: Decision) -> str:
    return citation_link(session, Citation.of(decision), decision.time)


def citations_in(lines: Sequence[str]) -> Iterator[Cited]:
    for line, text in enumerate(lines):
        yield from _citations_on(line, text) if _SCHEME in text else ()


def citation_at(lines: Sequence[str], line: int, column: int) -> Cited | None:
    return next((cited for cited in _citations_on(line, lines[line]) if cited.start <= column <= cited.end), None)


def _citations_on(line: int, text: str) -> Iterator[Cited]:
    for found in _TARGET.finditer(text):
        start, end = found.span()
        label = _LABEL_BEFORE.search(text, max(start - _LONGEST_LABEL, 0), start)
        if label and text.startswith(")", end):
            start, end = label.start(), end + 1
        yield Cited(Citation(unquote(found[1]), found[2], found[3]), line, start, end)
