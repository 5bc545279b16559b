"""Lines that no recorded edit wrote, lines that were only moved, and the hashes on cards."""

import os
import shutil

from support.commits import REFUND, RETRY
from support.credits import by_hand, stories
from support.editor import Editor
from support.sandbox import START, eventually

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def generated(box, commit):
    by_hand(box, "client.py", "OLDER_THAN_ANY_SESSION = True\n")
    commit(f"Begin the client with {TOKEN}", START)
    session = box.session("The client lacks the refund call", id="a")
    session.write("schema.txt", "refund: takes an order, and returns a receipt\n")
    session.bash("make client")
    by_hand(box, "client.py", "OLDER_THAN_ANY_SESSION = True\n" + REFUND)
    return commit("Add refunds\n\nGenerated from the [schema](http://example.invalid).", session)


def test_a_generated_line_leads_to_its_commit_and_on_to_the_session(box, commit):
    hash = generated(box, commit)
    (row,) = box.json("why", "client.py:3")
    assert (row["session"], row["inferred"], row["commit"], row["commitSubject"]) == (
        "a",
        True,
        hash[:7],
        "Add refunds",
    )
    printed = box.run("why", "client.py:1-99").stdout
    assert "inferred from the commit" in printed
    assert "Asked: The client lacks the refund call" in printed
    assert "Begin the client" in printed
    assert TOKEN not in printed
    assert box.json("why", "client.py:1") == box.json("why", "client.py", "--lines") == []
    (span,) = box.json("why", "client.py", "--lines", "--inferred")
    assert (span["startLine"], span["endLine"], span["inferred"]) == (1, 4, True)


def test_the_hover_follows_the_buffer_and_lines_infer_only_when_asked(box, commit):
    hash = generated(box, commit)
    with Editor(box.project).ready() as editor:
        document = editor.open("client.py", "# typed just now\nNEW = 1\n" + REFUND)
        card = eventually(lambda: editor.hover(document, 3, 8))
        assert card.startswith(f"`{hash[:7]}` **Add refunds**")
        assert "*Inferred from the commit:* [The client lacks the refund call (schema.txt)]" in card
        assert r"\[schema\]" in card
        assert not editor.hover(document, 1, 2)
        assert editor.request("backstory/lines", textDocument=document) == []
        assert editor.request("backstory/lines", textDocument=document, inferred=True)[0]["startLine"] == 2
        editor.request("backstory/forget", session="a")
        assert "lacks" not in (editor.hover(document, 3, 8) or "")
        editor.notify("workspace/didChangeConfiguration", settings={"backstory": {"commitHover": False}})
        eventually(lambda: not editor.hover(document, 3, 8))


def test_a_hover_does_not_wait_for_git(box, commit, monkeypatch):
    generated(box, commit)
    box.index()
    gate = box.root / "gate"
    by_hand(box, "../../bin/git", f'#!/bin/sh\ncase "$*" in *blame*) until [ -e {gate} ]; do sleep 0.1; done;; esac\n')
    slow = box.root / "bin" / "git"
    slow.write_text(f'{slow.read_text()}exec {shutil.which("git")} "$@"\n')
    slow.chmod(0o755)
    monkeypatch.setenv("PATH", str(slow.parent), prepend=os.pathsep)
    with Editor(box.project).ready() as editor:
        document = editor.open("client.py")
        assert not editor.hover(document, 3, 8)
        gate.touch()
        eventually(lambda: editor.hover(document, 3, 8))


def test_a_card_shows_the_hash_that_the_repository_has_now(box, commit):
    session = box.session("Back off between retries", id="a")
    session.write("retry.py", RETRY)
    session.commit("abc1234", "Back off")
    assert box.json("why", "retry.py:2")[0]["commit"] is None
    first = commit("Back off", session)
    with Editor(box.project).ready() as editor:
        document = editor.open("retry.py")
        eventually(lambda: first[:7] in editor.hover(document, 1, 8))
        amended = commit("Back off, with jitter", session, "--amend")
        assert first[:7] not in editor.hover(document, 1, 8)
        eventually(lambda: amended[:7] in editor.hover(document, 1, 8))
    assert box.json("why", "retry.py:2")[0]["commit"] == amended[:7]


def test_a_range_gives_each_of_its_sessions_once(box):
    box.session("Back off", id="a").write("pay.py", RETRY + REFUND)
    box.session("Wait less", id="b").edit("pay.py", "2**attempt", "1.5**attempt")
    for typed in ("pay.py:1-8", "pay.py:8-1", "pay.py#L1-L8", "pay.py:1,80"):
        assert [row["session"] for row in box.json("why", typed)] == ["a", "b"]
    assert [row["session"] for row in box.json("why", "pay.py:5-8")] == ["a"]


def test_moved_code_leads_on_to_the_session_that_wrote_it(box):
    box.session("Customers wait too long for refunds", id="writer").write("pay.py", RETRY + REFUND)
    mover = box.session("Split the file up", id="mover")
    mover.write("refunds.py", REFUND + "SPLIT_OFF_FROM_THE_PAYMENTS = True\n")
    mover.edit("pay.py", REFUND, "")
    (row,) = box.json("why", "refunds.py:2")
    moved = row["movedFrom"]
    assert (row["session"], moved["session"], moved["path"]) == ("mover", "writer", "pay.py")
    assert moved["request"] == "Customers wait too long for refunds"
    assert stories(box, "refunds.py", "SPLIT_OFF")[0].moved_from is None


def test_so_it_does_from_a_file_that_is_gone_but_not_for_a_copy(box):
    box.session("Refund orders", id="writer").write("pay.py", REFUND)
    mover = box.session("Reorganise", id="mover")
    mover.read("pay.py")
    mover.write("refunds.py", REFUND)
    assert stories(box, "refunds.py", "journal")[0].moved_from is None
    (box.project / "pay.py").unlink()
    assert stories(box, "refunds.py", "journal")[0].moved_from.author.session.id == "writer"


def test_a_line_that_git_knows_to_be_older_than_its_edit_says_so(box, commit):
    by_hand(box, "pay.py", RETRY + REFUND)
    first = commit("Refund orders, as the law demands", START)
    mover = box.session("Split the file up", id="mover")
    mover.write("refunds.py", REFUND)
    by_hand(box, "pay.py", RETRY)
    commit("Split", mover)
    printed = box.run("why", "refunds.py:2").stdout
    assert f"{first[:7]}   Refund orders, as the law demands" in printed
    assert "had the line before that edit" in printed
