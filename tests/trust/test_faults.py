import os
import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import pytest

from backstory.library.storage.database import FORMAT
from backstory.system import remove
from support.chatter import chatter
from support.editor import Editor
from support.sandbox import COMMAND, eventually, model
from support.traces import everything_visible

VECTOR_FILES = [pytest.param(pattern, marks=pytest.mark.needs_model) for pattern in ("keys", "rows.*")]


def size_of(folder):
    sizes = 0
    for root, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                sizes += os.path.getsize(os.path.join(root, name))
    return sizes


def test_killing_the_indexer_again_and_again_changes_nothing(box):
    chatter(box, 60, 8)
    expected = everything_visible(box.index(vectors=True))
    box.remove_data()
    chance, kills, most_kills = random.Random(3), 0, 18 if box.has_model else 8
    while True:
        with subprocess.Popen(
            [*COMMAND, "index"], cwd=box.project, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as run:
            # Each run dies a little after it has begun to write, so the kills fall in every stage.
            watched = box.data / ("vectors" if kills >= 12 else "")
            before = size_of(watched)
            while run.poll() is None and size_of(watched) == before:
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.12))
            if run.poll() is not None or kills == most_kills:
                assert run.wait() == 0, run.stderr.read()
                break
            run.kill()
            kills += 1
    assert kills >= 5
    assert everything_visible(box.index(vectors=True)) == expected


@pytest.mark.needs_posix("a limit on the size of files stands in for the full disk")
@pytest.mark.parametrize("limit", [20_000, 300_000])
def test_a_full_disk_is_named_and_loses_nothing(box, limit):
    import resource

    chatter(box, 30, 8)
    expected = everything_visible(box.index())
    box.remove_data()
    full = subprocess.run(
        [*COMMAND, "index", "--no-vectors"],
        cwd=box.project,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False)
    assert "library.sqlite cannot be used: " in full.stderr
    assert everything_visible(box.index()) == expected


@pytest.mark.needs_posix("a folder has no write permission to take away")
def test_a_read_only_data_folder_is_named(box):
    chatter(box, 2, 2)
    box.run("index", "--no-vectors")
    box.session("One more")
    subprocess.run(["chmod", "-R", "a-w", box.data], check=True)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run([*unprivileged, *COMMAND, "index"], cwd=box.project, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert str(box.data) in done.stderr
    subprocess.run(["chmod", "-R", "u+w", box.data], check=True)
    assert len(box.json("list")) == 3


@pytest.mark.parametrize("pattern", ["*.toc", "*.trm", "*.pst", "*.psg", *VECTOR_FILES])
@pytest.mark.parametrize("harm", ["truncate", "delete", "garble"])
def test_a_harmed_cache_is_rebuilt_unasked(box, pattern, harm):
    chatter(box, 4, 3)
    expected = everything_visible(box.index(vectors=True))
    box.close()
    for file in list(box.data.rglob(pattern)):
        content = file.read_bytes()
        if harm == "delete":
            file.unlink()
        else:
            file.write_bytes(content[: len(content) // 2 + 3].ljust(len(content) if harm == "garble" else 0, b"\0"))
    assert everything_visible(box.index(vectors=True)) == expected


def test_a_running_server_rebuilds_an_index_that_is_deleted_under_it(box):
    session = box.session("Count the stock")
    with Editor(box.project) as editor:
        assert editor.ready().search("stock") == [session.session]
        remove(box.data / "indexes")
        eventually(lambda: editor.search("stock") == [session.session] and list(box.data.glob("indexes/*/*.toc")))


@pytest.mark.needs_model
def test_a_running_server_rebuilds_what_is_deleted_under_it(box):
    session = box.session("Customers cannot sign in", "Their passwords are rejected.")
    with Editor(box.project) as editor:
        for name in ("indexes", "vectors", ""):
            assert editor.ready(vectors=True).search("passwords") == [session.session]
            shutil.rmtree(box.data / name, ignore_errors=True)
            eventually(lambda: editor.search("login failure") == [session.session])


@pytest.mark.parametrize("harm", ["header", "first page", "a page of sessions", "a page of turns", "truncation"])
def test_a_damaged_library_is_set_aside_and_salvaged(box, harm):
    *expired, kept = chatter(box, 20, 8)
    box.run("index", "--no-vectors")
    for session in expired:
        session.file.unlink()
    file = box.data / "library.sqlite"
    content = bytearray(file.read_bytes())
    if harm == "truncation":
        del content[len(content) * 9 // 10 :]
    else:
        marks = {
            "a page of turns": b"assistantmessage",
            "a page of sessions": f"{expired[0].session}claude-code".encode(),
        }
        start = content.rindex(marks[harm]) // 4096 * 4096 if harm in marks else 0
        length = 100 if harm == "header" else 4096
        content[start : start + length] = b"\xff" * length
    file.write_bytes(content)
    assert "was salvaged" in box.run("index", "--no-vectors").stderr
    (aside,) = box.data.glob("library.damaged-*")
    assert aside.read_bytes() == content
    turns = {row["session"]: row["turns"] for row in box.json("list")}
    assert turns[kept.session] == 24
    assert sum(turns.values()) >= (360 if harm in ("a page of turns", "truncation") else 480)
    assert str(aside) in box.json("status")["problems"][-1]


def test_a_server_salvages_a_damaged_library_too(box):
    session = box.session("Count the stock")
    box.run("index", "--no-vectors")
    session.file.unlink()
    with (box.data / "library.sqlite").open("r+b") as file:
        file.write(b"\xff" * 100)
    with Editor(box.project) as editor:
        assert editor.ready().search("stock") == [session.session]


def test_a_library_from_a_newer_version_is_refused_and_untouched(box):
    box.session("Count the stock")
    box.run("index", "--no-vectors")
    file = box.data / "library.sqlite"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = file.read_bytes()
    assert "newer Backstory" in box.run("list", status=1).stderr
    with Editor(box.project) as editor:
        assert "newer Backstory" in editor.request("backstory/status")["problems"][0]
    assert file.read_bytes() == before


@pytest.mark.parametrize("harm", ["truncated", "missing", "garbled"])
@pytest.mark.needs_model
def test_a_half_downloaded_model_is_fetched_again(box, monkeypatch, harm):
    session = box.session("Customers cannot sign in", "Their passwords are rejected.")
    model(box.models)
    cache = shutil.copytree(box.models, box.root / "models", symlinks=True)
    monkeypatch.setenv("BACKSTORY_MODELS", str(cache))
    weights = next(cache.rglob("*.onnx")).resolve()
    size = weights.stat().st_size
    weights.unlink()
    if harm != "missing":
        weights.write_bytes(b"\1" * (size if harm == "garbled" else size // 2))
    assert "Keywords only" in box.run("search", "passwords").stderr
    assert "by meaning" in box.run("index").stdout
    assert [row["session"] for row in box.json("search", "login failure")] == [session.session]


@pytest.mark.needs_model
def test_a_changed_model_gets_vectors_of_its_own(box):
    session = box.session("Customers cannot sign in", "Their passwords are rejected.")
    box.run("index")
    folder = shutil.copytree(next(box.models.glob("models--*/snapshots/*")), box.root / "my model")
    box.configure(f"model = '{folder}'")
    assert box.json("status")["vectors"] == "indexing"
    assert [row["session"] for row in box.json("search", "login failure")] == [session.session]
    assert len(list((box.data / "vectors").iterdir())) == 2
    box.configure("model = 'nobody/nothing'")
    assert "FastEmbed has no model of that name" in box.run("index").stderr
    assert box.json("search", "passwords")
