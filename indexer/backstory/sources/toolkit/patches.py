"""Unified diffs, and the `*** Begin Patch` text that Codex introduced and other agents took up."""

import re
from collections.abc import Iterator

from backstory.domain import Action, FileTouch, Hunk
from backstory.sources.toolkit import hunks
from backstory.system import canonical_path
from backstory.text.plain import split_lines

BEGIN_PATCH = "*** Begin Patch"

_HUNK_HEADER = re.compile(r"@@ -\d{1,9}(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_FILE_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: *(\S.*)\n?", re.MULTILINE)
_MOVE_HEADER = "*** Move to: "
_JAVASCRIPT_STRING = re.compile(r"""(String\.raw\s*)?(["'`])\s*+(?:\\n)?(?=\*\*\* Begin Patch)""")
_JAVASCRIPT_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}


def unified_diff(diff: str) -> tuple[Hunk, ...]:
    """The hunks of one file's diff. The counts in each header tell a removed `-- x` from the next file's header."""
    found = []
    lines = iter(split_lines(diff.rstrip("\r\n")))
    header = None
    while header := header or next(filter(None, map(_HUNK_HEADER.match, lines)), None):
        old, start, new = (int(number or 1) for number in header.groups())
        body, header = [], None
        for line in lines:
            if header := _HUNK_HEADER.match(line):
                break
            is_change = line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- "))
            if old <= 0 and new <= 0 and not is_change:
                break
            body.append(line)
            old, new = old - (line[:1] in " -"), new - (line[:1] in " +")
        found.append(hunks.marked_lines(body, start))
    return tuple(hunk for hunk in found if hunk.marks)


def patch_touches(text: str, directory: str) -> tuple[FileTouch, ...]:
    """The files that the patches anywhere in `text` change."""
    patches = "\n".join(split_lines(text)).split("\n*** End Patch")
    return tuple(touch for patch in patches for touch in _files(patch, directory))


def patches_in_javascript(code: str) -> str:
    """The patches that a script holds as string literals. It is never run."""
    return "\n".join(javascript_strings(code, _JAVASCRIPT_STRING))


def javascript_strings(code: str, start: re.Pattern[str]) -> Iterator[str]:
    """The literals whose opening `start` matches. Its groups are `String.raw`, if that is there, and the quote."""
    position = 0
    while opening := start.search(code, position):
        literal = re.compile(rf"(?:[^\\{opening[2]}]++|\\.)*+", re.DOTALL).match(code, opening.end())
        assert literal
        text = literal[0] if opening[1] else _JAVASCRIPT_ESCAPE.sub(_unescaped, literal[0])
        # An escaped pair of surrogates is one character.
        yield text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        position = literal.end()


def changed_file(path: str, changes: tuple[Hunk, ...], moved_to: str = "") -> tuple[FileTouch, ...]:
    if not moved_to:
        return (FileTouch(path, Action.EDIT, changes),)
    move = FileTouch(moved_to, Action.MOVE, moved_from=path)
    return (move, FileTouch(moved_to, Action.EDIT, changes)) if changes else (move,)


def _files(patch: str, directory: str) -> Iterator[FileTouch]:
    _, *sections = _FILE_HEADER.split(patch)
    for verb, name, body in zip(sections[::3], sections[1::3], sections[2::3], strict=True):
        path, lines = canonical_path(name.strip(), directory), body.rstrip("\n").split("\n")
        if verb == "Add":
            content = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
            yield FileTouch(path, Action.CREATE, hunks.whole_file(content))
        elif verb == "Delete":
            yield FileTouch(path, Action.DELETE)
        else:
            target = lines.pop(0).removeprefix(_MOVE_HEADER).strip() if lines[0].startswith(_MOVE_HEADER) else ""
            yield from changed_file(path, _unnumbered_hunks(lines), target and canonical_path(target, directory))


def _unnumbered_hunks(lines: list[str]) -> tuple[Hunk, ...]:
    groups: list[list[str]] = [[]]
    for line in lines:
        if line.startswith("@@"):
            groups.append([])
        else:
            groups[-1].append(line)
    return tuple(hunk for hunk in map(hunks.marked_lines, groups) if hunk.marks.strip())


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)
