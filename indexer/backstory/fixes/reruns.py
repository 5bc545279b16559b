"""Which later commands try again what a failed one tried."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from backstory.domain import Outcome, Turn
from backstory.sources.toolkit.shell_work import Words, real_work_in
from backstory.text import error_lines

_RUNS_OF_A_RETRY = 4
_LEAST_LIKENESS = 70
_CHECK = re.compile(r"test|spec|lint|check|verify|build|clippy|vet|tsc|mypy")
_LAUNCHERS = ("run", "npx", "bunx", "exec")
_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun", "deno")
_PICKS_TESTS = re.compile(r"(?:-k|-run|--filter|--grep|--deselect)(?:=|$)")
_IN_BACKGROUND = re.compile(r"(?<!&)&\s*$")
_SOURCE_FILE = re.compile(r"\S+\.[A-Za-z]{1,4}")
_HIDES_STATUS = re.compile(r"\|")
_UNSEEN = re.compile(r"(?<![2&>])>\s*[^\s&>]+(?: 2>&1)?\s*(?:;|\n|\|\|)")
"""Its output goes to a file, and its status is another command's."""
_NARROWING_FILTER = re.compile(r"\|\s*(?:[ef]?grep|rg|wc)\b(?![^|\n]*(?i:err|fail| -v\b))")


def reruns(failure: Turn, later: Sequence[Turn]) -> Iterator[int]:
    """Their places. A check counts if it covers as much. Any other command may also be retried soon in another way."""
    failed, runs = work_of(failure), 0
    checks = [words for words in failed if _is_check(words)]
    for number, turn in enumerate(later):
        if not (failed and turn.call and turn.call.outcome is not Outcome.REJECTED and (work := work_of(turn))):
            continue
        runs += 1
        is_covered = all(any(_covers(words, wanted) for words in work) for wanted in checks or failed)
        is_retry = _is_by_another_tool(work, checks[-1]) if checks else _is_retry(work, failed)
        if is_covered or (is_retry and runs <= _RUNS_OF_A_RETRY):
            yield number


def is_seen_to_pass(rerun: Turn, failure: Turn) -> bool:
    """A filter hides both the status and the errors, unless it is the one that let the failure through."""
    if not (rerun.has_passed and rerun.run and failure.run) or _IN_BACKGROUND.search(rerun.run.command):
        return False
    if _UNSEEN.search(rerun.run.command) and not _UNSEEN.search(failure.run.command):
        return False
    # Behind any pipe, only a failure in a known wording would have been noticed again, such as a check's tally.
    is_known = error_lines.shows_failure(failure.error) or any(map(_is_check, work_of(failure)))
    hiding = _NARROWING_FILTER if is_known else _HIDES_STATUS
    return rerun.run.command == failure.run.command or not hiding.search(rerun.run.command)


def work_of(turn: Turn) -> list[Words]:
    return real_work_in(turn.run.command) if turn.run else []


def _is_check(words: Words) -> bool:
    names = (word for word in _operands(words)[:3] if " " not in word)
    return words[0] not in ("git", "gh", "rm", "mkdir") and any(map(_CHECK.search, names))


def _covers(words: Words, wanted: Words) -> bool:
    """`cargo test` covers `cargo test cart`, and `go test a b` covers `go test a`. Neither holds in reverse."""
    if any(map(_PICKS_TESTS.match, words)) and not any(map(_PICKS_TESTS.match, wanted)):
        return False
    ours, theirs = _operands(words), _operands(wanted)
    has_no_limit = theirs[: len(ours)] == ours
    has_more_targets = len(theirs) > 2 and ours[:2] == theirs[:2] and set(theirs) < set(ours)
    is_resumed = "--continue" in words and ours[:2] == theirs[:2]
    return ours == theirs or is_resumed or (_is_check(words) and (has_no_limit or has_more_targets))


def _is_by_another_tool(work: Sequence[Words], check: Words) -> bool:
    """As `bun test` after `pnpm test`."""
    task = _operands(check)[1:]
    return bool(task) and any(_operands(words)[1:] == task and words[0] in _PACKAGE_MANAGERS for words in work)


def _is_retry(work: Sequence[Words], failed: Sequence[Words]) -> bool:
    from rapidfuzz import fuzz

    def are_alike(one: Words, other: Words) -> bool:
        ours, theirs = _operands(one), _operands(other)
        is_same_program = ours[:1] == theirs[:1]
        if is_same_program and one[1:2] != other[1:2] and all(word.isalpha() for word in (*one[1:2], *other[1:2])):
            return False
        files = {posixpath.basename(word) for word in (*ours[1:2], *theirs[1:2]) if _SOURCE_FILE.fullmatch(word)}
        if len(files) == 2:
            return False
        is_same_task = ours[:3] == theirs[:3] or (len(theirs) > 1 and theirs in (ours[:2], (theirs[0], *ours[1:])))
        is_another_script = one[:2] == other[:2] and one[1:2] in (("-c",), ("-e",))
        return is_same_task or is_another_script or fuzz.ratio(" ".join(one), " ".join(other)) >= _LEAST_LIKENESS

    return any(are_alike(words, failed[-1]) for words in work)


def _operands(words: Words) -> Words:
    """`bun run test` is `bun test`, `npx tsc` is `.bin/tsc`, and `python -m pytest` is `pytest`."""
    if words[1:2] == ("-m",) and words[2:] and "python" in words[0]:
        words = words[2:]
    program, *rest = [word for word in words if not word.startswith("-") and word not in _LAUNCHERS] or words
    return posixpath.basename(program), *rest
