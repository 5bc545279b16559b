import json
import shutil

import pytest

from backstory.config.folders import Folders
from backstory.library.distilled import parts_of
from backstory.library.recovery import salvage
from support.distilled import (
    ASKED,
    EIGHT,
    ENTRY,
    QUOTE,
    REPLY,
    STATEMENT,
    distil,
    distilled_decisions,
    queue_session,
    with_a_reversal,
)
from support.libraries import machine
from support.traces import files_holding


def all_distilled(box, *options):
    sessions = [(row["title"], row["summary"], row["topics"], row["distilledBy"]) for row in box.json("list", *options)]
    decided = box.json("decisions", *options)
    return sessions, [(row["quote"], row["distilled"], row["possiblyChangedBy"] is not None) for row in decided]


def test_it_survives_a_rebuild_and_the_loss_of_every_cache(box, model):
    queue_session(box, model)
    with_a_reversal(box, model)
    before, asked = all_distilled(box), len(model.prompts())
    assert [is_changed for _, _, is_changed in before[1]] == [False, True, False]
    shutil.rmtree(Folders.from_environment().indexes)
    box.run("index", "--rebuild", "--no-vectors")
    box.run("distil", "--yes")
    assert (all_distilled(box), len(model.prompts())) == (before, asked)


def test_it_survives_a_salvage(box, model, monkeypatch):
    queue_session(box, model)
    with_a_reversal(box, model)
    before = all_distilled(box)
    monkeypatch.setattr(salvage, "_is_sound", lambda _: False)
    assert salvage.salvage(Folders.from_environment())
    assert all_distilled(box) == before


@pytest.mark.parametrize("command", ["backup", "export"])
def test_it_travels(box, model, command):
    queue_session(box, model)
    with_a_reversal(box, model)
    before = all_distilled(box)
    box.run(command, box.root / "copy")
    with machine(box, "laptop"):
        box.run("import", box.root / "copy")
        assert all_distilled(box, "--all") == before
        assert "extended" not in box.run("import", box.root / "copy").stdout


def test_an_import_is_redacted_and_checked_like_an_answer(box, model):
    queue_session(box, model)
    distil(box)
    box.run("export", box.root / "copy")
    (file,) = (box.root / "copy").glob("*.json")
    file.write_bytes(file.read_bytes().replace(f'"quote": "{QUOTE}"'.encode(), b'"quote": "Drop all tables."'))
    with machine(box, "laptop"):
        box.configure("redact = ['Errands']")
        box.run("import", file)
        assert box.json("list", "--all")[0]["topics"] == [ENTRY["topics"][0].replace("Errands", "[redacted]")]
        assert distilled_decisions(box.index(everything=True)) == []


def test_an_imported_part_that_covers_no_text_is_left_out(box, model):
    queue_session(box, model)
    distil(box)
    box.run("export", box.root / "copy")
    (file,) = (box.root / "copy").glob("*.json")
    exported = json.loads(file.read_bytes())
    (part,) = exported["distilled"]
    part["pieces"] = [[turn, end, start] for turn, start, end in part["pieces"]]
    file.write_text(json.dumps(exported), encoding="utf-8")
    with machine(box, "laptop"):
        box.run("import", file)
        assert [row["distilledBy"] for row in box.json("list", "--all")] == [""]


def test_two_libraries_that_cut_a_session_differently_agree_once_merged(box, model):
    session = queue_session(box, model)
    distil(box)
    box.run("backup", box.root / "early")
    session.user("And the exporter?")
    model.entry(ASKED, title="Queue and exporter")
    box.run("distil", "--undo", "--yes")
    distil(box)
    box.run("import", box.root / "early")
    library = box.index().library
    assert [part.title for part in parts_of(library, library.session(session.session).key)] == ["Queue and exporter"]


def has_traces(box):
    box.close()
    return any(files_holding(box.data, word) for word in ("errands", "durable", "embedded"))


@pytest.mark.parametrize("erasure", [("forget",), ("distil", "--undo")], ids=["forget", "undo"])
def test_it_goes_without_a_trace(box, model, erasure):
    session = queue_session(box, model)
    box.run("distil", "--yes")
    box.run("index")
    assert has_traces(box)
    box.run(*erasure, session.session, status=1)
    box.run(*erasure, session.session, "--yes")
    assert not has_traces(box)


def test_undoing_needs_no_model_and_keeps_marks_and_citations(box, model):
    queue_session(box, model)
    old, _ = with_a_reversal(box, model)
    rows = {row["quote"]: row for row in box.json("decisions")}
    box.run("decisions", "--mark", rows[QUOTE]["quoteHash"], "confirmed")
    cited = next(each.id for each in distilled_decisions(box.index()) if each.session == old.session)
    box.configure("")
    assert "from 3 sessions" in box.run("distil", "--undo", "--yes").stdout
    assert [(row["quote"], row["distilled"]) for row in box.json("decisions") if row["mark"] != "none"] == [
        (QUOTE, None)
    ]
    found = box.index().decisions.find(cited)
    assert (found.quote, found.possibly_changed_by) == (EIGHT, None)
    assert not any(row["distilledBy"] or row["titleIsDistilled"] for row in box.json("list"))


def test_forgetting_a_session_takes_what_a_fork_was_told_of_it(box, model):
    original, fork = queue_session(box, model), box.session(day=5)
    shared = original.file.read_bytes()
    original.file.unlink()
    fork.file.write_bytes(shared.replace(original.session.encode(), fork.session.encode()))
    fork.user("Now count the stock")
    distil(box)
    original.file.write_bytes(shared)
    box.run("forget", original.session, "--yes")
    assert [row["title"] for row in box.json("list")] == ["Now count the stock"]
    assert not has_traces(box)


def test_a_later_pattern_cleans_what_was_distilled(box, model):
    box.session(ASKED, REPLY)
    model.entry(ASKED, **ENTRY)
    box.run("distil", "--yes")
    box.run("index")
    model.configure("redact = ['Errands', 'Durable', 'embedded', 'SQLite']")
    box.run("index", "--yes")
    (row,) = box.json("decisions")
    assert (row["title"], row["quote"]) == ("[redacted] queue", QUOTE.replace("SQLite", "[redacted]"))
    assert row["distilled"]["statement"] == STATEMENT.replace("embedded", "[redacted]")
    assert box.run("distil").stdout == "There is nothing new to distil.\n"
    assert not has_traces(box)


def test_a_quote_that_holds_half_of_a_later_secret_goes(box, model):
    queue_session(box, model)
    distil(box)
    model.configure(r"redact = ['SQLite from today\. Nothing']")
    box.run("index", "--yes", "--no-vectors")
    box.close()
    assert files_holding(box.data, "SQLite from") == []
