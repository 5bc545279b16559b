"""What each line of Markdown is. Whatever needs to know where code is asks here."""

import re
from collections.abc import Iterator
from enum import Enum, auto

HEADING = re.compile(r" {0,3}(?P<level>#{1,6})(?:\s+|$)(?P<title>.*)")
ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,9}[.)])(?:[ \t]|$)")
FENCE = re.compile(
    rf"(?P<item>{ITEM.pattern})?(?P<indent>\s*)(?P<fence>`{{3,}}(?=[^`]*$)|~{{3,}})\s*(?P<language>[\w+#.-]*)"
)

_RULE = re.compile(r"([-=_*─])(?: *\1){2,}")
_FENCED_SPAN = re.compile(r"```.*?(?:```|$)")
_TYPED_FENCE = "```"
_ITEM_INDENT, _CODE_INDENT = 2, 4


class LineKind(Enum):
    BLANK = auto()
    TEXT = auto()
    ITEM = auto()
    HEADING = auto()
    QUOTE = auto()
    TABLE = auto()
    RULE = auto()
    OPENING_FENCE = auto()
    FENCED_CODE = auto()
    CLOSING_FENCE = auto()
    INDENTED_CODE = auto()
    """Only outside lists, where indentation can mean nothing else."""


FENCED = (LineKind.OPENING_FENCE, LineKind.FENCED_CODE, LineKind.CLOSING_FENCE)
CODE = (*FENCED, LineKind.INDENTED_CODE)
_CONTINUABLE = (LineKind.TEXT, LineKind.ITEM, LineKind.QUOTE, LineKind.TABLE)


class LineScanner:
    """Takes a text's lines in order. In a chat, people also type fences at the end of a line."""

    def __init__(self, *, is_chat: bool) -> None:
        self.fence = ""
        """The backticks or tildes of the block that is open, if one is."""
        self._is_chat = is_chat
        self._previous = LineKind.BLANK
        self._in_list = self._in_indented_code = False

    def read(self, line: str) -> LineKind:
        text = line.strip()
        if self.fence:
            kind = self._within_fence(text)
        elif text:
            kind = self._outside_fence(line, text)
        else:
            kind = LineKind.BLANK
        self._previous = kind
        return kind

    def _within_fence(self, text: str) -> LineKind:
        is_closing = text.startswith(self.fence) and not text.strip(self.fence[0])
        if is_closing or (self.fence == _TYPED_FENCE and self._ends_in_fence(text)):
            self.fence = ""
        return LineKind.CLOSING_FENCE if is_closing else LineKind.FENCED_CODE

    def _outside_fence(self, line: str, text: str) -> LineKind:
        indent = len(line[: line.index(text[0])].expandtabs(_CODE_INDENT))
        opening = FENCE.match(line) if "```" in text or "~~~" in text else None
        follows_text = self._previous in _CONTINUABLE
        may_be_code = indent >= _CODE_INDENT and not (self._in_list or follows_text)
        # An excerpt may have lost the list that a fence was indented for.
        self._in_indented_code = may_be_code and (self._in_indented_code or not opening)
        if self._in_indented_code:
            return LineKind.INDENTED_CODE
        kind = LineKind.OPENING_FENCE if opening else _kind_by_marker(line, text)
        if kind is LineKind.ITEM or (opening and opening["item"]):
            self._in_list = True
        elif indent < _ITEM_INDENT and not (kind is LineKind.TEXT and follows_text):
            self._in_list = False
        self.fence = opening["fence"] if opening else _TYPED_FENCE if self._ends_in_fence(text) else ""
        return kind

    def _ends_in_fence(self, text: str) -> bool:
        return self._is_chat and text.endswith(_TYPED_FENCE) and text.count(_TYPED_FENCE) == 1


def chat_lines(text: str) -> Iterator[tuple[str, LineKind]]:
    scanner = LineScanner(is_chat=True)
    return ((line, scanner.read(line)) for line in text.split("\n"))


def fence_open_at(text: str, offset: int) -> str:
    """The fence of the block that the offset's line is in, if an earlier line of the chat opened one."""
    scanner = LineScanner(is_chat=True)
    for line in text[:offset].split("\n")[:-1]:
        scanner.read(line)
    return scanner.fence


def without_fenced_spans(line: str) -> str:
    """Without code that was fenced in the middle of the line."""
    return _FENCED_SPAN.sub("", line)


def _kind_by_marker(line: str, text: str) -> LineKind:
    if text[0].isalpha():
        return LineKind.TEXT
    if _RULE.fullmatch(text):
        return LineKind.RULE
    if ITEM.match(line):
        return LineKind.ITEM
    if HEADING.match(line):
        return LineKind.HEADING
    return LineKind.QUOTE if text[0] == ">" else LineKind.TABLE if text[0] == "|" else LineKind.TEXT
