"""Whether a shell command failed, and so whether its output is handed on."""

import re

from backstory.domain import Outcome, Run
from backstory.sources.toolkit.shell_work import programs_in, work_in
from backstory.text import error_lines

_MAY_HIDE_STATUS = re.compile(r"[|;\n]|(?<!&)&(?:\s|$)")
_COMPLAINER = re.compile(r"(?:[\w/]*/)?([\w()-]+):(?:\w+:)* ")
_SHELLS_AND_GIT = ("sh", "bash", "zsh", "(eval)", "fatal", "error")
_OUTPUT_CHARACTERS = 200_000


def run_of(command: str, purpose: str, outcome: Outcome, status: int | None, output: str) -> Run:
    return Run(command, purpose, status, output=_if_failed(command, outcome, _ends(output)))


def _if_failed(command: str, outcome: Outcome, output: str) -> str:
    if outcome is Outcome.FAILED:
        # What a command that only looks has printed is someone's file, but for its own complaints.
        return output if not output or work_in(command) else "\n".join(_complaints(command, output))
    has_status = outcome is Outcome.APPLIED and not _MAY_HIDE_STATUS.search(command.strip())
    if has_status or outcome is Outcome.REJECTED or not error_lines.shows_failure(output):
        return ""
    work = work_in(command)
    return "" if not work or (len(work) == 1 and error_lines.ends_in_passes(output)) else output


def _complaints(command: str, output: str) -> list[str]:
    """They begin with the name of who complains. A file's lines may begin with any other name and a colon."""
    names = {*programs_in(command), *_SHELLS_AND_GIT}
    signed = (line for line in error_lines.output_lines(output) if (by := _COMPLAINER.match(line)) and by[1] in names)
    return list(filter(error_lines.mentions_failure, signed))


def _ends(output: str) -> str:
    """Whole lines from the start and from the end of a huge output."""
    if len(output) <= _OUTPUT_CHARACTERS:
        return output
    start, end = output[: _OUTPUT_CHARACTERS // 2], output[-_OUTPUT_CHARACTERS // 2 :]
    return start.rpartition("\n")[0] + "\n" + end.partition("\n")[2]
