import pytest

from backstory.domain import Outcome
from backstory.sources.toolkit.gemini_family import choice, shell_result

PGID = "Process Group PGID: 7"
REPORTS = [
    (f"Output: one\ntwo\n{PGID}", ("applied", None, "one\ntwo")),
    (f"Output: (empty)\n{PGID}", ("applied", None, "")),
    (f"Output: Exit Code: 1\nis what it prints\n{PGID}", ("applied", None, "Exit Code: 1\nis what it prints")),
    (
        f"<untrusted_context>\nOutput: a\nError: boom\nExit Code: 3\n{PGID}\n</untrusted_context>\n\nA hook's note",
        ("failed", 3, "a\nError: boom"),
    ),
    (f"Output: half\nSignal: 9\n{PGID}", ("failed", None, "half")),
    (
        "Command: cat <<E\nOutput: no\nE\nDirectory: (root)\nOutput: yes\nError: (none)\n"
        f"Exit Code: 0\nSignal: (none)\nBackground PIDs: (none)\n{PGID}",
        ("applied", 0, "yes"),
    ),
    (
        f"Command: make\nDirectory: (root)\nStdout: (empty)\nStderr: oops\nError: (none)\nExit Code: 2\n{PGID}",
        ("failed", 2, "oops"),
    ),
    ("Command was automatically cancelled because it took too long.", ("failed", None, "")),
    ("Command moved to background (PID: 7).", ("unknown", None, "")),
    ("Only the agent's words", ("applied", None, "")),
]


@pytest.mark.parametrize(("report", "expected"), REPORTS)
def test_a_commands_own_output_and_status(report, expected):
    result = shell_result(report, Outcome.APPLIED)
    assert (result.outcome, result.exit_status, result.output) == expected


@pytest.mark.parametrize(("answer", "left"), [("A, C", ("B",)), ("A, but later", ("A", "B", "C"))])
def test_several_picks_are_not_alternatives(answer, left):
    chosen = choice({"question": "Which?", "options": [{"label": label} for label in "ABC"]}, answer)
    assert (chosen.answer, chosen.alternatives) == (answer, left)
