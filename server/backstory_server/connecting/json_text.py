"""Edit JSON in place, so that comments, order and layout stay, and a removal is an addition's exact reverse."""

import json
import re
from typing import Any, NamedTuple

from backstory_server.connecting.part import Receipt, UnfitFileError, newline_of

Keys = tuple[str | int, ...]

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*[\s\S]*?\*/")
_TRAILING_COMMA = re.compile(rf"({_STRING}|[\[{{]\s*,)|,(?=\s*[\]}}])")
_TOKEN = re.compile(r"[^\s,:]")
_COMMA = re.compile(r"\s*,")
_LINE_END = re.compile(r"[ \t]*[\r\n]")
_INDENT = re.compile(r"[ \t]*")
_DECODER = json.JSONDecoder()


class _Node(NamedTuple):
    key: str | int
    start: int
    """Of its key, if it has one."""
    value_start: int
    end: int


class JsonText:
    def __init__(self, text: str, receipt: Receipt, *, allows_comments: bool) -> None:
        self._receipt, self._allows_comments, self._newline = receipt, allows_comments, newline_of(text)
        self._parse(text)

    def add(self, keys: Keys, value: object) -> None:
        """As the last of its object or array, with those above it that are missing."""
        if is_new := not self._plain.strip():
            self._receipt.made_root = True
            self._parse("{}" + self._newline + self.text)
        nodes = self._nodes_along(keys)
        depth, parent = len(nodes) - 1, nodes[-1]
        for key in reversed(keys[depth + 1 :]):
            value = {key: value} if isinstance(key, str) else [value]
        if siblings := self._children(parent):
            self._add_after(siblings[-1], parent, keys[depth], value)
            return
        start, end = self._closing_space(parent)
        if not is_new:
            self._receipt.found_empty[json.dumps(keys[:depth])] = self.text[start:end]
        if depth and "\n" not in self.text.strip():
            self._splice((start, end, _inline(keys[depth], value)))
        else:
            indent = self._indent_at(parent.start)
            lines = self._on_new_lines(keys[depth], value, indent + self._indent_step())
            self._splice((start, end, lines + self._newline + indent))

    def replace(self, keys: Keys, value: object) -> None:
        node = self._nodes_along(keys)[-1]
        self._splice((node.value_start, node.end, json.dumps(value, ensure_ascii=False)))

    def remove(self, keys: Keys) -> None:
        """With the objects and arrays that were there only to hold it."""
        *_, parent, node = self._nodes_along(keys)
        self._cut(node, self._children(parent))
        parent = self._nodes_along(keys[:-1])[-1]
        if self._children(parent):
            return
        start, end = self._closing_space(parent)
        has_comments = bool(self.text[parent.value_start + 1 : end].strip())
        if (space := self._receipt.found_empty.pop(json.dumps(keys[:-1]), None)) is not None:
            self._splice((start, end, space))
        elif not has_comments and keys[:-1]:
            self.remove(keys[:-1])
        elif not has_comments and self._receipt.made_root:
            self._receipt.made_root = False
            self._parse(self.text[: parent.start] + self.text[parent.end :].removeprefix(self._newline))

    def _parse(self, text: str) -> None:
        """The copies have spaces for what `json` would refuse, so that their offsets are those of the text."""
        self.text = self._uncommented = self._plain = text
        if self._allows_comments:
            self._uncommented = _COMMENT.sub(_blanked, text)
            self._plain = _TRAILING_COMMA.sub(_blanked, self._uncommented)
        try:
            value = json.loads(self._plain) if self._plain.strip() else {}
        except (ValueError, RecursionError) as error:
            raise UnfitFileError(f"it is not valid JSON: {error}") from None
        if not isinstance(value, dict):
            raise UnfitFileError("it does not hold a JSON object")
        self.value: dict[str, Any] = value

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, replacement in reversed(edits):
            text = text[:start] + replacement + text[end:]
        self._parse(text)

    def _add_after(self, last: _Node, parent: _Node, key: str | int, value: object) -> None:
        trailing_comma = _COMMA.match(self._uncommented, last.end)
        if "\n" in self.text[self._space_before(last.start) : last.start]:
            member, (end, _) = self._on_new_lines(key, value, self._indent_at(last.start)), self._closing_space(parent)
        else:
            member, end = " " + _inline(key, value), trailing_comma.end() if trailing_comma else last.end
        if trailing_comma:
            self._splice((end, end, member + ","))
        else:
            self._splice((last.end, last.end, ","), (end, end, member))

    def _cut(self, node: _Node, siblings: list[_Node]) -> None:
        start, own_comma = self._space_before(node.start), _COMMA.match(self._uncommented, node.end)
        before = self.text[:start].rstrip()
        follows_line_comment = self._uncommented[len(before) - 1] == " " and not before.endswith("*/")
        if follows_line_comment and not _LINE_END.match(self.text, own_comma.end() if own_comma else node.end):
            start = node.start
        comma = own_comma or (_COMMA.match(self._uncommented, siblings[-2].end) if siblings[1:] else None)
        self._splice(*sorted([(start, node.end, ""), *([(comma.end() - 1, comma.end(), "")] if comma else [])]))

    def _nodes_along(self, keys: Keys) -> list[_Node]:
        """From the root, as far as they exist. Of two equal keys the last counts, as it does for the agents."""
        start = self._token_from(0)
        nodes = [_Node("", start, start, len(self._plain.rstrip()))]
        for key in keys:
            if not (node := {child.key: child for child in self._children(nodes[-1])}.get(key)):
                break
            nodes.append(node)
        return nodes

    def _children(self, parent: _Node) -> list[_Node]:
        children: list[_Node] = []
        end = parent.value_start + 1
        while (start := self._token_from(end)) < parent.end - 1:
            key, value_start = len(children), start
            if self._plain[parent.value_start] == "{":
                key, end = _DECODER.raw_decode(self._plain, start)
                value_start = self._token_from(end)
            _, end = _DECODER.raw_decode(self._plain, value_start)
            children.append(_Node(key, start, value_start, end))
        return children

    def _token_from(self, position: int) -> int:
        return next(_TOKEN.finditer(self._plain, position)).start()

    def _space_before(self, position: int) -> int:
        """Where the white space before a position starts. What trails an earlier line belongs to that line."""
        start = len(self.text[:position].rstrip())
        line_end = _LINE_END.match(self.text, start, position)
        return line_end.end() - 1 if line_end else start

    def _closing_space(self, parent: _Node) -> tuple[int, int]:
        return self._space_before(parent.end - 1), parent.end - 1

    def _indent_at(self, position: int) -> str:
        return next(_INDENT.finditer(self.text, self.text.rfind("\n", 0, position) + 1))[0]

    def _indent_step(self) -> str:
        first = re.search(r'\n([ \t]+)"', self.text)
        return first[1] if first else "  "

    def _on_new_lines(self, key: str | int, value: object, indent: str) -> str:
        member = _label(key) + json.dumps(value, indent=self._indent_step(), ensure_ascii=False)
        return f"\n{member}".replace("\n", self._newline + indent)


def _inline(key: str | int, value: object) -> str:
    return _label(key) + json.dumps(value, ensure_ascii=False)


def _label(key: str | int) -> str:
    return f"{json.dumps(key)}: " if isinstance(key, str) else ""


def _blanked(match: re.Match[str]) -> str:
    return match[1] or re.sub(r"[^\r\n]", " ", match[0])
