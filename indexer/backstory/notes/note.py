"""The structure of a note: its paragraphs, what each place is about, and where a block can go."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct

from backstory.text.plain import BYTE_ORDER_MARK
from backstory.text.scanner import CODE, HEADING, ITEM, LineKind, LineScanner

_SCISSORS = re.compile(r"# -+ >8 -+")
_LINK_TARGET = re.compile(r"\]\([^)\s]*\)")
_LONGEST_TOPIC = 600
_FEW_WORDS = 4


class Insertion(Struct, frozen=True):
    """Text to insert at a place. Columns count code points, and lines end in `\\n`."""

    line: int
    column: int
    text: str


class Line(Enum):
    BLANK = auto()
    PROSE = auto()
    HEADING = auto()
    QUOTE = auto()
    RULE = auto()
    VERBATIM = auto()
    """Code, front matter or a comment."""


_IN_A_NOTE = dict.fromkeys(CODE, Line.VERBATIM) | {
    LineKind.BLANK: Line.BLANK,
    LineKind.HEADING: Line.HEADING,
    LineKind.QUOTE: Line.QUOTE,
    LineKind.RULE: Line.RULE,
}


class Note:
    """Markdown or plain text. In a commit message `#` starts a comment rather than a heading."""

    def __init__(self, lines: Sequence[str], *, is_commit_message: bool = False) -> None:
        self.lines = lines
        self._bare = [lines[0].removeprefix(BYTE_ORDER_MARK), *lines[1:]]
        self.kinds = _kinds(self._bare, is_commit_message)

    def topic_at(self, line: int, selection: str = "") -> str:
        """The selection, else the paragraph or list item at the line, else the nearest heading above it."""
        text = selection.strip() or self._paragraph(line)
        if not selection.strip() and len(text.split()) < _FEW_WORDS:
            heading = self._heading_above(line)
            text = heading if text in heading else f"{heading} {text}"
        if not text and (above := self._last_text_above(line)) is not None and line - above <= 2:
            text = self._paragraph(above)
        return " ".join(_LINK_TARGET.sub("]", text[: _LONGEST_TOPIC * 2]).split())[:_LONGEST_TOPIC]

    def paragraphs(self) -> Iterator[tuple[int, int, str]]:
        """The first and last line of each paragraph and list item, and the heading that it is under."""
        line, heading = 0, ""
        while line < len(self.lines):
            first, last = self._bounds(line)
            if self.kinds[line] is Line.HEADING:
                heading = self._heading_above(line)
            elif self.kinds[line] is Line.PROSE:
                yield first, last, heading
            line = last + 1

    def text_column(self, line: int) -> int:
        """Where the line's own text starts, past indentation and a list marker."""
        item = ITEM.match(self._bare[line])
        return len(self.lines[line]) - len(self._bare[line][item.end() if item else 0 :].lstrip())

    def place(self, line: int, block: Sequence[str]) -> Insertion:
        """On the line if it is blank or an empty list item, else after its block, and inside a list item there."""
        first, last = self._bounds(line)
        text, indent = self._bare[last], self._indent(first)
        body = "\n".join([block[0], *(indent + each if each else "" for each in block[1:])])
        is_last = last + 1 == len(self.lines)
        after = "\n" if is_last or self.kinds[last + 1] is not Line.BLANK else ""
        if self.kinds[last] is Line.PROSE and ITEM.fullmatch(text.rstrip()):
            before = "" if text[-1].isspace() else " "
        elif self.kinds[last] is not Line.BLANK:
            before = f"\n\n{indent}"
        elif (last and self.kinds[last - 1] is not Line.BLANK) or len(text) > len(indent):
            before = f"\n{indent}"
        else:
            before = indent[len(text) :]
        return Insertion(last, len(self.lines[last]), before + body + after)

    def _indent(self, line: int) -> str:
        """That of the text of the list item which the line belongs to. A blank line belongs to one if indented."""
        text = self._bare[line]
        if not ITEM.match(text) and not text[:1].isspace():
            return ""
        depth = len(text[: len(text) - len(text.lstrip())].expandtabs(4))
        for number in range(line, -1, -1):
            above = self._bare[number]
            if item := ITEM.match(above):
                indent = re.sub(r"\S", " ", item[0] if item[0][-1].isspace() else f"{item[0]} ")
                if number == line or len(indent.expandtabs(4)) <= depth:
                    return indent
            elif above[:1].strip():
                break
        return ""

    def _bounds(self, line: int) -> tuple[int, int]:
        """The first and last line of the block that must stay in one piece."""
        kind, first, last = self.kinds[line], line, line
        if kind is Line.HEADING:
            return line, line + (self.kinds[line + 1 : line + 2] == [Line.RULE])
        if kind not in (Line.BLANK, Line.RULE):
            while first > 0 and self._continues(first):
                first -= 1
            while last + 1 < len(self.lines) and self._continues(last + 1):
                last += 1
        return first, last

    def _continues(self, line: int) -> bool:
        kind = self.kinds[line]
        return kind is self.kinds[line - 1] and not (kind is Line.PROSE and ITEM.match(self._bare[line]))

    def _paragraph(self, line: int) -> str:
        if self.kinds[line] is not Line.PROSE:
            return ""
        first, last = self._bounds(line)
        return " ".join([self.lines[first][self.text_column(first) :], *self.lines[first + 1 : last + 1]]).strip()

    def _heading_above(self, line: int) -> str:
        for number in range(line, -1, -1):
            if self.kinds[number] is Line.HEADING:
                marked = HEADING.match(self._bare[number])
                return (marked["title"] if marked else self._bare[number]).strip("# \t")
        return ""

    def _last_text_above(self, line: int) -> int | None:
        return next((number for number in range(line - 1, -1, -1) if self.kinds[number] is Line.PROSE), None)


def _kinds(lines: list[str], is_commit_message: bool) -> list[Line]:
    kinds = [Line.VERBATIM] * _front_matter_length(lines)
    scanner, in_comment = LineScanner(is_chat=False), False
    for text in lines[len(kinds) :]:
        stripped = text.strip()
        if is_commit_message and _SCISSORS.match(text):
            return kinds + [Line.VERBATIM] * (len(lines) - len(kinds))
        if in_comment or (stripped.startswith("<!--") and not scanner.fence):
            kind, in_comment = Line.VERBATIM, "-->" not in text
        elif is_commit_message and text.startswith("#"):
            kind = Line.VERBATIM
        else:
            kind = _IN_A_NOTE.get(scanner.read(text), Line.PROSE)
        is_underline = kind is Line.RULE and not stripped.strip("=-")
        if is_underline and kinds[-1:] == [Line.PROSE] and not ITEM.match(lines[len(kinds) - 1]):
            kinds[-1] = Line.HEADING
        kinds.append(kind)
    return kinds


def _front_matter_length(lines: list[str]) -> int:
    opening = lines[0].rstrip()
    if opening not in ("---", "+++") or not "".join(lines[1:2]).strip():
        return 0
    return next((number for number, text in enumerate(lines[1:], 2) if text.rstrip() in (opening, "...")), 0)


TextPosition = tuple[int, int]
"""A line, and a column in code points."""
