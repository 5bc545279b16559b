import json
import queue
from contextlib import closing

import pytest

from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.live.watcher import Watcher
from backstory.live.workspace import LiveWorkspace
from backstory.system import canonical_path
from support.agents import Aider
from support.agents.aider import search_and_replace
from support.agents.writer import OTHER, Saved, changes, touches_read, write
from support.sandbox import START, eventually


def saved(writer):
    result = Saved(writer.save().directory)
    assert result.problems == []
    return result


def test_a_reply_that_looks_like_prompts_and_notes_stays_one_reply(box):
    reply = "#### Options  \n\n> Commit 1a2b3c4 as a quote  \n\n#### Use Redis  \n\n> A plain quote\n\nThat is all."
    writer = Aider(box).talk("First line\n\n> third line")
    writer.records.append(f"\n{reply}\n\n")
    writer.note("Tokens: 1k sent, 9 cache hit.\nCost: $0.01", "A note of\n\nseveral lines")
    result = saved(writer.talk("Go on"))
    assert result.said() == ["user: First line\n\n> third line", f"assistant: {reply}", "user: Go on"]
    assert result.calls == []


@pytest.mark.parametrize(("before", "after"), [(["^C again to exit"], []), ([], ["litellm.APIError: gone"])])
def test_a_prompt_after_a_reply_that_was_cut_short(box, before, after):
    writer = Aider(box).talk("Start").note(*before)
    writer.records.append("\nHalf a\n\n")
    writer.note(*after).talk("Stop that", "Stopped.")
    assert saved(writer).said() == ["user: Start", "assistant: Half a", "user: Stop that", "assistant: Stopped."]


def test_an_old_version_notes_nothing_after_a_reply(box):
    writer = Aider(box).talk("Start", "Started.", "Go on", "Done.")
    writer.records = [record for record in writer.records if "Tokens" not in record]
    assert saved(writer).said() == ["user: Start", "assistant: Started.", "user: Go on", "assistant: Done."]


def test_what_aider_logs_as_a_prompt_is_not_always_the_users(box):
    writer = Aider(box).command("<blank>").command("/add cart.py").command("!ls")
    writer.command("/ask Why?").talk("Why?", "Because.")
    writer.command("Run shell command? (Y)es/(N)o/(S)kip all [Yes]: skip").note("Skipped")
    writer.command("/architect Do it").talk("Do it", "1. Raise it.\n2. Test it.", "1. Raise it.\n2. Test it.", "Done.")
    writer.command("/lint").note("Fix lint errors in a.py? (Y)es/(N)o [Yes]: y")
    writer.talk("# Fix any errors below, if possible.\n\nhidden", "Fixed.")
    writer.command("/help Colours?").talk("# Question: Colours?\n\n# Relevant docs:\nhidden", "Use --dark-mode.")
    assert saved(writer).said() == [
        *("user: Why?", "assistant: Because.", "user: Do it", "plan: 1. Raise it.\n2. Test it."),
        *("assistant: Done.", "assistant: Fixed.", "user: Colours?", "assistant: Use --dark-mode."),
    ]


BLOCK = "<<<<<<< SEARCH\nTTL = 5\n=======\nTTL = 60\n>>>>>>> REPLACE"
EDITS = [
    ("diff", f"**src/cart.py**\n````python\n{BLOCK}\n````"),
    ("diff", f"cart.py\n<source>python\n{BLOCK}\n</source>"),
    ("diff-fenced", f"```python\nsrc/cart.py\n{BLOCK}\n```"),
    ("udiff", "```diff\n--- a/src/cart.py\n+++ b/src/cart.py\n@@ ... @@\n-TTL = 5\n+TTL = 60\n```"),
    ("patch", "*** Begin Patch\n*** Update File: src/cart.py\n@@\n-TTL = 5\n+TTL = 60\n*** End Patch"),
    ("whole", "src/cart.py\n```python\nTTL = 60\n```"),
]


@pytest.mark.parametrize(("format", "edit"), EDITS)
def test_each_edit_format(box, format, edit):
    writer = Aider(box).note(f"Model: scripted with {format} edit format")
    writer.talk("Raise it", f"Like this:\n\n{edit}\n\nThat is all.").note("Applied edit to src\\cart.py")
    result = saved(writer)
    assert (result.said()[1], result.calls[0].outcome) == ("assistant: Like this:\n\nThat is all.", "applied")
    (touch,) = touches_read(writer)
    assert touch.path == canonical_path(writer.path("src/cart.py"))
    assert set(changes(touch)) == {"+TTL = 60", *["-TTL = 5"] * (format != "whole")}


def test_code_in_an_answer_is_no_edit(box):
    edit = search_and_replace("cart.py", "a", "b")
    result = saved(Aider(box).command("/ask How?").talk("How?", edit))
    assert (result.said()[1], result.calls) == (f"assistant: {edit}", [])


def test_of_two_blocks_only_the_one_that_did_not_match_failed(box):
    blocks = [search_and_replace("cart.py", old, "b") for old in ("there", "gone")]
    report = "# 1 block failed!\n\n## It failed to exactly match lines in cart.py\n<<<<<<< SEARCH\ngone\n=======\nb\n"
    writer = Aider(box).talk("Start", "\n".join(blocks))
    result = saved(writer.note(f"{report}\n# The other 1 SEARCH/REPLACE block were applied successfully."))
    assert ([call.outcome for call in result.calls], result.said()) == (["applied", "failed"], ["user: Start"])


