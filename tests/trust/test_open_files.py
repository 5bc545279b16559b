"""Files that one process has open while another changes them. Windows refuses much that POSIX allows."""

import errno
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
import pytest

from backstory import system
from backstory.config.folders import Folders
from backstory.search.index.snapshots import KeywordIndex
from backstory.search.index.vector_store import VectorStore
from backstory.search.query.parsing import parse_query
from backstory.sources.agents.codex.archive import opened
from support.editor import Editor
from support.sandbox import eventually
from support.traces import files_holding


def test_forgetting_removes_an_index_that_an_editor_is_using(box):
    kept, session = box.session("Count the stock"), box.session("The zanzibar merger closes on Friday")
    with Editor(box.project) as editor:
        assert editor.ready(vectors=True).request("workspace/symbol", query="merger")
        box.run("forget", session.session, "--yes")
        eventually(lambda: not files_holding(box.data, "zanzibar"))
        eventually(lambda: editor.search("stock") == [kept.session])
        assert editor.request("backstory/status")["problems"] == []


def test_a_reader_keeps_its_view_and_no_file_when_another_process_rebuilds(box):
    session = box.session("Count the stock")
    history = box.index()
    folder, snapshot = history.searcher.index.store.folder, history.searcher.index.snapshot()
    before = set(folder.iterdir())
    box.run("index", "--rebuild", "--no-vectors")
    assert before & set(folder.iterdir()) == set()
    assert len(snapshot.postings("stock")[0]) == 2
    assert [hit.passage.session.id for hit in history.searcher.search(parse_query("stock"), 5)] == [session.session]


def test_vectors_that_are_mapped_can_grow_and_be_erased(box):
    session, folders = box.session("Count the stock"), Folders.from_environment()
    reader, writer, hashes = VectorStore(folders, "any"), VectorStore(folders, "any"), np.array([1, 2], np.uint64)
    reader.add([1], np.ones((1, 8), np.float32))
    writer.add([2], np.ones((1, 8), np.float32))
    reader.refresh()
    assert reader.find(hashes).tolist() == [0, 1]
    box.run("forget", session.session, "--yes")
    reader.refresh()
    assert reader.find(hashes).tolist() == [-1, -1]


@pytest.mark.parametrize("change", ["replace", "remove"])
def test_a_transcript_that_is_being_read_is_waited_for(box, monkeypatch, change):
    box.session("Count the stock")
    history = box.index()
    transcript = history.transcripts.locate(history.library.sessions(history.scope)[0]).path
    with transcript.open("rb") as reading:
        # The reader is done once the writer has paused for it.
        monkeypatch.setattr(system.time, "sleep", lambda _: reading.close())
        if change == "replace":
            system.write_atomically(transcript, b"Newer", mode=0o400)
        else:
            system.remove(transcript.parent)
    left = [file.read_bytes() for file in (box.data / "transcripts").glob("*/*")]
    assert left == ([b"Newer"] if change == "replace" else [])


def test_a_reader_follows_the_commits_of_another_process(box):
    box.session("Count the stock")
    index = box.index().searcher.index
    committer = (
        "import pathlib, sys; from backstory.search.index.postings import Store\n"
        "store = Store(pathlib.Path(sys.argv[1]))\n"
        "for _ in range(200): store.commit(store.open())"
    )
    first = index.store.version()[0]
    with subprocess.Popen([sys.executable, "-c", committer, index.store.folder]) as writer:
        while writer.poll() is None:
            assert (len(index.snapshot()), index.is_usable) == (2, True)
    assert (writer.returncode, index.store.version()[0]) == (0, first + 200)


def test_an_agent_can_move_a_session_that_is_being_read(box):
    rollout, archived = box.root / "rollout-é字.jsonl", box.root / "archived.jsonl"
    rollout.write_bytes(b'{"type": "session_meta"}\r\n')
    with opened(str(rollout)) as records:
        rollout.rename(archived)
        archived.unlink()
        assert list(records) == [{"type": "session_meta"}]
    with pytest.raises(FileNotFoundError, match="rollout"):
        system.open_foreign(rollout)


@contextmanager
def descriptors_used_up(spare):
    with ExitStack() as undo:
        with suppress(ImportError):
            import resource

            limits = resource.getrlimit(resource.RLIMIT_NOFILE)
            undo.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
            resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
        taken = [os.open(os.devnull, os.O_RDONLY)]
        undo.callback(lambda: list(map(os.close, taken)))
        with suppress(OSError):
            while True:
                taken.append(os.dup(taken[0]))
        for _ in range(spare):
            os.close(taken.pop())
        yield


@pytest.mark.parametrize("spare", [0, pytest.param(1, marks=pytest.mark.needs_posix("one descriptor is enough there"))])
def test_a_passing_failure_is_not_taken_for_a_damaged_or_absent_index(box, spare):
    box.session(*(f"Count shelf {number}" for number in range(40)))
    box.index()
    box.session("Count the stock")
    history = box.index()
    index = KeywordIndex(history.searcher.index.store.folder, history.library)
    with pytest.raises(OSError, match=rf"\[Errno {errno.EMFILE}\]"), descriptors_used_up(spare):
        index.snapshot()
    assert (len(index.snapshot().parts), index.is_usable) == (2, True)
