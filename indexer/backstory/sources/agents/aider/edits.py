"""A model edits a file by writing the change into its reply, in the format that Aider asked for."""

import re
from collections.abc import Collection, Iterator

from msgspec import Struct

from backstory.domain import Action, FileTouch
from backstory.sources.toolkit import hunks, patches, search_replace

_FENCE = re.compile(r"\s*(```|</?(source|code|pre|codeblock|sourcecode)>\w*\s*$)")
_FILE_NAME = re.compile(r"[^\s`]+|[^`]*[./][^\s`]+")
_DIFF_HEADER = re.compile(r"^--- (.+)\n\+\+\+ (.+)\n", re.MULTILINE)
_HUNK_HEADER = re.compile(r"^@@.*\n", re.MULTILINE)


class Edit(Struct, frozen=True):
    touch: FileTouch
    """Its path is as the model wrote it."""
    lines: range
    """Of the reply."""
    search: str = ""


def split_edits(reply: str, formats: Collection[str]) -> tuple[str, list[Edit]]:
    """A reply's prose and its edits. Only a SEARCH/REPLACE block is known for one by its looks."""
    lines = reply.split("\n")
    edits = list(_replacements(lines))
    if not edits and "whole" in formats:
        edits += _whole_files(lines)
    if not edits and "udiff" in formats:
        edits += _diffs(lines)
    if not edits and "patch" in formats:
        edits += _patch(lines)
    taken = {number for edit in edits for number in edit.lines}
    prose = "\n".join(line for number, line in enumerate(lines) if number not in taken)
    return re.sub(r"\n{3,}", "\n\n", prose) if edits else prose, edits


def _replacements(lines: list[str]) -> Iterator[Edit]:
    """The file is named before the fence or just inside it. Further blocks of that file need no name."""
    path, free = "", 0
    for block in search_replace.blocks(lines):
        start, end, is_named = block.lines.start, block.lines.stop, False
        while start > max(free, block.lines.start - 3):
            if not _FENCE.match(line := lines[start - 1]):
                if is_named or not (name := _file_name(line)):
                    break
                path, is_named = name, True
            elif is_named and not line.strip("` "):
                break  # It may close a block of the prose.
            start -= 1
        free = end = end + (end < len(lines) and bool(_FENCE.match(lines[end])))
        if path:
            touch = FileTouch(path, Action.EDIT, (hunks.replacement(block.old, block.new),))
            yield Edit(touch, range(start, end), block.old)


def _whole_files(lines: list[str]) -> Iterator[Edit]:
    for opening, closing in _fenced(lines):
        if opening and (path := _file_name(lines[opening - 1])):
            content = "".join(f"{line}\n" for line in lines[opening + 1 : closing])
            yield Edit(FileTouch(path, Action.OVERWRITE, hunks.whole_file(content)), range(opening - 1, closing + 1))


def _diffs(lines: list[str]) -> Iterator[Edit]:
    """Their hunks have no line numbers."""
    for opening, closing in _fenced(lines):
        _, *parts = _DIFF_HEADER.split("\n".join(lines[opening + 1 : closing]))
        for old, new, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            path = new.removeprefix("b/") if old.startswith(("a/", "/dev/null")) else new
            found = (hunks.marked_lines(hunk.rstrip("\n").split("\n")) for hunk in _HUNK_HEADER.split(body))
            changes = tuple(hunk for hunk in found if hunk.marks.strip())
            yield Edit(FileTouch(path.strip(), Action.EDIT, changes), range(opening, closing + 1))


def _patch(lines: list[str]) -> Iterator[Edit]:
    if patches.BEGIN_PATCH in lines:
        start = lines.index(patches.BEGIN_PATCH)
        end = next((n + 1 for n in range(start, len(lines)) if lines[n] == "*** End Patch"), len(lines))
        yield from (Edit(touch, range(start, end)) for touch in patches.patch_touches("\n".join(lines[start:end]), ""))


def _fenced(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Aider picks a fence that the files do not hold, so only the same kind closes one."""
    opening, closer = 0, ""
    for number, line in enumerate(lines):
        if closer and line.startswith(closer):
            yield opening, number
            closer = ""
        elif not closer and line.startswith(("`", "<")) and (fence := _FENCE.match(line)):
            opening, closer = number, f"</{fence[2]}>" if fence[2] else "`" * (len(line) - len(line.lstrip("`")))


def _file_name(line: str) -> str:
    name = line.strip().lstrip("# ").rstrip(":").strip("*`").rstrip(":")
    return name if len(name) < 250 and _FILE_NAME.fullmatch(name) else ""
