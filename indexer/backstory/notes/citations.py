"""A citation is a Markdown link to `backstory:<session>#<turn>`. It holds no local path, so it can be committed."""

import re
from urllib.parse import quote, unquote

from msgspec import Struct

from backstory import markdown
from backstory.model import Session
from backstory.sources import agent_name
from backstory.text import day

_TARGET = re.compile(r"backstory:([\w.%~-]+)#(\w+)(?:/(\w+))?")


class Citation(Struct, frozen=True):
    session: str
    turn: str
    quote_hash: str | None = None

    @property
    def uri(self) -> str:
        return f"backstory:{quote(self.session, safe='')}#{self.turn}" + (
            f"/{self.quote_hash}" if self.quote_hash else ""
        )


def citation_link(session: Session, citation: Citation, time: float | None) -> str:
    """Its text tells a reader without Backstory where the quote is from."""
    label = f"{markdown.literal(session.title)}, {agent_name(session.agent)}, {day(time or session.started)}"
    return f"[{label}]({citation.uri})"


def citations_in(line: str) -> list[tuple[Citation, int, int]]:
    """Each with the span of its URI."""
    return [(Citation(unquote(found[1]), found[2], found[3]), *found.span()) for found in _TARGET.finditer(line)]
