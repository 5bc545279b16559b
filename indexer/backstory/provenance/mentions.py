"""Recognise a path that is written in a document."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from msgspec import Struct

from backstory.library.library import Library
from backstory.library.touches import ProjectFile, files_named, project_file
from backstory.projects.scope import Scope
from backstory.system import canonical_path

_ENCLOSED = re.compile(r"""`([^`]+)`|"([^"]+)"|'([^']+)'|<([^<>]+)>""")
_BARE = re.compile(r"(?:\b[A-Za-z]:)?[\w.%+@~/\\-]*\w")
_LINE_SUFFIX = re.compile(r"(?::\d+){1,2}$|#.*")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,11}$")
_REACH = 300


class Mention(Struct, frozen=True):
    file: ProjectFile
    start: int
    end: int


def mention_at(library: Library, scope: Scope, line: str, column: int, document: str | None) -> Mention | None:
    """The touched file named at a column: from the document's folder, from a root, or by a unique ending."""
    for start, end in _candidates(line, column):
        written = _LINE_SUFFIX.sub("", unquote(line[start:end])).replace("\\", "/").removeprefix("@")
        if "/" not in written and not _EXTENSION.search(written):
            continue
        touched = files_named(library, scope, posixpath.basename(canonical_path(written)))
        if not touched:
            continue
        bases = ([posixpath.dirname(document)] if document else []) + [project.checkout for project in scope.projects]
        for base in bases:
            if (file := project_file(library, scope, canonical_path(written, base))) in touched and file:
                return Mention(file, start, end)
        endings = [file for file in touched if f"/{file.path}".endswith(f"/{canonical_path(written)}")]
        if len(endings) == 1:
            return Mention(endings[0], start, end)
    return None


def _candidates(line: str, column: int) -> Iterator[tuple[int, int]]:
    for pattern in (_ENCLOSED, _BARE):
        for match in pattern.finditer(line, max(column - _REACH, 0), column + _REACH):
            start, end = match.span(match.lastindex or 0)
            if start <= column <= end:
                yield start, end
