import subprocess
import sys
import zipfile
from pathlib import Path

from filelock import FileLock

from backstory import __version__
from support.sandbox import COMMAND

REPOSITORY = Path(__file__).parents[2]


def test_the_commands_catch_up_by_themselves(box):
    session = box.session("Why is the \x1b[31mcart\x1b[0m total off?", "It rounds twice.", id="abc123")
    assert box.run("search", "cart", "total", "--first").stdout == "abc123\n"
    assert "Why is the cart total off?" in box.run("list").stdout
    session.say("Rounding once now.")
    assert "> Rounding once now." in box.run("show", "ab").stdout
    assert box.json("status")["sessions"] == 1


def test_another_workspace_can_be_named(box):
    other = box.root / "work" / "blog"
    other.mkdir()
    here, there = box.session("Count the stock").session, box.session("Stock photos", directory=other).session
    assert [row["session"] for row in box.json("list", "--workspace", other)] == [there]
    assert [row["session"] for row in box.json("--workspace", other, "search", "stock")] == [there]
    assert [row["session"] for row in box.json("list", "--all")] == [there, here]
    assert [row["session"] for row in box.json("list")] == [here]


def test_exit_statuses(box):
    box.session("Count the stock", id="abc1")
    box.session("Count the parcels", id="abc2")
    assert box.run("--version").stdout == f"backstory {__version__}\n"
    assert box.json("search", "zebra", "--no-vectors") == []
    assert "Nothing in this history" in box.run("search", "zebra").stderr
    assert "could be any of: abc2, abc1" in box.run("show", "abc", status=1).stderr
    assert "starts with 'x'" in box.run("show", "x", status=1).stderr
    assert "since:never is not a date" in box.run("search", "since:never", status=2).stderr
    box.run("search", "stock", "--jsno", status=2)
    box.run("list", "--workspace", "missing", status=2)
    assert [row["session"] for row in box.json("search", "count", "-stock")] == ["abc2"]


def test_explain_shows_the_reading_and_the_signals(box):
    box.session("Recalculate the discount")
    output = box.run("search", "recalcualte discount", "--explain").stdout
    assert "“recalcualte” was read as “recalculate”" in output
    assert "passage keywords" in output


def test_reading_goes_on_while_another_process_indexes_but_index_waits(box):
    box.session("Count the stock")
    scope = box.index().scope.name
    box.session("Count the parcels")
    with FileLock(box.data / "locks" / f"{scope}.keywords"):
        listing = box.run("list")
        assert "Another Backstory process is indexing" in listing.stderr
        assert len(listing.stdout.splitlines()) == 1
        command = [*COMMAND, "index", "--no-vectors"]
        waiting = subprocess.Popen(command, cwd=box.project, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert waiting.stderr.readline().startswith("Waiting for another")
    assert waiting.communicate()[0] == "2 sessions, searchable by keyword.\n"


def test_a_command_imports_only_what_it_needs(box):
    box.session("Count the stock")
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "search", "stock", "--no-vectors"]
    imported = subprocess.run(command, cwd=box.project, capture_output=True, text=True, check=True).stderr
    assert " numpy" in imported
    assert not any(f" {name}\n" in imported for name in ("pygls", "fastembed", "onnxruntime", "rich", "mcp"))


def test_the_demo_runs_from_a_wheel_and_leaves_the_users_data_alone(box, monkeypatch):
    box.session("My own private session")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", box.root / "dist"]
    subprocess.run(build, cwd=REPOSITORY, check=True, capture_output=True)
    site = box.root / "site"
    zipfile.ZipFile(next((box.root / "dist").glob("*.whl"))).extractall(site)
    monkeypatch.setenv("PYTHONPATH", str(site))
    output = box.run("demo", "--keep", box.root / "sample").stdout
    assert all(step in output for step in ("Indexed 8 sessions", "1. Search", "2. Hover", "3. Insert", "(backstory:"))
    assert (box.root / "sample" / "courier" / "NOTES.md").is_file()
    assert box.stored() == []
    assert "is not empty" in box.run("demo", "--keep", box.root / "sample", status=2).stderr
