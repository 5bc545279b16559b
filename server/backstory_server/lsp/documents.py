"""An open buffer, and the one place where LSP positions become Python offsets and back."""

import posixpath
from functools import cached_property

from lsprotocol import types

from backstory.notes.note import Insertion
from backstory.system import canonical_path, real_path
from backstory.text.plain import split_lines

MAX_DOCUMENT_CHARACTERS = 5_000_000
"""A larger buffer gets empty answers."""

_PROSE_LANGUAGES = frozenset({"markdown", "mdx", "git-commit", "gitcommit", "scminput", "quarto", "rmd"})
_PLAIN_LANGUAGES = frozenset({"", "plaintext", "text", "txt"})
_PROSE_EXTENSIONS = frozenset({".md", ".markdown", ".mdx", ".mdc", ".txt", ".text"})
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Document:
    """One version of a buffer. It never changes, so what is worked out from it can be cached by its identity."""

    def __init__(self, uri: str, text: str, language: str, version: int | None, encoding: str) -> None:
        self.uri, self.language, self.version = uri, language, version
        self.is_too_large = len(text) > MAX_DOCUMENT_CHARACTERS
        self.text = "" if self.is_too_large else text
        self._codec, self._unit = _CODECS[encoding]

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def path(self) -> str | None:
        """Canonical, or None for a buffer that is no file."""
        return real_path(canonical_path(self.uri)) if self.uri.startswith("file:") else None

    @property
    def is_prose(self) -> bool:
        """Markdown, plain text or a commit message. Editors also call every unknown file type plain text."""
        extension = posixpath.splitext(self.path or "")[1].lower()
        is_plain = self.language in _PLAIN_LANGUAGES and (not extension or extension in _PROSE_EXTENSIONS)
        return self.language in _PROSE_LANGUAGES or is_plain

    def point(self, position: types.Position) -> tuple[int, int]:
        """The line, and the column in code points. A position past the end is the end."""
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        before = self._encode(self.lines[position.line])[: position.character * self._unit]
        return position.line, len(before.decode(self._codec, "ignore"))

    def position(self, line: int, column: int) -> types.Position:
        return types.Position(line, len(self._encode(self.lines[line][:column])) // self._unit)

    def range(self, line: int, start: int = 0, end: int | None = None) -> types.Range:
        """Within one line, by default all of it."""
        end = len(self.lines[line]) if end is None else end
        return types.Range(self.position(line, start), self.position(line, end))

    def selection(self, range: types.Range) -> str:
        (first, start), (last, end) = sorted((self.point(range.start), self.point(range.end)))
        lines = self.lines[first : last + 1]
        lines[-1] = lines[-1][:end]
        lines[0] = lines[0][start:]
        return "\n".join(lines)

    def edit(self, insertion: Insertion) -> types.WorkspaceEdit:
        """One edit, and so one undo step, in the buffer's own line endings."""
        text = insertion.text.replace("\n", "\r\n") if "\r\n" in self.text else insertion.text
        place = self.range(insertion.line, insertion.column, insertion.column)
        return types.WorkspaceEdit(changes={self.uri: [types.TextEdit(place, text)]})

    def _encode(self, text: str) -> bytes:
        return text.encode(self._codec, "replace")


def line_range(line: int) -> types.Range:
    """The start of a line of a file that need not be open."""
    return types.Range(types.Position(line, 0), types.Position(line, 0))
