"""Another process may be suspended, noisy or unlucky at any point."""

import errno
import json
import os

import numpy as np
import pytest
from filelock import FileLock

from backstory.config.folders import Folders
from backstory.search.index.vector_store import VectorStore
from support.decisions import reject_redis
from support.editor import Editor
from support.libraries import another_writer, mark
from support.sandbox import eventually


@pytest.mark.parametrize("command", [["search", "stock"], ["list"], ["decisions"], ["context"], ["status"]])
def test_a_command_that_reads_answers_while_another_process_is_writing(box, command):
    session = box.session("Count the stock", "Let's count weekly rather than daily, because it is cheaper.")
    box.run("index")
    box.session("This one has to wait")
    box.configure("redact = ['zanzibar']")
    with another_writer(box):
        done = box.run(*command)
    assert "Another Backstory process" in done.stderr + done.stdout
    assert session.session[:8] in done.stdout or command == ["status"]


@pytest.mark.needs_model
def test_a_search_answers_while_another_process_holds_the_vectors(box):
    box.session("Count the stock")
    box.run("index")
    session = box.session("Feed the walrus")
    with FileLock(box.data / "locks" / "vector-store"):
        assert box.json("search", "walrus")[0]["session"] == session.session


def test_a_waiting_mark_or_forget_holds_up_no_other_request(box):
    kept, session = reject_redis(box), box.session("Feed the walrus")
    with Editor(box.project) as editor:
        (row,) = editor.ready().request("backstory/decisions")
        with another_writer(box):
            waiting = [mark(editor, row, "dismissed"), mark(editor, row, "confirmed")]
            waiting.append(editor.start("backstory/forget", session=session.session))
            assert editor.search("walrus")[0] == session.session
        for id in waiting:
            editor.reply(id)
        assert [row["mark"] for row in editor.request("backstory/decisions")] == ["confirmed"]
        assert [row["session"] for row in editor.request("backstory/sessions")] == [kept.session]


@pytest.mark.parametrize("noise", [b"Hello\n", b"no line break", b"\xff\xfe\n", b"[1]\n{}\n"])
def test_what_the_worker_prints_does_not_stop_indexing(box, noise):
    (box.root / "sitecustomize.py").write_text(
        "import os, sys\n"
        "if 'backstory.live.worker' in sys.orig_argv:\n"
        f"    os.write(1, {noise!r})\n"
        f"    sys.addaudithook(lambda event, _: event == 'sqlite3.connect' and os.write(1, {noise!r}))\n"
    )
    session = box.session("Count the stock")
    paths = os.pathsep.join(filter(None, [str(box.root), os.environ.get("PYTHONPATH")]))
    with Editor(box.project, env={"PYTHONPATH": paths}) as editor:
        eventually(lambda: editor.request("backstory/status")["keywords"] == "ready", seconds=60)
        assert editor.search("stock") == [session.session]
        assert editor.log()


@pytest.mark.parametrize("failing", ["fromfile", "memmap"])
def test_a_passing_fault_costs_no_vectors(monkeypatch, failing):
    def fail(*_, **__):
        raise OSError(errno.EMFILE, "Too many open files")

    first, second = (VectorStore(Folders.from_environment(), "model") for _ in range(2))
    first.add([1, 2], np.eye(2, 8, dtype=np.float32))
    with monkeypatch.context() as patch:
        patch.setattr(np, failing, fail)
        second.refresh()
        with pytest.raises(OSError, match="Too many"):
            second.add([3], np.eye(1, 8, dtype=np.float32))
    second.add([3], np.eye(1, 8, dtype=np.float32))
    assert second.find(np.array([1, 2, 3], np.uint64)).tolist() == [0, 1, 2]


def test_the_hooks_failures_are_logged_and_shown_in_the_status(box):
    event = {"hook_event_name": "SessionEnd", "cwd": str(box.project), "prompt": "zanzibar"}
    done = box.run("hook", input=json.dumps(event))
    assert done.stdout + done.stderr == ""
    (problem,) = (problem for problem in box.json("status")["problems"] if "hook" in problem)
    assert "on SessionEnd: KeyError: 'transcript_path'" in problem
    box.run("hook", input="zanzibar")
    log = (box.data / "hook.log").read_text()
    assert (log.count("\n"), "zanzibar" in log) == (2, False)
