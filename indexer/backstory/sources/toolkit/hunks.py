"""The ways in which agents record a change, as hunks."""

from collections.abc import Iterable

from backstory.domain import Hunk
from backstory.text.plain import split_lines

_CONTEXT_LINES = 3


def whole_file(content: str) -> tuple[Hunk, ...]:
    lines = _file_lines(content)
    return (Hunk("+" * len(lines), "\n".join(lines), start=1),) if content else ()


def marked_lines(lines: Iterable[str], start: int | None = None) -> Hunk:
    """From a diff's lines, each led by a space, `+` or `-`."""
    marked = [line.rstrip("\r") or " " for line in lines if line[:1] in " +-" and "\n" not in line]
    return Hunk("".join(line[0] for line in marked), "\n".join(line[1:] for line in marked), start)


def replacement(old: str, new: str) -> Hunk:
    """From a search-and-replace, whose texts may begin and end in mid-line."""
    lines = _compare(_file_lines(old), _file_lines(new))
    return Hunk("".join(mark for mark, _ in lines), "\n".join(line for _, line in lines), ragged=True)


def between_versions(before: str, after: str) -> tuple[Hunk, ...]:
    """From a file's whole content before and after."""
    lines = _compare(_file_lines(before), _file_lines(after))
    ranges: list[list[int]] = []
    for number in (number for number, (mark, _) in enumerate(lines) if mark != " "):
        if ranges and number - _CONTEXT_LINES <= ranges[-1][1]:
            ranges[-1][1] = number + _CONTEXT_LINES + 1
        else:
            ranges.append([max(number - _CONTEXT_LINES, 0), number + _CONTEXT_LINES + 1])
    return tuple(marked_lines(mark + line for mark, line in lines[first:last]) for first, last in ranges)


def _compare(before: list[str], after: list[str]) -> list[tuple[str, str]]:
    # Every command imports the readers, and few of them get here.
    from rapidfuzz.distance import Indel

    lines: list[tuple[str, str]] = []
    for tag, old_start, old_end, new_start, new_end in Indel.opcodes(before, after).as_list():
        if tag == "delete":
            lines += (("-", line) for line in before[old_start:old_end])
        else:
            lines += ((" " if tag == "equal" else "+", line) for line in after[new_start:new_end])
    return lines


def _file_lines(content: str) -> list[str]:
    lines = split_lines(content)
    return lines if lines[-1] else lines[:-1]
