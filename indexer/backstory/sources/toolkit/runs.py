"""Whether a shell command failed, and so whether its output is handed on."""

import re

from backstory.domain import Outcome, Run
from backstory.sources.toolkit.shell_work import work_in
from backstory.text import error_lines

_MAY_HIDE_STATUS = re.compile(r"[|;\n]|&\s*$|& ")
_MAY_REPORT = re.compile(r"rror|ERR|[Ff]ail|FAIL|atal|FATAL|panic|xception|CONFLICT|not found|\.go:\d|\*\*\*|[✗✘×✕]")
_OUTPUT_CHARACTERS = 200_000


def run_of(command: str, purpose: str, outcome: Outcome, status: int | None, output: str) -> Run:
    return Run(command, purpose, status, output=_if_failed(command, outcome, _ends(output)))


def _if_failed(command: str, outcome: Outcome, output: str) -> str:
    if outcome is Outcome.FAILED:
        # What a command that only looks has printed is someone's file, but for its own complaints.
        return output if not output or work_in(command) else "\n".join(_complaints(output))
    has_status = outcome is Outcome.APPLIED and not _MAY_HIDE_STATUS.search(command)
    if has_status or outcome is Outcome.REJECTED or not _MAY_REPORT.search(output):
        return ""
    suspects = filter(_MAY_REPORT.search, error_lines.output_lines(output))
    return output if any(map(error_lines.reports_failure, suspects)) and work_in(command) else ""


def _complaints(output: str) -> list[str]:
    lines = error_lines.output_lines(output)
    return [line for line in lines if re.match(r"[\w/()-]+:(?:\w+:)* ", line) and error_lines.mentions_failure(line)]


def _ends(output: str) -> str:
    """Whole lines from the start and from the end of a huge output."""
    if len(output) <= _OUTPUT_CHARACTERS:
        return output
    start, end = output[: _OUTPUT_CHARACTERS // 2], output[-_OUTPUT_CHARACTERS // 2 :]
    return start.rpartition("\n")[0] + "\n" + end.partition("\n")[2]
