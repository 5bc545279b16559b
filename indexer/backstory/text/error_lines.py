"""Which lines of a command's output tell what went wrong."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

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
    | \b(?:Build|BUILD)\ FAIL(?:ED|URE) | \bmake(?:\[\d+\])?:\ \*\*\*\ \[
    | error:\ (?:could\ not\ compile|aborting\ due)
    | \bexited\ (?:with\ code\ |\()[1-9] | test\ result:\ FAILED | \bFailed!\s+- | \brun\ failed:
    | \bld\ returned\ [1-9] | linker\ command\ failed | ^npm\ (?:ERR!|error)\ (?:A\ complete\ log|code\ \d)
    | Configuring\ incomplete | compilation\ (?:aborted|errors) | ^[\#ℹ]\ fail\ [1-9] | ^FAILED\ \(\w+=
    | test\ failed,\ to\ rerun | ^FAIL(?:\t\S+\t[\d.]+s)?$""",
    re.VERBOSE,
)
_STATEMENT = re.compile(
    rf"""{_LEAD} (?: (?i:error|fatal(?:\ error)?|panic|unhandled\ exception) (?:\[\w+\]|\ ?[A-Z]+\d+)? \ ?[:.]\s
        | (?:ERROR|FATAL|FAIL(?:ED|:)?|CONFLICT|---\ FAIL:|\(fail\)|[✗✘×✕✖]|npm\ (?:ERR!|error)|E\ \ )\s
        | (?:Uncaught\ |Caused\ by:\ )? (?:[\w$]+\.)* (?:[A-Z]\w*)? (?:Error|Exception) (?:\ \[\w+\])? :\s
        | thread\ '.*'.*\ panicked | Exception\ in\ thread | Failed\ \S+\ \[
        | CMake\ Error | terminate\ called | not\ ok\ \d(?!.*\#\ TODO) | \*\*\*\ .*\ Stop\.$ | AssertionError$ )
    | (?:^|\d\ )Segmentation\ fault | :\ undefined\ reference\ to | sh:\ (?:line\ )?\d+:\ \S+:\ not\ found
    | :\ No\ module\ named\ | ^Can't\ locate\ | ^\S+:\d+:\d+:\ [A-Z]{{1,4}}\d{{3,4}}\s
    | :\ (?:command\ not\ found|No\ such\ file\ or\ directory|Permission\ denied)\b
    | \berror\ [A-Z]{{2,}}\d+: | ^\S+\.go:\d+:\d+:\ | \ \.\.\.\ FAILED$ | ^\s*\d+:\d+\s+error\s""",
    re.VERBOSE,
)
_MENTION = re.compile(
    r"""error | exception | panic | fatal | fail | cannot | can't | could\ ?n[o']t | unable | undefined | denied
    | not\ (?:found|defined|allowed|permitted|supported|recognized|exist) | no\ such | refus | reject | invalid
    | timed\ out | unexpected | missing | unknown | unresolved | abort""",
    re.VERBOSE,
)
"""For lower-case text, since a pattern that ignores case is several times slower."""
_CUES = (
    *("rror", "err!", "fail", "fatal", "panic", "xception", "conflict", "traceback", "not found", "not ok", "no such"),
    *("no module", "denied", "fault", "exited", "terminate", "undefined", "locate", "ld returned", "incomplete"),
    *("aborted", "***", *"✗✘×✕✖"),
)
_PLACE = re.compile(r":\d+:\d+: |E  ")
"""Each of the rules above needs one of these or of the cues, which are ten times quicker to look for."""
_HARMLESS = re.compile(
    r"""\(pass\) | [✓✔]\  | \bPASS(?:ED)?\b | \.\.\.\ ok$ | ^\S*\s*0\ (?:fail|error)\w*$ | \(0\ errors,
    | ^\s*(?:ok\ \d|\#\ Subtest:|\#\ fail\ 0)   # a test's name
    | ^\[[^\]]+\ [0-9a-f]{7,}\]\                # a commit's subject""",
    re.VERBOSE,
)
_QUOTED_SOURCE = re.compile(r"\s*\d+ +[|│]")
_TALLY_OF_PASSES = re.compile(r"\b[1-9]\d* pass(?:ed|ing)?\b|^[#ℹ] pass [1-9]")
_COUNT_OF_FAILURES = re.compile(r"(?i)\b[1-9]\d* (?:fail|error)")
_POINTER = re.compile(r"\s*--> \S+:\d")
_TRACEBACK, _FRAME = "Traceback (most recent call last)", '  File "'
_DETAIL = re.compile(r"(?:\S+: )?(?:\s{2,}\S|\t|\s*(?:-->|Caused by|Expected|Received|hint:|help:|assert))")


def reports_failure(line: str) -> bool:
    """Whether a program words its own failure so, and does not merely use the word."""
    return _reports_failure(line[:LINE_CHARACTERS])


@lru_cache(maxsize=2048)
def _reports_failure(line: str) -> bool:
    """An output's lines are asked about in reading it, and again in cutting it."""
    return _may_report(line) and bool(_STATEMENT.search(line) or _SUMMARY.search(line)) and not _HARMLESS.search(line)


def shows_failure(output: str) -> bool:
    return _may_report(output) and any(map(reports_failure, output_lines(output)))