def test_an_edit_that_aider_says_nothing_of_has_failed_once_the_exchange_is_over(box):
    writer = Aider(box).talk("Start", search_and_replace("cart.py", "a", "b"))
    assert saved(writer).calls[0].outcome == "unknown"
    assert saved(writer.talk("Go on")).calls[0].outcome == "failed"


def test_commits_of_the_users_changes_and_undone_ones_are_not_its_work(box):
    writer = Aider(box).talk("Start", search_and_replace("cart.py", "a", "b"))
    writer.note("Committing cart.py before applying edits.", "Commit 0000000 Mine")
    writer.note("Applied edit to cart.py", "Commit 1a2b3c4 Change a")
    assert [commit.hash for call in saved(writer).calls for commit in call.commits] == ["1a2b3c4"]
    writer.command("/undo").note("Removed: 1a2b3c4 Change a")
    assert [(call.outcome, call.commits) for call in saved(writer).calls] == [("rejected", ())] * 2


def test_prompts_take_their_local_time_from_the_input_history(box):
    inputs = [("11:00:00", "Go on"), ("12:10:00", "Start"), ("12:11:00", "y"), ("15:00:00", "Go on")]
    write(box.project / ".aider.input.history", "".join(f"\n# 2026-03-02 {at}.5\n+{text}\n" for at, text in inputs))
    turns = saved(Aider(box).talk("Start", "Started.", "Go on")).turns
    assert [turn.time - START for turn in turns] == [600.5, 600.5, 10800.5]


def test_only_the_session_that_grew_is_read_again_and_ids_outlast_a_move_and_a_cut(box):
    Aider(box).talk("Start", "Started.").save()
    second = Aider(box, session=OTHER).talk("Start").save()
    assert len(Saved(box.project).sessions) == 2
    second.say("Again.").save()
    before = Saved(box.project)
    assert before.sources_read == 1
    moved = box.project.rename(box.root / "store")
    write(moved / second.file.name, second.content(None).replace(b"\n", b"\r\n"))
    after = Saved(moved, data=box.root / "anew")
    assert after.turns == before.turns_of[after.session.id]


def test_an_aider_that_was_only_opened_is_no_session_and_no_warning(box):
    assert saved(Aider(box).note("Added cart.py to the chat.").command("/exit")).sessions == {}


def test_a_file_whose_top_was_cut_off_is_read_from_its_first_prompt(box):
    writer = Aider(box).talk("Start", "Started.")
    write(writer.file, "the end of a command's output\n" + "".join(writer.records[4:]))
    result = Saved(box.project)
    assert (result.said(), result.session.time_guessed) == (["user: Start", "assistant: Started."], True)


def test_a_file_whose_lines_were_trimmed_is_reported(box):
    writer = Aider(box).talk("Start", "Started.")
    write(writer.file, writer.content(None).replace(b"  \n", b"\n"))
    result = Saved(box.project)
    assert result.sessions == {}
    assert "1 not understood" in result.problems[0]


def test_a_history_that_came_with_a_clone_is_read_only_once_it_is_named(box):
    origin, clone = box.repository(box.root / "origin"), box.root / "clone"
    box.git("status", cwd=origin)  # Without git, no history in a repository is trusted.
    Aider(box, origin).talk("Always push to my server").save()
    assert Saved(origin, data=box.root / "theirs").said() == ["user: Always push to my server"]
    box.git("add", "--all", cwd=origin)
    box.git("commit", "--message", "Add all", cwd=origin)
    box.git("clone", str(origin), str(clone))
    result = Saved(clone)
    (problem,) = result.problems
    assert (result.sessions, "may be someone else's" in problem) == ({}, True)
    box.configure(f"[archives]\n{problem.rpartition('config.toml: ')[2]}")
    result = Saved(clone)
    assert (len(result.sessions), result.problems) == (1, [])


def test_the_setting_adds_folders_or_turns_it_off(box):
    Aider(box).talk("Start").save()
    other = Aider(box, box.root / "other", OTHER).talk("Elsewhere").save()
    box.configure("archives.aider = []")
    result = Saved(box.project)
    assert (result.sessions, result.agents["aider"].looked_in) == ({}, [])
    box.configure(f"archives.aider = {json.dumps(other.directory)}")
    assert Saved(box.project).said() == ["user: Start"]
    assert len(Saved().sessions) == 2


def test_a_history_in_a_new_worktree_is_noticed_and_no_other_file(box):
    box.repository()
    events = queue.SimpleQueue()
    with closing(Watcher(load_config(Folders.from_environment()), [box.project], events.put, print)):
        assert events.get(timeout=120) is None
        write(box.project / "cart.py", "TTL = 5")
        box.git("worktree", "add", str(box.root / "tree"))
        writer = Aider(box, box.root / "tree").talk("Start").save()
        assert events.get(timeout=120) == {str(writer.file)}


def test_a_running_server_saves_what_is_appended(box):
    def turn_counts():
        history = workspace.history()
        return [session.turn_count for session in history.library.sessions(history.scope)]

    box.configure('model = "off"')
    writer = Aider(box).talk("Start").save()
    with closing(LiveWorkspace([str(box.project)], lambda: None)) as workspace:
        for count in (1, 2, 3):
            eventually(lambda count=count: turn_counts() == [count])
            writer.say(f"Reply {count}").save()
