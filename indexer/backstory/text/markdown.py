"""Put untrusted text into Markdown so that it stays text: no link, image, HTML or runaway fence comes out of it."""

import re
from collections.abc import Iterator
from pathlib import Path

from backstory.text.plain import one_line, printable
from backstory.text.scanner import FENCE, LineKind, LineScanner

_BACKTICKS = re.compile(r"`+")
_ACTIVE_IN_PROSE = re.compile(
    r"""[`<] | \\(?=[!-/:-@\[-`{-~]|$) | ~(?=~~) | (?<=!)\[ | (?<=\])[(:] | \[(?=[\[^])""", re.VERBOSE
)
_ACTIVE_IN_A_LINE = re.compile(r"[\\`<\[\]*~|$] | &(?=[#\w]+;) | (?<![^\W_])_ | _(?![^\W_])", re.VERBOSE)
_ACTIVE_IF_EXPOSED = re.compile(r"<|\]|!\[")
_BREAKS_CODE_SPANS = re.compile(r"\||://|www\.|\$")


def block_quote(text: str) -> list[str]:
    """The lines of a block quote that keeps the text's emphasis, lists and code."""
    return [f"> {line}" if line else ">" for line in _inert_lines(printable(text).strip("\n").split("\n"))]


def quoted_code(text: str, language: str = "") -> list[str]:
    """The lines of a block quote that shows the text as it is."""
    text = printable(text)
    ticks = "`" * max(3, _longest_backtick_run(text) + 1)
    return [f"> {line}" if line else ">" for line in (ticks + language, *text.split("\n"), ticks)]


def inline(text: str, limit: int | None = None) -> str:
    """The text on one line, literal but for its code spans. It is safe as a link's label."""
    return _escape_around_code(one_line(text, limit), _ACTIVE_IN_A_LINE)


def literal(text: str, limit: int | None = None) -> str:
    """The text on one line, with every bracket escaped, for places that are read by simpler parsers too."""
    return _ACTIVE_IN_A_LINE.sub(r"\\\g<0>", one_line(text, limit))


def code(text: str, limit: int | None = None) -> str:
    line = one_line(text, limit) or " "
    ticks = "`" * (_longest_backtick_run(line) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def file_link(label: str, path: Path, line: int) -> str:
    """`label` is Markdown already, and `line` counts from 0."""
    return f"[{label}]({path.as_uri()}#L{line + 1})"


def _inert_lines(lines: list[str]) -> Iterator[str]:
    # Fences are rewritten at column 0 and all others are escaped, so that a renderer sees code exactly where we do.
    scanner, remaining = LineScanner(is_chat=True), iter(lines)
    for line in remaining:
        opening = FENCE.match(line) if scanner.read(line) is LineKind.OPENING_FENCE else None
        block, kind = [line], LineKind.OPENING_FENCE
        while scanner.fence and (inner := next(remaining, None)) is not None:
            block.append(inner)
            kind = scanner.read(inner)
        is_closed = kind is LineKind.CLOSING_FENCE
        if opening and not opening["item"] and (is_closed or scanner.fence):
            body = [inner.removeprefix(opening["indent"]) for inner in block[1 : len(block) - is_closed]]
            ticks = "`" * max(3, _longest_backtick_run("\n".join(body)) + 1)
            yield from (ticks + opening["language"], *body, ticks)
        else:
            # A fence that shares its line with text cannot be rewritten without adding a line, so its block is text.
            yield from (_escape_around_code(each, _ACTIVE_IN_PROSE) for each in block)


def _escape_around_code(line: str, active: re.Pattern[str]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in _code_spans(line):
        pieces += (active.sub(r"\\\g<0>", line[done:start]), line[start:end])
        done = end
    return "".join(pieces) + active.sub(r"\\\g<0>", line[done:])


def _code_spans(line: str) -> list[tuple[int, int]]:
    if "`" not in line:
        return []
    spans, opening = [], None
    for run in _BACKTICKS.finditer(line):
        if opening is None:
            opening = run if len(run[0]) < 3 else None
        elif run[0] == opening[0]:
            spans.append((opening.start(), run.end()))
            opening = None
    # Tables, bare URLs and formulas can each split a span in some renderers, which would expose what it holds.
    if _BREAKS_CODE_SPANS.search(line) and any(_ACTIVE_IF_EXPOSED.search(line, *span) for span in spans):
        return []
    return spans


def _longest_backtick_run(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)
