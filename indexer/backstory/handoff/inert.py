"""Put untrusted text before an agent, which reads it unrendered.

Escapes would be noise there. What matters is that the text cannot start a line of ours, pass for a citation, or hide
anything. `envelope` guards the tag around it.
"""

import re

from backstory.citations import Citation
from backstory.domain import Session
from backstory.sources import agent_name
from backstory.text import markdown
from backstory.text.dates import day
from backstory.text.plain import one_line, printable
from backstory.text.prose import without_emphasis
from backstory.text.thoughts import whole_opening
from backstory.text.titles import shown_title

_UNSEEN = re.compile("[\u200b\u2060-\u2064\ufeff\U000e0000-\U000e007f]")
_CITATION_SCHEME = re.compile(r"(?i)(backstory:(?=\S)|\(s\d+(?=#))")
_AS_PARENTHESES = str.maketrans("[]", "()")


def line(text: str, limit: int) -> str:
    """As many whole sentences or lines as fit, on one line."""
    return one_line(whole_opening(_defused(without_emphasis(text)), limit))


def block_quote(text: str, limit: int) -> list[str]:
    return [f"> {each}".rstrip() for each in whole_opening(_defused(text), limit).splitlines()]


def code(text: str) -> str:
    return markdown.code(_defused(text))


def document(text: str) -> str:
    """Markdown of ours, whose quotes are escaped already."""
    return _UNSEEN.sub("", text).rstrip("\n")


def link(session: Session, citation: Citation, time: float | None) -> str:
    title = one_line(_defused(shown_title(session))).translate(_AS_PARENTHESES)
    return f"[{title}, {agent_name(session.agent)}, {day(time or session.started)}]({citation.uri})"


def _defused(text: str) -> str:
    return _CITATION_SCHEME.sub(r"\1 ", _UNSEEN.sub("", printable(text)))
