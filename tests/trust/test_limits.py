"""Input far beyond real use, under a cap on memory and processor time."""

import subprocess
import sys

import pytest

from support.sandbox import COMMAND

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="relies on how Linux counts a process's data")


def run_capped(box, *arguments):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (120, 120))

    done = subprocess.run([*COMMAND, *arguments], cwd=box.project, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 0, done.stderr
    return done


def test_a_500_mb_session_is_streamed(box):
    session, output = box.session("Audit every log file"), "a line of the log\n" * 14_000
    for number in range(2000):
        session.bash(f"cat part{number}.log", output)
    session.say("The walrus was in the last one.")
    assert session.file.stat().st_size > 500e6
    assert run_capped(box, "search", "walrus", "--first", "--no-vectors").stdout.strip() == session.session
    session.file.unlink()
    assert len(box.turns(session)) == 2002


def test_an_endless_line_and_endless_nesting_cost_only_themselves(box):
    session = box.session("Before")
    with session.file.open("ab") as file:
        file.write(b'{"type": "user", "message": "')
        for _ in range(500):
            file.write(b"x" * (1 << 20))
        file.write(b'"}\n{"type": "user", "message": ' + b'{"a": ' * 1_000_000 + b"\n")
    session.user("After")
    assert "2 records skipped (1 too large, 1 damaged)" in run_capped(box, "index", "--no-vectors").stderr
    session.file.unlink()
    assert [turn.text for turn in box.turns(session)] == ["Before", "After"]


@pytest.mark.parametrize("unit", ["a", "password= ", "`", "<a ", "\n", "://a:", "a/", "- ", "[a](", "字"])
def test_a_huge_repetitive_message_is_cut_and_says_so(box, unit):
    session = box.session(f"Look: {unit * 300_000} end", f"Seen: {unit * 300_000} end")
    assert "more characters were not saved" in run_capped(box, "show", session.session).stdout
    run_capped(box, "context")
