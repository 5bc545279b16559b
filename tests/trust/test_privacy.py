import json
import stat

import numpy as np
import pytest

from backstory.config.settings import DEFAULT_MODEL
from backstory.library.erasure import forgetting
from backstory.search.index.passages import text_hash
from backstory.search.index.vector_store import VectorStore
from backstory.search.query.parsing import parse_query
from support.editor import Editor
from support.sandbox import eventually, model
from support.secrets import PRIVATE_KEY, SECRETS
from support.traces import files_holding

SECRET_TALK = "The zanzibar merger closes on Friday"


def test_no_planted_secret_is_in_any_byte_of_ours(box):
    session = box.session()
    for template, secret in SECRETS:
        text = template.format(secret)
        session.title(text)
        session.user(text)
        session.say(f"I'll use {text} instead of a literal, because it is safer.")
        session.write("settings.py", f"{text}\n")
        session.bash(f"{'x' * 130} {text}")
        session.commit("4be91c0", text)
        session.ask(text, {text: text}, text)
        session.tool("TodoWrite", {"todos": [{"content": text}]})
        session.reject("Bash", {"command": text}, text)
    session.write("keys.txt", "\n".join(PRIVATE_KEY))
    session.write(".env", "SALT=marmalade\n")
    session.bash("cat > .env.local <<EOF\nPEPPER=gooseberry\nEOF")
    session.bash("echo SPICE=cardamom >> .env")
    session.bash("echo SPICE=cardamom>>.env")
    session.bash("echo SPICE=cardamom | tee -a .dev.vars")
    session.bash("sed -i 's/SPICE=.*/SPICE=cardamom/' .env")
    with Editor(box.project) as editor:
        assert editor.ready(vectors=True).request("workspace/symbol", query="literal")
        log = editor.log()
    planted = [secret for _, secret in SECRETS] + PRIVATE_KEY[1:3] + ["marmalade", "gooseberry", "cardamom"]
    assert [secret for secret in planted if files_holding(box.data, secret[-9:]) or secret in log] == []
    assert files_holding(box.data, "literal")


@pytest.mark.needs_posix("the profile's own permissions apply")
def test_the_data_folder_is_owner_only(box):
    box.data.mkdir(exist_ok=True)
    box.data.chmod(0o755)
    box.index()
    assert stat.S_IMODE(box.data.stat().st_mode) == 0o700


def test_other_projects_leave_no_text(box):
    box.session("Count the stock")
    box.session(SECRET_TALK, directory=box.root / "work" / "client").title(SECRET_TALK)
    box.run("index")
    assert files_holding(box.data, "zanzibar") == []


def test_a_new_pattern_cleans_what_is_stored(box):
    session = box.session(
        SECRET_TALK, "I'll keep zanzibar out of the logs instead of masking it, because that is safer."
    )
    session.write("deal.py", "NAME = 'zanzibar'\n")
    session.title("About zanzibar")
    box.run("index")
    session.file.unlink()
    box.configure("redact = ['(?i)zanzibar']")
    assert "The [redacted] merger closes" in box.run("show", session.session).stdout
    box.run("index")
    assert files_holding(box.data, "zanzibar") == []
    assert box.search("merger") == [session.session]


def test_a_forgotten_session_leaves_no_trace_and_stays_away(box):
    kept = box.session("Count the stock")
    session = box.session(SECRET_TALK, "I'll use escrow instead of cash for zanzibar, because it is safer.")
    session.write("zanzibar/deal.py", "NAME = 'zanzibar'\n")
    box.run("index")
    box.run("index", "--all")
    assert "Nothing was forgotten" in box.run("forget", session.session[:8], status=1).stderr
    assert len(files_holding(box.data, "zanzibar")) >= 4
    assert SECRET_TALK in box.run("forget", session.session[:8], input="y\n").stdout
    session.user("More about zanzibar")
    box.run("index")
    assert files_holding(box.data, "zanzibar") == []
    store = VectorStore(box.index().config.folders, DEFAULT_MODEL)
    store.refresh()
    hashes = np.array([text_hash(text) for text in (SECRET_TALK, "zanzibar", "Count the stock")], np.uint64)
    assert (store.find(hashes) >= 0).tolist() == [False, False, box.has_model]
    assert box.listed() == [kept.session]


def test_a_fork_does_not_bring_forgotten_turns_back(box):
    original = box.session(SECRET_TALK, "Noted.")
    fork = box.session(day=5)
    fork.file.write_bytes(original.file.read_bytes())
    fork.user("Now count the stock")
    box.run("forget", original.session, "--yes")
    fork.file.write_bytes(b"\n" + fork.file.read_bytes())
    assert [turn.text for turn in box.turns(fork)] == ["Now count the stock"]
    box.close()
    assert files_holding(box.data, "zanzibar") == []


def test_a_project_or_all_before_a_date_can_be_forgotten(box):
    client = box.root / "work" / "client"
    box.session("Old stock", day=0)
    recent = box.session("New stock", day=30)
    box.session(SECRET_TALK, directory=client, day=31)
    box.index(everything=True)
    box.configure(f"exclude = ['{client}']")
    assert box.run("forget", "--project", client, "--yes").stdout == "Forgot 1 session.\n"
    assert box.run("forget", "--before", "2026-03-15", "--yes").stdout == "Forgot 1 session.\n"
    box.configure("")
    assert [row["session"] for row in box.json("list", "--all")] == [recent.session]
    box.run("forget", status=2)
    assert "--before someday is not a date" in box.run("forget", "--before", "someday", status=2).stderr


