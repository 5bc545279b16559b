"""Which lines of a command's output tell what went wrong."""

import re
from collections.abc import Iterator, Sequence

from backstory.text.plain import printable, shorten

LINE_CHARACTERS = 300
EXCERPT_CHARACTERS = 2000
_FIRST_STATEMENTS, _LAST_STATEMENTS, _MENTIONS, _LAST_LINES = 8, 2, 4, 3
_LINES_OF_DETAIL = 3

# Task runners and loggers put a name or a time first, and compilers a place.
_LEAD = (
    r"^\s*(?:(?:\[[^\]\n]{1,40}\]|.{0,80}\dT[\d:.]+Z|[^\s:]{1,200}(?::[^\s:]{1,60}){0,3}:|\S{1,60} \w{1,20}:)\s+){0,3}"
)
_SUMMARY = re.compile(
    r"""Traceback\ \(most\ recent | \b[1-9]\d*\ (?:fail(?:ed|ing|ures?)?|errors?|Error\(s\))(?:$|[.,;]|\ in\b|\ \W)
    | \b(?:Build|BUILD)\ FAIL(?:ED|URE) | \bmake(?:\[\d+\])?:\ \*\*\* | error:\ (?:could\ not\ compile|aborting\ due)
    | \bexited\ (?:with\ code\ |\()[1-9] | test\ result:\ FAILED | \bFailed!\s+- | \brun\ failed:
    | test\ failed,\ to\ rerun | ^FAIL(?:\t\S+\t[\d.]+s)?$""",
    re.VERBOSE,
)
_STATEMENT = re.compile(
    rf"""{_LEAD} (?: (?i:error|fatal(?:\ error)?|panic|unhandled\ exception) (?:\[\w+\]|\ ?[A-Z]+\d+)? \ ?[:.]\s
        | (?:ERROR|FATAL|FAIL(?:ED)?|CONFLICT|---\ FAIL:|\(fail\)|[✗✘×✕]|npm\ (?:ERR!|error)|E\ \ )\s
        | (?:Uncaught\ |Caused\ by:\ )? (?:[\w$]+\.)* (?:[A-Z]\w*)? (?:Error|Exception) (?:\ \[\w+\])? :\s
        | thread\ '.*'.*\ panicked | Exception\ in\ thread | Segmentation\ fault | Failed\ \S+\ \[ )
    | :\ (?:command\ not\ found|No\ such\ file\ or\ directory|Permission\ denied)\b
    | \berror\ [A-Z]{{2,}}\d+: | ^\S+\.go:\d+:\d+:\ | \ \.\.\.\ FAILED$ | ^\s*\d+:\d+\s+error\s""",
    re.VERBOSE,
)
_MENTION = re.compile(
    r"""error | exception | panic | fatal | fail | cannot | can't | could\ ?n[o']t | unable | undefined | denied
    | not\ (?:found|defined|allowed|permitted|supported|recognized|exist) | no\ such | refus | reject | invalid
    | timed\ out | unexpected | missing | unknown | unresolved | abort""",
    re.VERBOSE | re.IGNORECASE,
)
_PASSED_TEST = re.compile(r"\(pass\)|[✓✔] |\bPASS(?:ED)?\b|\.\.\. ok$|^\S*\s*0 (?:fail|error)\w*$")
_DETAIL = re.compile(r"(?:\S+: )?(?:\s{2,}\S|\t|\s*(?:-->|Caused by|Expected|Received|hint:|help:|assert))")


def reports_failure(line: str) -> bool:
    """Whether a program words its own failure so, and does not merely use the word."""
    line = line[:LINE_CHARACTERS]
    return bool(_STATEMENT.search(line) or _SUMMARY.search(line)) and not _PASSED_TEST.search(line)


def mentions_failure(line: str) -> bool:
    return bool(_MENTION.search(line)) or reports_failure(line)


def is_summary(line: str) -> bool:
    """Whether it says only that something failed, as it would for any cause."""
    return bool(_SUMMARY.search(line[:LINE_CHARACTERS]))


def without_lead(line: str) -> str:
    """A report from its first word of failure on."""
    report, mention = _STATEMENT.search(line), _MENTION.search(line)
    return line[mention.start() :] if report and mention and mention.start() <= report.end() else line


def headline(lines: Sequence[str]) -> str:
    """The line by which a person would name the failure."""
    causes = [line for line in lines if not (is_summary(line) or _PASSED_TEST.search(line))]
    candidates = (*filter(reports_failure, causes), *filter(mentions_failure, causes), *filter(is_summary, lines))
    return next(iter((*candidates, *lines)), "").strip()


def output_lines(output: str) -> list[str]:
    return [line.rstrip() for line in printable(output).split("\n") if line.strip()]


def excerpt(output: str) -> str:
    """The telling lines in their order, each once. Where they do not all fit, the plainer statements stay."""
    lines = [shorten(line, LINE_CHARACTERS) for line in dict.fromkeys(output_lines(output))]
    kept, room = set[int](), EXCERPT_CHARACTERS
    for number in _by_importance(lines):
        if number not in kept and len(lines[number]) < room:
            kept.add(number)
            room -= len(lines[number]) + 1
    return "\n".join(lines[number] for number in sorted(kept))


def _by_importance(lines: list[str]) -> Iterator[int]:
    reports = [number for number, line in enumerate(lines) if reports_failure(line)]
    mentions = sorted({number for number, line in enumerate(lines) if _MENTION.search(line)} - set(reports))
    # A tool's own explanation is seldom longer than a line or two, and has no fixed wording.
    yield from range(len(lines))[-_LAST_LINES:] if not reports else ()
    yield from (*reports[:2], *mentions[:1], *reports[-_LAST_STATEMENTS:])
    yield from (detail for number in reports[:2] for detail in _details(lines, number))
    yield from (*reports[:_FIRST_STATEMENTS], *mentions[:_MENTIONS])
    yield from (detail for number in reports[:_FIRST_STATEMENTS] for detail in _details(lines, number))


def _details(lines: list[str], report: int) -> Iterator[int]:
    """What is indented below a report. Python puts the place of an exception above it."""
    for number in range(report + 1, min(report + 1 + _LINES_OF_DETAIL, len(lines))):
        if is_summary(lines[report]) or not (_DETAIL.match(lines[number]) or lines[number - 1].endswith(":")):
            break
        yield number
    above = range(max(report - _LINES_OF_DETAIL, 0), report)
    yield from [number for number in above if lines[number].startswith('  File "')][-1:]


def names_the_same(message: str, line: str) -> bool:
    """Whether the line has all that the message quotes. A missing module is another error if its path is another."""
    return all(name in line for name in re.findall(r"""(?<!\w)['"`‘]([^'"`’\s]+)['"`’]""", message))
