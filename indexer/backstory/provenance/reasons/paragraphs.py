"""A message or a plan as plain paragraphs, fit to be quoted on a card."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from msgspec import Struct

from backstory.provenance.names import names_in
from backstory.text.prose import sentences, without_list_marker, without_markup
from backstory.text.scanner import CODE, HEADING, LineKind, chat_lines

_NUMBERING = re.compile(r"^(?:(?:step|phase|task|part)\s+)?\d+\w?(?:\.\d+)*\s*[.):—–-]\s*", re.IGNORECASE)
_FOLDERS = re.compile(r"(?<![\w/:.@-])@?/?(?:[\w.@-]+/)+(?=[\w.-]+\.\w)")
_WORD = re.compile(r"[^\W\d_]")
_PURPOSE = re.compile(
    r"""\b(?: but | however | because | instead | so\ that | no\ way | only | cannot | can't | doesn't | don't | not
    | want | need | should | goal | aim | problem | bug | fail | missing | lack | wrong | broken | caus | leads?\ to
    )(?:s|es|ed|ing|e)?\b""",
    re.VERBOSE | re.IGNORECASE,
)
_REASON = re.compile(
    r"""\b(?: because | since | so\ that | so\ (?:the|it|we|they) | otherwise | instead\ of | rather\ than
    | prevent | avoid | root\ cause | the\ (?:issue|problem|bug|fix)\ (?:is|was)
    | which\ (?:means|causes|breaks) | caus(?:es|ing) | never | silently | fails? | can't | cannot | missing )s?\b""",
    re.VERBOSE | re.IGNORECASE,
)
_ITEM_OF_MANY = re.compile(r"(?i)^(?:(?:bug|issue|fix|finding|item)\s*#?)?[A-Z]?\d+\b|changes?$|files? ")
_LEAD_IN = re.compile(r"^(?:Goal:|However,|But) ")
_REFERS_BACK = re.compile(r"(?:This|That|These|Those|It|They)\b")
_LONGEST_TEXT, _LONGEST_SECTION = 30_000, 5


class Paragraph(Struct, frozen=True):
    """A paragraph or a list item, without its markup but for code spans."""

    text: str
    heading: str
    names: frozenset[str]
    nearby_names: frozenset[str]
    """Those of its headings and of the code that follows it."""


@lru_cache(maxsize=256)
def paragraphs(markdown: str) -> tuple[Paragraph, ...]:
    found = []
    for headings, blocks in groupby(_blocks(markdown[:_LONGEST_TEXT]), key=lambda block: block[0]):
        heading, section = _NUMBERING.sub("", _plain(headings[-1])), names_in(_plain(" ".join(headings)))
        for _, marked, code in blocks:
            if _WORD.search(text := _plain(marked)):
                found.append(Paragraph(text, heading, names_in(text), section | names_in(" ".join(code))))
    return tuple(found)


def passage_from(parts: Sequence[Paragraph], start: int) -> str:
    """A paragraph, with what it leads into if it ends in a colon."""
    text = parts[start].text
    following = parts[start + 1 : start + 2]
    if text.endswith(":") and following and following[0].heading == parts[start].heading:
        text += f" {following[0].text}"
    return text.rstrip(":")


def with_reason(parts: Sequence[Paragraph], start: int) -> str:
    """A step says what to do, and its section's opening often why. That is put first."""
    text, first = passage_from(parts, start), start
    while first and start - first < _LONGEST_SECTION and parts[first - 1].heading == parts[start].heading:
        first -= 1
    is_in_a_short_section = parts[start].heading and start - first < _LONGEST_SECTION
    said = (sentence for part in parts[first:start] for sentence in sentences(part.text) if gives_a_reason(sentence))
    return (
        f"{why} […] {text}" if is_in_a_short_section and not gives_a_reason(text) and (why := next(said, "")) else text
    )


def without_folders(text: str) -> str:
    """But for a move, which would read as `a.py` → `a.py`."""
    return _FOLDERS.sub("", text) if "/" in text and "→" not in text else text


def gives_a_reason(text: str) -> bool:
    return bool(_REASON.search(text))


def purpose(parts: Sequence[Paragraph], title: str) -> str:
    """A plan opens with background. This starts at the sentence that names the problem or the aim instead.

    Empty for a plan that opens with the first of several items.
    """
    if parts and _ITEM_OF_MANY.match(parts[0].heading):
        return ""
    opening = [part for part in parts[:4] if part.heading == parts[0].heading]
    said = [sentence for part in opening for sentence in sentences(part.text)]
    named = names_in(title)

    def merit(number: int) -> float:
        sentence = said[number]
        cues = {cue.lower() for cue in _PURPOSE.findall(sentence)}
        return min(len(cues), 2) + len(names_in(sentence) & named) / 4 - number / 3 - bool(_REFERS_BACK.match(sentence))

    text = _LEAD_IN.sub("", " ".join(said[max(range(len(said)), key=merit, default=0) :]))
    return text.rstrip(":")


def _plain(text: str) -> str:
    return " ".join(without_folders(without_markup(text)).split())


def _blocks(markdown: str) -> Iterator[tuple[list[str], str, list[str]]]:
    """Each block's headings, text and following code. Unlike `prose.blocks`, it keeps tables and quotations."""
    headings, text, code = [""], "", list[str]()
    is_open = False
    for line, kind in chat_lines(markdown):
        if kind in CODE:
            code += [line] if kind in (LineKind.FENCED_CODE, LineKind.INDENTED_CODE) else []
            is_open = False
            continue
        line = line.strip()
        heading, content = HEADING.match(line), without_list_marker(line.lstrip("> "))
        if kind is LineKind.TABLE:
            content = " · ".join(cell.strip() for cell in line.strip("|").split("|"))
        if is_open and kind in (LineKind.TEXT, LineKind.RULE) and not heading:
            text += f" {line}"
        elif line:
            yield headings, text, code
            text, code = "" if heading else content, []
            if heading:
                headings = [*(headings + [""] * 6)[: len(heading["level"]) - 1], heading["title"]]
        is_open = bool(line) and not heading
    yield headings, text, code
