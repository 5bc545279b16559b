"""What Codex tells the model of a call. It has no error flag, and each version wraps a command's output otherwise."""

import re
from typing import Any

from backstory.domain import Outcome
from backstory.sources.toolkit import calls
from backstory.sources.toolkit.calls import Result
from backstory.sources.toolkit.values import embedded_object, field, first_text, joined_text

_PREAMBLE = re.compile(r"(?:(?:Chunk ID|Wall time|Exit code|Process|Script|Original|Total)\b.*\r?\n)+Output:\r?\n?")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
_SANDBOX_FAILURE = re.compile(r"failed in sandbox.{0,100}?exit code: (-?\d+), stdout: (.*?), stderr: (.*)", re.DOTALL)
_FAILURE = re.compile(
    r"apply_patch verification failed|patch rejected|Script failed|execution error|failed (?:to|in) |error: "
    r"|tool call error|unsupported call|\w+ failed(?::| for)"
)


def result(output: Any) -> Result:
    wrapped = embedded_object(output)
    preamble, text = split(first_text(wrapped, "output", "content") or joined_text(output))
    exit_code = found[1] if (found := _EXIT_CODE.search(preamble)) else field(wrapped, "metadata", "exit_code")
    if exit_code is not None:
        return calls.shell_result(exit_code, text)
    if failure := _SANDBOX_FAILURE.match(text):
        return calls.shell_result(failure[1], f"{failure[2]}\n{failure[3]}".strip())
    verdict = preamble or text[:200]
    if "rejected by user" in verdict:
        return Result(Outcome.REJECTED)
    if _STILL_RUNNING.search(preamble) or verdict.startswith(("aborted", "Script running")):
        return Result(Outcome.UNKNOWN, text if preamble else "")
    return (
        Result(Outcome.FAILED, text if preamble else "") if _FAILURE.match(verdict) else Result(Outcome.APPLIED, text)
    )


def running_process(output: Any) -> str:
    """The id under which the rest of a slow command's output will be asked for."""
    found = _STILL_RUNNING.search(split(joined_text(output))[0])
    return found[1] if found else ""


def split(text: str) -> tuple[str, str]:
    """Codex's own lines, and what follows them."""
    end = found.end() if (found := _PREAMBLE.match(text, 0, 1000)) else 0
    return text[:end], text[end:]