def test_a_scrub_that_was_cut_short_is_finished(box):
    session = box.session(SECRET_TALK)
    library = box.index().library
    forgetting.forget(library, [library.session(session.session)])
    assert files_holding(box.data, "zanzibar")
    box.run("list")
    assert files_holding(box.data, "zanzibar") == []


def test_an_editor_can_forget(box):
    kept, session = box.session("Count the stock"), box.session(SECRET_TALK)
    with Editor(box.project) as editor:
        assert editor.ready(vectors=True).request("workspace/symbol", query="merger")
        editor.request("backstory/forget", session=session.session)
        assert editor.search("merger", limit=5).count(session.session) == 0
        eventually(lambda: not files_holding(box.data, "zanzibar"))
        eventually(lambda: editor.search("stock") == [kept.session])


@pytest.mark.needs_model
def test_with_the_model_cached_nothing_uses_the_network(box, monkeypatch):
    session = box.session("Customers cannot sign in", "Their passwords are rejected.")
    model(box.models)
    attempts, spy = box.root / "attempts", box.root / "spy"
    spy.mkdir()
    (spy / "sitecustomize.py").write_text(
        "import sys\n"
        f"log = open({str(attempts)!r}, 'a', buffering=1)\n"
        "print('started', file=log)\n"
        "watched = ('socket.connect', 'socket.getaddrinfo', 'socket.sendto')\n"
        "sys.addaudithook(lambda event, details: event in watched and print(event, details, file=log))\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(spy))
    with Editor(box.project) as editor:
        assert editor.ready(vectors=True).search("login failure") == [session.session]
    for command in (["index"], ["search", "login"], ["status"]):
        box.run(*command)
    assert attempts.read_text().split("\n")[:-1] == ["started"] * 5


def test_an_export_needs_no_backstory(box):
    session = box.session(
        "Where do we keep the jobs?", "I suggest Redis.", "No, don't use Redis. It is one more server."
    )
    session.write("queue.py", "JOBS = []\n")
    box.run("export", box.root / "out")
    (record,) = (json.loads(file.read_bytes()) for file in (box.root / "out").glob("*.json"))
    (page,) = (box.root / "out").glob(f"*{session.session}.md")
    assert [turn["text"] for turn in record["turns"]][1:] == [
        "I suggest Redis.",
        "No, don't use Redis. It is one more server.",
        "queue.py",
    ]
    assert record["turns"][3]["call"]["touches"][0]["hunks"][0]["text"] == "JOBS = []"
    assert record["decisions"][0]["kind"] == "rejected"
    assert "> I suggest Redis." in page.read_text(encoding="utf-8")
    assert f"({page.name})" in (box.root / "out" / "backstory-index.md").read_text(encoding="utf-8")


def fork_of(box, original, day):
    fork = box.session(day=day)
    fork.file.write_text(original.file.read_text().replace(original.session, fork.session))
    fork.user("Now count the stock")
    return fork


def test_forgetting_names_the_sessions_that_share_turns_and_can_spare_them(box):
    original = box.session(SECRET_TALK, "Noted.")
    fork = fork_of(box, original, day=30)
    assert f"{fork.session[:8]} “Now count the stock” loses" in box.run("forget", original.session, status=1).stderr
    box.run("forget", "--before", "2026-03-20", "--yes")
    assert [turn.text for turn in box.turns(fork)] == [SECRET_TALK, "Noted.", "Now count the stock"]


def test_forgotten_turns_stay_away_when_a_pattern_changes_their_text(box):
    original = box.session(SECRET_TALK)
    box.run("forget", original.session, "--yes")
    box.configure("redact = ['Friday']")
    assert [turn.text for turn in box.turns(fork_of(box, original, day=9))] == ["Now count the stock"]


def test_a_later_turn_with_a_forgotten_id_is_saved(box):
    first, second = box.session(), box.session()
    first.record("user", uuid="u0", message={"content": "Run the tests"})
    box.run("forget", first.session, "--yes")
    second.record("user", uuid="u0", message={"content": "Run the tests"})
    assert [turn.text for turn in box.turns(second)] == ["Run the tests"]


def test_a_subfolder_is_not_taken_for_its_project(box):
    box.repository()
    session = box.session("Count the stock")
    assert "only a part of the project" in box.run("forget", "--project", "typo", "--yes", status=2).stderr
    assert box.listed() == [session.session]


def test_an_excluded_session_is_not_shown_by_its_id_either(box):
    session = box.session(SECRET_TALK)
    box.index()
    box.configure(f"exclude = ['{box.project}']")
    box.run("show", session.session, status=1)


def test_forgetting_leaves_other_projects_indexes_in_use(box):
    client = box.root / "work" / "client"
    client.mkdir()
    box.session("Count the stock")
    session, history = box.session(SECRET_TALK, directory=client), box.index()
    box.run("forget", session.session, "--yes", cwd=client)
    assert history.searcher.search(parse_query("stock"), 1)


def test_traces_that_a_reader_holds_on_to_go_once_it_has_left(box):
    session = box.session(SECRET_TALK)
    database = box.index().library.database
    with database.reading():
        database.stamp()
        assert "Another process is reading" in box.run("forget", session.session, "--yes").stderr
        assert box.json("list") == []
    box.run("list")
    assert files_holding(box.data, "zanzibar") == []


@pytest.mark.needs_model
def test_no_library_of_ours_keeps_telemetry_in_the_home_folder(box, monkeypatch):
    # ONNX Runtime sends from native code, which no audit hook sees.
    for name in ("CI", "ORT_DISABLE_TELEMETRY"):
        monkeypatch.delenv(name, raising=False)
    box.session("Customers cannot sign in")
    for command in (["index"], ["search", "login"]):
        box.run(*command)
    assert [entry.name for entry in box.home.iterdir()] == [".claude"]
