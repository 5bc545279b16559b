"""Put untrusted text into Markdown so that it stays text: no link, image, HTML or runaway fence comes out of it."""

import re
from collections.abc import Iterator
from pathlib import Path

from backstory.text.plain import one_line, printable

_FENCE = re.compile(r"(\s*)(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#.-]*)")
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
    remaining = iter(lines)
    for line in remaining:
        opening = _FENCE.match(line)
        if not opening:
            yield _escape_around_code(line, _ACTIVE_IN_PROSE)
            continue
        indent, fence, language = opening.groups()
        body = []
        for inner in remaining:
            if inner.strip().startswith(fence) and not inner.strip().strip(fence[0]):
                break
            body.append(inner.removeprefix(indent))
        ticks = "`" * max(3, _longest_backtick_run("\n".join(body)) + 1)
        yield from (ticks + language, *body, ticks)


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
