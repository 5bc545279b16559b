import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from backstory import own_runs
from backstory.models.language.contract import BadAnswerError, UnreachableError
from support.language_models import configured_model, python_running
from support.processes import is_gone
from support.sandbox import eventually


def model_running(box, script, **table):
    return configured_model(box, command=python_running(script), **table)


def starting_a_helper(box):
    return f"""
import pathlib, subprocess, sys, time
helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
pathlib.Path({str(box.root / "helper")!r}).write_text(str(helper.pid))
"""


def helper_of(box):
    file = box.root / "helper"
    return int(eventually(lambda: file.exists() and file.read_text()))


def test_the_prompt_goes_in_and_the_answer_comes_out(box):
    model = model_running(box, "import sys; print(sys.stdin.read())", model="echo")
    assert (model.name, model.ask("Grüße, @ana")) == ("echo", f"{own_runs.OPENING}\n\nGrüße, @ana")


def test_each_run_finds_an_empty_folder_and_leaves_none(box):
    script = f"import os; print(os.listdir(), os.environ['{own_runs.VARIABLE}'], os.getcwd()); open('litter', 'w')"
    model = model_running(box, script)
    for _ in range(2):
        listing, variable, folder = model.ask("?").split(" ", 2)
        assert (listing, variable, own_runs.is_their_folder(folder)) == ("[]", "1", True)
        assert not os.path.exists(folder)


def test_runs_at_the_same_time_have_folders_of_their_own(box):
    meeting = box.root / "meeting"
    meeting.mkdir()
    script = f"""
import os, time
open(os.path.join({str(meeting)!r}, str(os.getpid())), "w").close()
while len(os.listdir({str(meeting)!r})) < 2: time.sleep(0.02)
print(os.getcwd())
"""
    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(model_running(box, script).ask, "ab"))) == 2


@pytest.mark.parametrize(
    ("script", "error", "message"),
    [
        ("raise SystemExit('Not \\x1b[31mlogged in')", UnreachableError, "status 1: Not logged in$"),
        ("raise SystemExit('Prompt is too long')", BadAnswerError, "context_tokens"),
        ("print()", BadAnswerError, "no answer"),
        ("while True: print('more' * 9999)", BadAnswerError, "far more than an answer"),
    ],
)
def test_failures_are_told_apart(box, script, error, message):
    with pytest.raises(error, match=message):
        model_running(box, script).ask("A prompt that is never read. " * 100_000)


def test_a_program_that_hangs_is_ended(box):
    with pytest.raises(UnreachableError, match=r"no answer within 0\.2 seconds"):
        model_running(box, "import time; time.sleep(600)", timeout_seconds=0.2).ask("?")


@pytest.mark.needs_posix("process groups")
def test_a_helper_does_not_outlive_the_answer(box):
    assert model_running(box, starting_a_helper(box) + "print('done')").ask("?") == "done"
    eventually(lambda: is_gone(helper_of(box)))


@pytest.mark.needs_posix("signals")
def test_an_interrupt_ends_the_program_and_its_helpers(box):
    model_running(box, starting_a_helper(box) + "time.sleep(600)")
    script = """
import signal
from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.models.language import open_language_model
signal.signal(signal.SIGINT, signal.default_int_handler)
open_language_model(load_config(Folders.from_environment())).ask("?")
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as asking:
        helper = helper_of(box)
        asking.send_signal(signal.SIGINT)
    eventually(lambda: is_gone(helper))


@pytest.mark.parametrize("table", [{"command": ["claude"]}, {"preset": "claude-code"}])
def test_a_program_is_never_taken_from_the_current_directory(box, monkeypatch, table):
    for name in ("claude", "claude.cmd"):
        (box.project / name).touch(mode=0o755)
    monkeypatch.chdir(box.project)
    monkeypatch.setenv("BACKSTORY_AGENT_PATH", os.pathsep.join([".", "", str(box.programs)]))
    with pytest.raises(UnreachableError, match="claude was not found"):
        configured_model(box, **table).ask("?")
