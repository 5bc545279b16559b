"""The library's one file is a backup, and putting any file in its place is safe."""

import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from backstory.system import remove
from support.chatter import chatter
from support.decisions import reject_redis
from support.editor import Editor
from support.libraries import alone, machine, mark
from support.processes import children, is_gone
from support.sandbox import eventually
from support.traces import files_holding

FORMAT_1 = Path(__file__).parents[1] / "library" / "formats" / "1.sqlite"
SESSIONS = "SELECT count(*) FROM sessions"
ANIMALS = "walrus otter heron badger lynx bison gecko marmot".split()


def about(box, *animals):
    return {animal: box.session(f"Feed the {animal}", f"The {animal} has eaten.") for animal in animals}


def save_and_die(box):
    """Leave what is new in the log alone, as a process that is killed does."""
    script = (
        "import os; from backstory.indexing.pipeline import Phase, Pipeline;"
        "from backstory_server.cli.opening import open_history;"
        "Pipeline(open_history('.')).run(Phase.KEYWORDS); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=box.project, check=True)
    assert (box.data / "library.sqlite-wal").stat().st_size


def problems(box):
    return " ".join(box.json("status")["problems"])


def test_the_file_alone_holds_everything_once_an_editor_is_idle(box):
    chatter(box, 5, 3)
    reject_redis(box)
    with Editor(box.project) as editor:
        editor.ready()
        eventually(lambda: alone(box, SESSIONS) == 6, seconds=30)
        editor.reply(mark(editor, editor.request("backstory/decisions")[0], "confirmed"))
        eventually(lambda: alone(box, "SELECT count(*) FROM decision_marks") == 1, seconds=30)


@pytest.mark.parametrize("end", ["exit", "kill"])
def test_the_file_alone_holds_everything_after_an_editor_has_ended(box, end):
    chatter(box, 5, 3)
    with Editor(box.project) as editor:
        editor.ready()
        workers = children(editor.process.pid)
        if end == "kill":
            psutil.Process(editor.process.pid).kill()
    eventually(lambda: all(map(is_gone, workers)))
    assert alone(box, SESSIONS) == 5


def test_the_file_alone_holds_what_a_command_saved_beside_another_process(box):
    box.index()
    chatter(box, 3, 2)
    box.run("list")
    assert alone(box, SESSIONS) == 3


def test_a_log_that_a_killed_process_left_is_taken_up(box):
    about(box, "walrus")
    box.run("list")
    late = about(box, "otter")["otter"]
    save_and_die(box)
    late.file.unlink()
    assert len(box.json("list")) == 2
    assert "replaced" not in problems(box)


@pytest.mark.parametrize("backup_kind", ["copied", "backed up", "format 1"])
def test_a_backup_is_not_ruined_by_a_leftover_log(box, backup_kind):
    backup, library = box.root / "backup.sqlite", box.data / "library.sqlite"
    sessions = chatter(box, 7, 4)
    box.run("list")
    if backup_kind == "backed up":
        box.run("backup", backup)
    else:
        shutil.copyfile(FORMAT_1 if backup_kind == "format 1" else library, backup)
    box.run("forget", sessions[0].session, "--yes")
    sessions += chatter(box, 9, 4, seed=2)
    save_and_die(box)
    remove(box.home / ".claude")
    shutil.copyfile(backup, library)
    assert "salvaged" not in box.run("index", "--no-vectors", "--all").stderr
    assert len(box.json("list", "--all")) == 7
    assert "unfinished log" in problems(box)


def test_caches_do_not_pass_for_those_of_a_restored_library(box):
    about(box, *ANIMALS[:2])
    box.run("list")
    shutil.copyfile(box.data / "library.sqlite", box.root / "backup")
    later = about(box, *ANIMALS[2:])
    box.run("index")
    shutil.copytree(box.data / "indexes", box.root / "indexes")
    shutil.copyfile(box.root / "backup", box.data / "library.sqlite")
    # Saved again in another order, they get one another's keys and stamps.
    for session in later.values():
        session.file.write_bytes(session.file.read_bytes())
        session.file.rename(session.file.with_suffix(".away"))
    for session in later.values():
        session.file.with_suffix(".away").rename(session.file)
        box.run("list", "--all")
    remove(box.data / "indexes")
    shutil.copytree(box.root / "indexes", box.data / "indexes")
    assert {animal: box.search(animal)[0] for animal in later} == {a: s.session for a, s in later.items()}
    assert "replaced" not in problems(box)
    assert not list((box.data / "rescued").glob("*"))


@pytest.mark.needs_posix("Windows keeps an open file from being overwritten")
def test_a_backup_can_be_copied_over_the_library_of_a_running_editor(box):
    kept = about(box, "walrus")["walrus"]
    box.run("backup", box.root / "backup")
    lost = chatter(box, 10, 4)
    with Editor(box.project) as editor:
        assert editor.ready().search("parcel")
        eventually(lambda: len(list(box.data.glob("transcripts/*/*.md"))) == 11)
        eventually(lambda: not (box.data / "library.sqlite-wal").stat().st_size)
        for session in lost:
            session.file.unlink()
        shutil.copyfile(box.root / "backup", box.data / "library.sqlite")
        new = about(box, "otter")["otter"]
        eventually(lambda: editor.search("otter")[:1] == [new.session])
        assert {row["session"] for row in editor.request("backstory/sessions")} == {kept.session, new.session}
        shown = eventually(lambda: editor.sent("window/showMessage"), seconds=30)
        assert "10 sessions" in shown[0]["message"]
    assert "salvaged" not in box.run("index", "--no-vectors").stderr


@pytest.mark.parametrize("harm", ["emptied", "deleted"])
def test_a_lost_library_is_reported_and_its_transcripts_are_kept(box, harm):
    sessions = about(box, "walrus", "otter", "heron", "badger")
    box.run("forget", sessions["badger"].session, "--yes")
    box.run("backup", box.root / "backup")
    box.run("index")
    sessions["walrus"].file.unlink()
    library = box.data / "library.sqlite"
    library.write_bytes(b"") if harm == "emptied" else library.unlink()
    box.run("forget", sessions["otter"].session, "--yes")
    assert [row["session"] for row in box.json("list")] == [sessions["heron"].session]
    assert "It lacks all or part of 1 session." in box.run("search", "heron").stderr
    (transcript,) = box.data.glob("rescued/*/*/*.md")
    assert "The walrus has eaten." in transcript.read_text(encoding="utf-8")
    assert files_holding(box.data, "otter") == []
    box.run("import", box.root / "backup")
    assert (len(box.json("list")), problems(box).count("replaced")) == (2, 0)
    assert not transcript.exists()


def test_a_transcript_that_is_longer_than_the_restored_session_is_kept(box):
    session = about(box, "walrus")["walrus"]
    box.run("backup", box.root / "backup")
    session.user("Now feed the otter")
    box.run("show", session.session, "--path")
    session.file.unlink()
    shutil.copyfile(box.root / "backup", box.data / "library.sqlite")
    assert "otter" not in Path(box.run("show", session.session, "--path").stdout.strip()).read_text(encoding="utf-8")
    assert files_holding(box.data / "rescued", "otter")


def test_a_forgotten_session_that_a_backup_brings_back_is_named(box):
    session = about(box, "walrus")["walrus"]
    box.run("backup", box.root / "backup")
    box.run("forget", session.session, "--yes")
    shutil.copyfile(box.root / "backup", box.data / "library.sqlite")
    assert f"that you had forgotten: {session.session}" in problems(box)
    box.run("forget", session.session, "--yes")
    assert "forgotten" not in problems(box)


def test_a_backup_is_consistent_while_others_write(box):
    sessions, stop = chatter(box, 6, 3), threading.Event()

    def talk():
        while not stop.wait(0.02):
            sessions[0].user("And another parcel")

    talker = threading.Thread(target=talk)
    with Editor(box.project) as editor:
        editor.ready()
        talker.start()
        try:
            assert "Backed up 6 sessions" in box.run("backup", box.root / "safe" / "backup").stdout
        finally:
            stop.set()
            talker.join()
    assert [file.name for file in (box.root / "safe").iterdir()] == ["backup"]
    with machine(box, "new"):
        shutil.copyfile(box.root / "safe" / "backup", box.data / "library.sqlite")
        assert "6 sessions" in box.run("index", "--no-vectors", "--all").stdout
        assert not list(box.data.glob("library.damaged*"))


def test_a_backup_overwrites_nothing_that_would_be_lost(box):
    session = about(box, "walrus")["walrus"]
    backup, notes = box.root / "backup", box.root / "notes.txt"
    notes.write_text("My notes")
    assert "not a readable Backstory library" in box.run("backup", notes, status=1).stderr
    assert "own data folder" in box.run("backup", box.data / "library.sqlite", status=1).stderr
    box.run("backup", backup)
    box.run("backup", backup)
    session.file.unlink()
    (box.data / "library.sqlite").write_bytes(b"")
    assert "holds all or part of 1 session that the library lacks" in box.run("backup", backup, status=1).stderr
    assert notes.read_text() == "My notes"


def test_a_copy_is_kept_from_before_a_migration_until_something_is_forgotten(box):
    box.configure("")
    shutil.copyfile(FORMAT_1, box.data / "library.sqlite")
    first, *_ = box.json("list", "--all")
    with machine(box, "other"):
        assert "7 new sessions" in box.run("import", box.root / "data" / "library.format-1.sqlite").stdout
    box.run("forget", first["session"], "--all", "--yes")
    assert not (box.data / "library.format-1.sqlite").exists()
    assert files_holding(box.data, first["title"]) == []


@pytest.mark.parametrize("kind", ["format 1", "compacted"])
def test_any_library_is_salvaged_without_its_first_page(box, kind):
    chatter(box, 7, 2)
    box.run("backup", box.root / "backup")
    remove(box.home / ".claude")
    content = (FORMAT_1 if kind == "format 1" else box.root / "backup").read_bytes()
    (box.data / "library.sqlite").write_bytes(b"\xff" * 4096 + content[4096:])
    assert "was salvaged" in box.run("list").stderr
    assert sum(row["turns"] for row in box.json("list", "--all")) == (49 if kind == "format 1" else 42)


def test_a_backup_that_is_ahead_of_the_library_is_not_replaced(box):
    session = about(box, "walrus")["walrus"]
    box.run("backup", box.root / "older")
    session.user("Now feed the otter")
    box.run("backup", box.root / "newer")
    session.file.unlink()
    shutil.copyfile(box.root / "older", box.data / "library.sqlite")
    assert "Import it first" in box.run("backup", box.root / "newer", status=1).stderr
    box.run("import", box.root / "newer")
    box.run("backup", box.root / "newer")


def test_a_lost_session_can_be_forgotten_and_forgotten_turns_stay_away(box):
    sessions = about(box, "walrus", "otter")
    fork = box.session(day=9)
    fork.file.write_text(sessions["otter"].file.read_text().replace(sessions["otter"].session, fork.session))
    fork.user("Now count the stock")
    box.run("forget", sessions["otter"].session, "--yes")
    box.run("index")
    sessions["walrus"].file.unlink()
    (box.data / "library.sqlite").write_bytes(b"")
    assert "Forgot 1 session" in box.run("forget", sessions["walrus"].session, "--yes").stdout
    assert [row["turns"] for row in box.json("list")] == [1]
    assert files_holding(box.data, "walrus") == files_holding(box.data, "otter") == []


@pytest.mark.parametrize("harm", ["header", "last page"])
def test_a_library_is_salvaged_while_another_process_has_it_open(box, harm):
    chatter(box, 6, 3)
    box.run("index", "--no-vectors")
    remove(box.home / ".claude")
    with closing(sqlite3.connect(box.data / "library.sqlite")) as other:
        assert other.execute(SESSIONS).fetchone() == (6,)
        # From a process of its own, since closing the file would cost this one its locks.
        place = "0" if harm == "header" else "-4096, 2"
        damage = f"with open('library.sqlite', 'r+b') as file: file.seek({place}); file.write(b'x' * 100)"
        subprocess.run([sys.executable, "-c", damage], cwd=box.data, check=True)
        assert "was salvaged" in box.run("index", "--no-vectors").stderr
        assert len(box.json("list")) >= (6 if harm == "header" else 5)
    box.run("index", "--no-vectors")
    assert len(list(box.data.glob("library.damaged-*.sqlite"))) == 1
