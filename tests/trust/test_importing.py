import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from backstory.library.storage.database import FORMAT
from backstory.sources import readers
from support.decisions import reject_redis
from support.editor import Editor
from support.libraries import machine, mark
from support.sandbox import eventually
from support.secrets import SECRETS
from support.traces import files_holding

FORMAT_1 = Path(__file__).parents[1] / "library" / "formats" / "1.sqlite"


def clone(box, folder, remote=None, message="Start"):
    """Commits with the same message and date are the same commit."""
    folder.mkdir(parents=True, exist_ok=True)
    box.git("init", cwd=folder)
    box.git("commit", "--allow-empty", "-m", message, cwd=folder)
    if remote:
        box.git("remote", "add", "origin", remote, cwd=folder)


def hand_over(box, way):
    """Leave the machine's history at the returned path, and take its project away."""
    target = box.root / "handed"
    if way == "library":
        box.run("index", "--no-vectors")
        shutil.copytree(box.data, target)
    else:
        box.run(way, target)
    box.project.rename(box.project.with_name("elsewhere"))
    return target


@pytest.mark.parametrize("way", ["backup", "export", "library"])
@pytest.mark.parametrize("likeness", ["remote", "first commit"])
def test_another_machines_sessions_join_the_same_repository_here(box, monkeypatch, way, likeness):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2026-01-01T12:00:00Z")
    by_remote = likeness == "remote"
    clone(box, box.project, "https://token@example.invalid/Acme/shop.git" * by_remote, "Other" * by_remote or "Start")
    with machine(box, "laptop"):
        clone(box, box.project, "git@example.invalid:acme/shop" * by_remote)
        session = box.session("Cap the retries", id="laptop-session")
        session.write("retry.py", "LONGEST_PAUSE_SECONDS = 3600\n")
        handed = hand_over(box, way)
    (box.project / "retry.py").write_text("LONGEST_PAUSE_SECONDS = 3600\n")
    done = box.run("import", handed)
    assert "Imported 1 new session." in done.stdout
    assert "is the same repository as" in done.stdout
    assert box.search("retries") == [session.session]
    assert [row["session"] for row in box.json("why", "retry.py:1")] == [session.session]
    assert "1 here already" in box.run("import", handed).stdout
    assert files_holding(box.data, "token@") == []


def test_a_repository_that_is_cloned_later_finds_its_sessions(box):
    with machine(box, "laptop"):
        clone(box, box.project, "ssh://git@example.invalid:2222/acme/shop.git")
        session = box.session("Cap the retries")
        handed = hand_over(box, "backup")
    assert "No project here matches" in box.run("import", handed).stderr
    clone(box, box.root / "later", "https://example.invalid/acme/shop", "Other")
    assert [row["session"] for row in box.json("list", cwd=box.root / "later")] == [session.session]


def test_the_printed_alias_brings_an_unmatched_project_home(box):
    with machine(box, "laptop"):
        session = box.session("Cap the retries")
        handed = hand_over(box, "backup")
    advice = box.run("import", handed).stderr
    assert box.listed() == []
    box.configure(f"[aliases]\n{advice.rpartition('config.toml: ')[2]}")
    assert box.listed() == [session.session]


def test_a_project_that_is_excluded_here_is_not_imported(box):
    client = box.root / "work" / "client-x"
    clone(box, client, "https://example.invalid/client/app", "Other")
    box.configure(f"exclude = ['{client.parent}/client-*']")
    with machine(box, "laptop"):
        clone(box, box.project, "https://example.invalid/client/app")
        box.session("The zanzibar merger")
        handed = hand_over(box, "backup")
    assert "1 left out as excluded" in box.run("import", handed).stdout
    assert files_holding(box.data, "zanzibar") == []