def _may_report(text: str) -> bool:
    return any(map(text.lower().__contains__, _CUES)) or bool(_PLACE.search(text))


def ends_in_passes(output: str) -> bool:
    """Tests log errors on purpose. Whether a runner then counted passes, and no failures."""
    lines = output_lines(output)
    last = next((line for line in reversed(lines) if reports_failure(line) or _TALLY_OF_PASSES.search(line)), "")
    if not _TALLY_OF_PASSES.search(last) or _COUNT_OF_FAILURES.search(last):
        return False
    return not any(is_summary(line) and _TRACEBACK not in line and not _HARMLESS.search(line) for line in lines)


def mentions_failure(line: str) -> bool:
    return bool(_MENTION.search(line.lower())) or reports_failure(line)


def is_summary(line: str) -> bool:
    """Whether it says only that something failed, as it would for any cause."""
    return _may_report(line) and bool(_SUMMARY.search(line[:LINE_CHARACTERS]))


def without_lead(line: str) -> str:
    """A report from its first word of failure on. Before a system's message stands its subject, which is no lead."""
    report, mention = _STATEMENT.search(line), re.search(f"(?ix){_MENTION.pattern}", line)
    if not (report and mention) or mention.start() > report.end() or report[0].startswith(":"):
        return line
    return line[mention.start() :]


def headline(lines: Sequence[str]) -> str:
    """The line by which a person would name the failure."""
    causes = [number for number, line in enumerate(lines) if _may_be_the_cause(line)]
    reports = [lines[number] for number in causes if _is_report(lines, number)]
    others = [lines[number] for number in causes]
    # What is pasted has lost its indentation, but a traceback still ends in its exception.
    exception = others[-1:] if any(_TRACEBACK in line for line in lines) else []
    candidates = (*reports, *exception, *filter(mentions_failure, others), *others, *lines)
    return next(iter(candidates), "").strip()


def _may_be_the_cause(line: str) -> bool:
    return not (is_summary(line) or _HARMLESS.search(line) or _QUOTED_SOURCE.match(line))


def output_lines(output: str) -> list[str]:
    return [line.rstrip() for line in printable(output).split("\n") if line.strip()]


def excerpt(output: str) -> str:
    """The telling lines in their order, each once. Where they do not all fit, the plainer statements stay."""
    worded = (line for line in output_lines(output) if any(map(str.isalnum, line)))
    lines = [shorten(line, LINE_CHARACTERS) for line in dict.fromkeys(worded)]
    kept, room = set[int](), EXCERPT_CHARACTERS
    for number in _by_importance(lines):
        if number not in kept and len(lines[number]) < room:
            kept.add(number)
            room -= len(lines[number]) + 1
    return "\n".join(lines[number] for number in sorted(kept))


def _by_importance(lines: list[str]) -> Iterator[int]:
    reports = [number for number in range(len(lines)) if _is_report(lines, number)]
    mentioning = (number for number, line in enumerate(lines) if _MENTION.search(line.lower()))
    mentions = list(islice((number for number in mentioning if number not in reports), _MENTIONS))
    # A tool's own explanation is seldom longer than a line or two, and has no fixed wording.
    if all(is_summary(lines[number]) for number in reports):
        end = next((number for number in reports if _TRACEBACK not in lines[number]), len(lines))
        yield from (number for number in range(end)[-_LAST_LINES:] if not _HARMLESS.search(lines[number]))
    yield from (*reports[:2], *mentions[:1], *reports[-_LAST_STATEMENTS:])
    yield from (detail for number in reports[:2] for detail in _details(lines, number))
    yield from (*reports[:_FIRST_STATEMENTS], *mentions)
    yield from (detail for number in reports[:_FIRST_STATEMENTS] for detail in _details(lines, number))


def _is_report(lines: Sequence[str], number: int) -> bool:
    """By its wording, or by its place: at the end of a traceback, or above a pointer into the source."""
    line = lines[number]
    if (is_worded_so := reports_failure(line)) or line[:1].isspace():
        return is_worded_so
    above, below = lines[max(number - 2, 0) : number], lines[number + 1 : number + 2]
    ends_traceback = bool(above) and above[-1].startswith(" ") and any(each.startswith(_FRAME) for each in above)
    return ends_traceback or (any(map(_POINTER.match, below)) and not line.startswith(("warning", "note", "help")))


def _details(lines: list[str], report: int) -> Iterator[int]:
    """What is indented below a report. Python puts the place of an exception above it."""
    for number in range(report + 1, min(report + 1 + _LINES_OF_DETAIL, len(lines))):
        if is_summary(lines[report]) or not (_DETAIL.match(lines[number]) or lines[number - 1].endswith(":")):
            break
        yield number
    above = range(max(report - _LINES_OF_DETAIL, 0), report)
    yield from [number for number in above if lines[number].startswith(_FRAME)][-1:]


def names_the_same(message: str, line: str) -> bool:
    """Whether the line has all that the message quotes. A missing module is another error if its path is another."""
    return all(re.search(rf"(?<![\w./-]){re.escape(name)}(?![\w/-])", line) for name in quoted_names(message))


def quoted_names(line: str) -> list[str]:
    return re.findall(r"""(?<!\w)['"`‘]([^'"`‘’\s]+)['"`’]""", line)
