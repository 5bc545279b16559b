"""Cut turns into passages: the units that are indexed, embedded, shown as snippets and quoted."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from backstory.domain import Action, Kind, Role, Session, Turn
from backstory.search.analysis import STOP_WORDS
from backstory.text.scanner import FENCED, chat_lines

PASSAGE = np.dtype(
    [
        ("turn", "<i8"),
        ("text_hash", "<u8"),
        ("session", "<i4"),
        ("start", "<i4"),
        ("end", "<i4"),
        ("time", "<u4"),
        ("length", "<u2"),
        ("field", "u1"),
        ("rewound", "?"),
    ]
)
"""What an index keeps of a passage. The `turn` of a title or a topic is its session's key, negated. `length` counts
terms, and `text_hash` names its vector, or is 0 if it has none."""

PASSAGE_CHARACTERS = 600
_LONGEST_WORD = 14

_EMBEDDING_RECIPE = b"recipe 1"
"""Change it with `embedding_text`, and texts are embedded again."""

_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"\n"), re.compile(r"(?<=[.!?])\s+|(?<=[。！？])"), re.compile(r"\s+"))
_FOLDERS = re.compile(r"(?<![\w/.@~-])[@~]?/?(?:[\w.-]+/){2,}")
_MARKUP = re.compile(r"[*#`|>]+|-{3,}")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W_])_(?=[^\W_])")


class Field(IntEnum):
    TITLE = 0
    PROMPT = 1
    PLAN = 2
    REPLY = 3
    SUBAGENT = 4
    COMMIT = 5
    EDIT = 6
    READ = 7
    COMMAND = 8
    TOPIC = 9
    """A distilled title or topic."""
    RUN = 10
    """A shell command. `COMMAND` is any other call that touched no file."""
    ERROR = 11


PROSE = (Field.PROMPT, Field.PLAN, Field.REPLY, Field.SUBAGENT)
EMBEDDED = (Field.TITLE, *PROSE, Field.COMMIT, Field.TOPIC)
OF_A_WHOLE_SESSION = (Field.TITLE, Field.TOPIC)


def searchable_text(turn: Turn) -> str:
    """The text that a passage's offsets point into."""
    return turn.text if turn.call is None else "\n".join(text for _, text in _sections(turn))


def passages_of(turn: Turn) -> Iterator[tuple[Field, int, int]]:
    """A failure's lines are one passage, so that a pasted trace meets them together."""
    offset = 0
    for field, text in _sections(turn):
        cut = [(0, len(text))] if field is Field.ERROR else spans(text)
        yield from ((field, offset + start, offset + end) for start, end in cut)
        offset += len(text) + 1


def _sections(turn: Turn) -> Iterator[tuple[Field, str]]:
    if turn.call is None:
        yield _field_of_message(turn), turn.text
        return
    call, subject = turn.call, "" if turn.run else turn.text
    if call.commits:
        yield Field.COMMIT, "\n".join(f"{commit.hash} {commit.subject}" for commit in call.commits)
    elif call.touches:
        unnamed = (name for touch in call.touches if (name := touch.path.rpartition("/")[2]) not in subject)
        is_read = all(touch.action is Action.READ for touch in call.touches)
        yield Field.READ if is_read else Field.EDIT, " ".join((subject, *unnamed)).lstrip()
    elif subject:
        yield Field.COMMAND, subject
    if run := call.run:
        yield Field.RUN, f"{run.command}\n# {run.purpose}" if run.purpose else run.command
        if run.error:
            yield Field.ERROR, run.error


def _field_of_message(turn: Turn) -> Field:
    if turn.subagent:
        return Field.SUBAGENT
    if turn.kind is Kind.PLAN:
        return Field.PLAN
    return Field.PROMPT if turn.role is Role.USER else Field.REPLY


def topics_text(session: Session) -> str:
    """The text that the offsets of a topic point into, with one to a line."""
    return "\n".join((session.distilled.title, *session.distilled.topics)) if session.distilled else ""


def line_spans(text: str) -> Iterator[tuple[int, int]]:
    return (line.span() for line in re.finditer(".+", text))


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Cover the text with passages that end at the widest break in reach: paragraph, line, sentence or word."""
    start = 0
    while len(text) - start > PASSAGE_CHARACTERS * 1.2:
        end, following = _last_break(text, start + PASSAGE_CHARACTERS // 3, start + PASSAGE_CHARACTERS)
        yield start, end
        start = following
    if start < len(text):
        yield start, len(text)


def text_hash(text: str) -> int:
    """Names the vector of `embedding_text(text)`."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8, person=_EMBEDDING_RECIPE).digest()) or 1


def text_hashes(texts: Sequence[str]) -> NDArray[np.uint64]:
    return np.fromiter(map(text_hash, texts), "<u8", len(texts))


def embedding_text(text: str) -> str:
    """Code and paths would crowd out the prose."""
    prose = plain_words("\n".join(line for line, kind in chat_lines(text) if kind not in FENCED))
    return prose if len(prose) >= 40 else plain_words(text)


def plain_words(text: str) -> str:
    return " ".join(_CAMEL_HUMP.sub(" ", _MARKUP.sub(" ", _FOLDERS.sub("", text))).split())


def _last_break(text: str, earliest: int, latest: int) -> tuple[int, int]:
    for pattern in _BREAKS:
        for found in reversed(list(pattern.finditer(text, earliest, latest))):
            line = text[text.rfind("\n", 0, found.start()) + 1 : found.start()] if "\n" in found[0] else ""
            introduces_what_follows = line.startswith("#") or line.endswith((":", ":**"))
            if not introduces_what_follows:
                return found.span()
    return latest, latest


def words_worth_embedding(words: list[str]) -> list[str]:
    return [word for word in words if len(word) <= _LONGEST_WORD and word not in STOP_WORDS]