def test_one_session_can_be_handed_to_a_teammate_whose_citations_then_resolve(box):
    with machine(box, "teammate"):
        session, private = reject_redis(box), box.session("The zanzibar merger")
        forgotten = box.session("Count the stock", id="also-held-here")
        box.run("forget", forgotten.session, "--yes")
        (row,) = box.json("decisions")
        box.run("export", box.root / "handed", session.session[:8])
    assert files_holding(box.root / "handed", "zanzibar") == files_holding(box.root / "handed", private.session) == []
    box.session("Count the stock", id="also-held-here")
    note = f"[why](backstory:{row['session']}#{row['turn']}/{row['quoteHash']})"
    with Editor(box.project) as editor:
        document = editor.ready().open("notes.md", note, "markdown")
        assert "not in your Backstory library" in editor.hover(document, 0, 10)
        box.run("import", next((box.root / "handed").glob("*.json")))
        assert "don't use Redis" in editor.hover(document, 0, 10)
    assert box.listed() == ["also-held-here"]


def test_a_running_editor_finds_what_was_imported(box):
    box.session("Count the stock")
    with machine(box, "laptop"):
        session = box.session("Feed the walrus", directory=box.root / "work" / "shop")
        box.run("backup", box.root / "backup", "--all")
    with Editor(box.project) as editor:
        editor.ready()
        box.run("import", box.root / "backup", cwd=box.root / "laptop")
        eventually(lambda: editor.search("walrus")[:1] == [session.session])


@pytest.mark.parametrize("way", ["backup", "export"])
def test_marks_and_forgettings_travel(box, way):
    session, secret = reject_redis(box), box.session("The zanzibar merger")
    box.run("backup", box.root / "first")
    with machine(box, "laptop"):
        box.configure(f"[aliases]\n'{box.root / 'work' / 'shop'}' = '{box.project}'")
        box.run("import", box.root / "first")
        with Editor(box.project) as editor:
            editor.reply(mark(editor, editor.ready().request("backstory/decisions")[0], "dismissed"))
        box.run("forget", secret.session, "--yes")
        box.run(way, box.root / "second")
    assert box.json("decisions")
    assert "loses what was forgotten there" in box.run("import", box.root / "second").stderr
    assert "1 left out as forgotten here" in box.run("import", box.root / "first").stdout
    assert (box.json("decisions"), box.listed()) == ([], [session.session])
    assert files_holding(box.data, "zanzibar") == []


def test_what_comes_in_is_redacted_and_made_printable(box):
    box.session("The zanzibar merger").write("deal.py", "NAME = 'zanzibar'\n")
    box.run("export", box.root / "out")
    (file,) = (box.root / "out").glob("*.json")
    record = json.loads(file.read_bytes())
    record["turns"][0] |= {"text": f"zanzibar \x1b[2J{SECRETS[0][1]}", "id": "a --> <b>"}
    file.write_text(json.dumps(record | {"session": "../x y"}))
    with machine(box, "laptop"):
        box.configure("redact = ['zanzibar']")
        box.run("import", box.root / "out")
        shown = box.run("show", ".._x_y", "--all").stdout
        assert "> [redacted] [redacted]\n" in shown
        assert "<b>" not in shown
        assert files_holding(box.data, "zanzibar") == files_holding(box.data, SECRETS[0][1]) == []


def test_an_export_of_the_first_release_is_imported(box):
    shutil.copytree(FORMAT_1.with_name("export-1"), box.root / "out")
    box.configure(f"[aliases]\n'/srv/sample/courier' = '{box.project}'")
    assert "Imported 1 new session." in box.run("import", box.root / "out").stdout
    assert [row["mark"] for row in box.json("decisions") if "don't use Redis" in row["quote"]] == ["confirmed"]
    assert "6 new sessions, 1 extended" in box.run("import", FORMAT_1).stdout


