"""Which title a session is shown under, and a name for one that neither the agent nor the user named."""

import re
from collections.abc import Sequence

from backstory.domain import Kind, Role, Session, Turn
from backstory.text.plain import one_line
from backstory.text.prompts import says_nothing
from backstory.text.prose import prose_lines, sentences, without_markup
from backstory.text.scanner import HEADING, without_fenced_spans

DISTILLED = " (distilled)"
"""Follows a title that a language model wrote."""
TITLE_CHARACTERS = 80
TITLE_PROMPTS, TITLE_REPLIES = 5, 3
"""How many of a session's first ones a title may come from."""

_PLAN_LABEL = re.compile(r"^(?:implementation )?plan\s*[:—–-]\s*|\s*[:—–-]?\s*(?:implementation )?plan$", re.IGNORECASE)
_SECTION_NAMES = frozenset({"", "context", "summary", "overview", "goal", "problem", "background", "changes", "steps"})
_NOISE = re.compile(r"\[\[ ## \w+ ## \]\]|^[#>*\s-]+|`")
_MENTIONED_PATH = re.compile(r"(?<!\S)(?:@\S*/|/(?:[\w.-]+/){2,})(?=\S)")


def shown_title(session: Session, limit: int | None = None) -> str:
    """The user's own title, or else a distilled one, which keeps its label however short the limit."""
    if session.distilled_title:
        return one_line(session.distilled_title, limit) + DISTILLED
    return one_line(session.title, limit)


def derive_title(prompts: Sequence[Turn], replies: Sequence[Turn]) -> str:
    """The first prompt that says what the work is; "commit" and "hello" leave it to the agent's first words."""
    openings = [_opening(turn) for turn in prompts]
    telling = (text for text in (*openings, *map(_opening, replies)) if not (says_nothing(text) or _is_a_name(text)))
    return next(telling, None) or next(filter(None, openings), "Untitled session")


def title_from(turns: Sequence[Turn]) -> str:
    """The title that the library derives for a session with these turns of its own."""
    said = [turn for turn in turns if turn.kind in (Kind.MESSAGE, Kind.PLAN) and not (turn.subagent or turn.rewound)]
    prompts, replies = ([turn for turn in said if turn.role is role] for role in (Role.USER, Role.ASSISTANT))
    return derive_title(prompts[:TITLE_PROMPTS], replies[:TITLE_REPLIES])


def as_in_a_title(line: str) -> str:
    """Without backticks, a leading marker, and the folders of the files that it mentions."""
    return _MENTIONED_PATH.sub("", _without_noise(line))


def _is_a_name(text: str) -> bool:
    """A command or a file alone is a request, but a poor title."""
    return text.isascii() and " " not in text


def _without_noise(line: str) -> str:
    return _NOISE.sub("", without_fenced_spans(line))


def _opening(turn: Turn) -> str:
    lines = [line for line, _ in prose_lines(without_markup(turn.text[:3000]))]
    is_document = turn.kind is Kind.PLAN or turn.text.startswith("#")
    if is_document and (heading := next(filter(None, map(HEADING.match, lines)), None)):
        name = _PLAN_LABEL.sub("", _without_noise(heading["title"].strip()))
        if name.lower() not in _SECTION_NAMES:
            return one_line(name, TITLE_CHARACTERS)
        lines = [line for line in lines if not HEADING.match(line)]
    title = ""
    for sentence in (each for line in lines for each in sentences(as_in_a_title(line))):
        title = f"{title} {sentence}".strip()
        if len(title) >= 40:
            break
    return one_line(title, TITLE_CHARACTERS).rstrip(".:")
