"""Parse a shell script into a syntax tree, and read its words."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_LONGEST_CODE = 20_000
"""In bytes, without here-documents. Later lines are not read: recovery from errors takes more than linear time."""
_MOST_ATTEMPTS = 20
_OPENING_OR_LINE_END = re.compile(
    rb"""\\.|\n|(?<!<)<<(-?)[ \t]*+((?:'[^'\n]*'|"[^"\n]*"|[^\s;&|<>()'"])+)""", re.DOTALL
)
_ESCAPE = re.compile(r"\\\n|\\(.)")
_ESCAPE_IN_QUOTES = re.compile(r'\\\n|\\([$`"\\])')
_EXPANDS = re.compile(r"[*?$`{]|^~")
# The grammar's scanner hands characters to C functions that are defined only for bytes.
_TO_ASCII = bytes(byte if 0 < byte < 128 else ord("_") for byte in range(256))


class Script(Struct, frozen=True):
    code: bytes
    statements: "list[Node]"
    """Those before the first syntax error, where a shell stops too."""
    documents: dict[int, str]
    """Each here-document, by the offset of the redirection that stands for it."""

    def literal(self, node: "Node") -> str | None:
        """A word without its quoting. None if only running the script would tell its value."""
        text = self.code[node.start_byte : node.end_byte].decode(errors="replace")
        match node.type:
            case "word" | "number" if not _EXPANDS.search(_ESCAPE.sub("_", text)):
                return _ESCAPE.sub(r"\1", text)
            case "raw_string":
                return text[1:-1]
            case "string" if all(child.type == "string_content" for child in node.named_children):
                return _ESCAPE_IN_QUOTES.sub(r"\1", text[1:-1])
            case "command_name" | "concatenation":
                parts = [self.literal(child) for child in node.children]
                return None if None in parts else "".join(filter(None, parts))
        return None


def parse(text: str) -> Script:
    """Here-documents are taken out first, since the grammar fails on two in a line, or on one before a `;`."""
    source = text.replace("\r\n", "\n").encode(errors="replace")
    false_openings: set[int] = set()
    for _ in range(_MOST_ATTEMPTS):
        code, documents, origins = _without_documents(source, false_openings)
        if len(code) > _LONGEST_CODE:
            code = code[: code.rfind(b"\n", 0, _LONGEST_CODE) + 1]
        root = _tree(code)
        doubtful = (offset for offset in origins if offset < len(code) and not _is_redirection(root, offset))
        false_opening = next(map(origins.get, doubtful), None)
        if false_opening is None:
            return Script(code, _before_error(root), documents)
        false_openings.add(false_opening)
    return Script(b"", [], {})


def _tree(code: bytes) -> "Node":
    from tree_sitter import Parser

    parser = Parser(_bash())
    masked = bytearray(re.sub(rb"(?<!<)<<(?!<)", b"< ", code.translate(_TO_ASCII)))
    root = parser.parse(bytes(masked)).root_node
    for _ in range(_MOST_ATTEMPTS):
        if not (ends := list(_missed_ends(root, code))):
            break
        for end in ends:
            masked[end] = ord(";")
        root = parser.parse(bytes(masked)).root_node
    return root


def _missed_ends(root: "Node", code: bytes) -> Iterator[int]:
    """After a pipeline of three commands, the grammar may take the next lines for more arguments."""
    pending = [root]
    while pending:
        node = pending.pop()
        children = [child for child in node.named_children if child.type != "comment"]
        pending += children
        if node.type in ("command", "file_redirect", "redirected_statement"):
            yield from (a.end_byte for a, b in pairwise(children) if b"\n" in code[a.end_byte : b.start_byte])


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _without_documents(source: bytes, false_openings: set[int]) -> tuple[bytes, dict[int, str], dict[int, int]]:
    """The code with `<_` for each here-document; by its offset, the document and where it opened in the source."""
    code, position = bytearray(), 0
    documents: dict[int, str] = {}
    origins: dict[int, int] = {}
    pending: dict[int, re.Match[bytes]] = {}
    while len(code) <= _LONGEST_CODE and (found := _OPENING_OR_LINE_END.search(source, position)):
        code += source[position : found.start()]
        position = found.end()
        if found[2] and found.start() not in false_openings:
            pending[len(code)], origins[len(code)] = found, found.start()
            code += b"<_"
        elif found[0] != b"\\\n":
            code += found[0]
        if found[0] == b"\n":
            for offset, opening in pending.items():
                documents[offset], position = _document(source, position, opening)
            pending.clear()
    return bytes(code) + source[position:] + b"\n", documents, origins


def _document(source: bytes, start: int, opening: re.Match[bytes]) -> tuple[str, int]:
    """Its text, and where the code goes on."""
    indent, delimiter = b"\t*" if opening[1] else b"", re.escape(opening[2].translate(None, b"'\"\\"))
    closing = re.compile(rb"^%b%b(?:\n|\Z|(?=\)\"))" % (indent, delimiter), re.MULTILINE).search(source, start)
    end, after = closing.span() if closing else (len(source), len(source))
    text = source[start:end].decode(errors="replace").removesuffix("\n") + "\n"
    return re.sub(r"(?m)^\t+", "", text) if opening[1] else text, after


def _is_redirection(root: "Node", offset: int) -> bool:
    """False for a `<<` in a string, a comment or arithmetic."""
    operator = root.descendant_for_byte_range(offset, offset + 1)
    if operator is None or operator.parent is None or operator.parent.type != "file_redirect":
        return False
    statement = root.first_child_for_byte(offset)
    return statement is not None and not statement.has_error


def _before_error(root: "Node") -> "list[Node]":
    nodes = [] if root.is_error else root.children
    return nodes[: next((number for number, node in enumerate(nodes) if node.has_error), len(nodes))]