def test_imported_and_lost_turns_outlive_a_new_reader(box, monkeypatch):
    session = box.session("First", "Second")
    short = session.file.read_bytes()
    session.user("Lost by the source")
    box.index()
    with machine(box, "laptop"):
        there = box.session("First", "Second", "Lost by the source", "Only on the laptop", id=session.session, day=1)
        box.run("backup", box.root / "backup")
    assert there.session == session.session
    session.file.write_bytes(short)
    box.index()
    box.run("import", box.root / "backup")
    reader = readers()["claude-code"]
    monkeypatch.setitem(readers(), "claude-code", replace(reader, version=reader.version + 1))
    assert [turn.text for turn in box.turns(session)] == ["First", "Second", "Lost by the source", "Only on the laptop"]


def test_what_cannot_be_imported_is_named_and_the_rest_is_taken(box):
    for text in ("Count the stock", "Feed the walrus", "Ship the parcel"):
        box.session(text)
    box.run("export", box.root / "out")
    box.run("backup", box.root / "newer")
    with closing(sqlite3.connect(box.root / "newer")) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT + 1}")
    cut, future, _ = sorted((box.root / "out").glob("*.json"))
    cut.write_bytes(cut.read_bytes()[:200])
    future.write_text(json.dumps(json.loads(future.read_bytes()) | {"format": 2}))
    with machine(box, "laptop"):
        done = box.run("import", box.root / "out", status=1)
        assert "Imported 1 new session." in done.stdout
        assert f"{cut} is not part of an export, or is damaged" in done.stderr
        assert f"{future} was exported by a newer Backstory" in done.stderr
        assert f"{box.root / 'newer'} was written by a newer" in box.run("import", box.root / "newer", status=1).stderr
        assert "neither" in box.run("import", box.project, status=1).stderr
        assert "neither" in box.run("import", box.root / "out" / "backstory-index.md", status=1).stderr


def test_a_library_that_knows_its_repository_is_sound(box):
    clone(box, box.project, "https://example.invalid/acme/shop")
    box.session("Count the stock")
    for _ in range(2):
        assert "damaged" not in box.run("index", "--no-vectors").stderr


def test_a_remote_says_more_than_a_first_commit_from_a_template(box, monkeypatch):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2026-01-01T12:00:00Z")
    other = box.root / "work" / "other"
    clone(box, box.project, "https://example.invalid/acme/shop")
    clone(box, other, "https://example.invalid/acme/other")
    box.run("index", "--no-vectors", cwd=other)
    with machine(box, "laptop"):
        clone(box, box.project, "https://example.invalid/acme/other")
        session = box.session("Cap the retries")
        handed = hand_over(box, "backup")
    box.run("import", handed)
    assert (box.listed(), box.listed(other)) == ([], [session.session])


def test_a_teammates_forgettings_can_be_left_out(box):
    session = box.session("Count the stock")
    box.run("export", box.root / "mine")
    with machine(box, "teammate"):
        box.run("import", box.root / "mine")
        box.run("forget", session.session, "--yes")
        box.run("export", box.root / "theirs")
    box.run("import", box.root / "theirs", "--no-forget")
    assert box.listed() == [session.session]


def test_a_backup_undoes_a_pattern_in_titles_and_branches_too(box):
    session = box.session("The Zanzibar merger", branch="Zanzibar-x")
    session.title("Zanzibar launch")
    before = box.run("show", session.session).stdout
    box.run("backup", box.root / "backup")
    session.file.unlink()
    box.configure("redact = ['Zanzibar']")
    box.run("index", "--no-vectors")
    box.configure("")
    box.run("import", box.root / "backup")
    assert box.run("show", session.session).stdout == before


def test_an_export_hands_over_no_more_than_it_says(box):
    kept, _, secret = (box.session(text) for text in ("Count the stock", "Ship the parcel", "The zanzibar merger"))
    box.run("export", box.root / "out")
    box.run("forget", secret.session, "--yes")
    box.run("export", box.root / "out")
    assert files_holding(box.root / "out", "zanzibar") == []
    assert "holds 1 other exported session" in box.run("export", box.root / "out", kept.session, status=1).stderr
