"""What is particular to pi."""

import pytest

from backstory.domain import Choice, Outcome
from backstory.sources import readers
from backstory.sources.agents.pi import tools
from backstory.sources.toolkit import jsonl
from backstory.system import canonical_path
from support.agents import Pi
from support.agents.writer import OTHER, SESSION, Saved, changes, encoded, touches_read, write


def test_branches_are_left_and_taken_up_again(box):
    pi = Pi(box).talk("Cache the prices", "Cached.")
    crossing = pi.leaf
    first_branch = pi.talk("Use Redis", "Redis it is.", "Add a test", "Added.").save().leaf
    Saved(box.project)

    pi.leaf = crossing
    pi.entry("branch_summary", fromId=first_branch, summary="hidden words")
    pi.talk("Use SQLite", "SQLite it is.").save()
    assert Saved(box.project).said()[1:] == [
        "assistant: Cached.",
        "user: Use Redis (rewound)",
        "assistant: Redis it is. (rewound)",
        "user: Add a test (rewound)",
        "assistant: Added. (rewound)",
        "user: Use SQLite",
        "assistant: SQLite it is.",
    ]

    pi.leaf = first_branch
    saved = Saved(pi.talk("Ship it").save().directory)
    assert [turn.text for turn in saved.turns if turn.rewound] == ["Use SQLite", "SQLite it is."]
    assert (saved.turns, saved.problems) == (Saved(box.project, data=box.root / "at once").turns, [])


def test_a_new_root_leaves_all_before_it(box):
    pi = Pi(box).talk("Cache the prices", "Cached.")
    pi.leaf = None
    saved = Saved(pi.talk("Sort the aisles").save().directory)
    assert ([turn.rewound for turn in saved.turns], saved.session.title) == ([True, True, False], "Sort the aisles")


def test_a_branched_file_is_read_in_bounded_parts_too(box, monkeypatch):
    pi = Pi(box).talk("One", "Done.")
    crossing = pi.leaf
    pi.talk("Two", "Done.", "Three", "Done.").leaf = crossing
    pi.talk("Four", "Done.", "Five", "Done.").save()
    whole = Saved(box.project, data=box.root / "whole")
    monkeypatch.setattr(jsonl, "_BYTES_PER_READING", 1)
    assert Saved(box.project).turns == whole.turns


def test_an_append_costs_only_its_own_exchange(box):
    pi, reader = Pi(box).talk("One", "Done.", "Two", "Done.").save(), readers()["pi"]
    (source,) = reader.discover(reader.default_folders()[0], [])
    checkpoint = reader.read(source, None).checkpoint
    pi.talk("Three").save()
    assert [turn.text for turn in reader.read(source, checkpoint).turns] == ["Two", "Done.", "Three"]


def test_a_damaged_entry_rewinds_nothing(box):
    pi = Pi(box).talk("One", "Lost.", "Two", "Done.")
    write(pi.file, pi.content(lambda entry: b'{"type": "mess' if b"Lost" in encoded(entry) else encoded(entry)))
    assert Saved(box.project).said() == ["user: One", "user: Two", "assistant: Done."]


def test_a_prompt_is_a_text_or_blocks_and_a_block_that_lost_its_text_is_reported(box):
    pi = Pi(box)
    pi.message("user", content="One")
    pi.message("user", content=[{"type": "text", "text": "Two"}, {"type": "image", "data": "AAAA"}])
    pi.message("user", content=[{"type": "text"}])
    saved = Saved(pi.save().directory)
    assert (saved.said(), saved.agents["pi"].skipped) == (["user: One", "user: Two"], {"not understood": 1})


def test_a_fork_shows_only_its_own_turns(box):
    original = Pi(box).talk("Cache the prices", "Cached.").save()
    fork = Pi(box, session=OTHER)
    fork.header["parentSession"] = str(original.file)
    fork.records[1:], fork.leaf, fork.count = original.records[1:], original.leaf, original.count
    saved = Saved(fork.talk("And the stock?").save().directory)
    assert (saved.said(OTHER), saved.sessions[OTHER].forked_from) == (["user: And the stock?"], SESSION)


def test_citations_hold_when_pi_gives_ids_to_an_old_session(box):
    pi = Pi(box).talk("One", "Done.", "Two", "Done.")
    pi.save(lambda entry: encoded(entry if entry is pi.header else {**entry, "id": None, "parentId": None}))
    before = Saved(box.project).turns
    assert (len(before), Saved(pi.save().directory).turns) == (4, before)


def test_what_pi_and_its_extensions_add_is_not_the_users(box):
    pi = Pi(box)
    pi.user('<skill name="deploy" location="/s/SKILL.md">\nAlways use Helm.\n</skill>\n\nto staging')
    pi.user('<file name="/w/a.py">\nsecret = 1\n</file>\n<file name="/w/b.png"></file>\nCompare these')
    pi.user('Explain:\n<file name="/x">y</file>\nPlease')
    pi.entry("custom_message", customType="plan", content="Never edit files.", display=False)
    pi.message("hookMessage", content="Never edit files.")
    pi.entry("custom", customType="notes", data={"text": "Some state"})
    pi.entry("compaction", summary="All so far")
    pi.entry("session_info", name="Staging")
    saved = Saved(pi.save().directory)
    assert saved.said() == [
        "user: /skill:deploy to staging",
        "user: @/w/a.py @/w/b.png Compare these",
        'user: Explain:\n<file name="/x">y</file>\nPlease',
        "compaction: ",
    ]
    assert (saved.session.title, saved.session.titled_by_user, saved.problems) == ("Staging", True, [])


def test_the_users_own_command_is_a_call_without_its_output(box):
    pi = Pi(box).talk("Start")
    pi.message("bashExecution", command="git commit -m Fix", output="[main 1a2b3c4] Fix\nhidden", exitCode=0)
    saved = Saved(pi.save().directory)
    assert [turn.text for turn in saved.turns] == ["Start", "git commit -m Fix"]
    assert [commit.hash for commit in saved.calls[0].commits] == ["1a2b3c4"]


@pytest.mark.parametrize(
    ("text", "status", "output"),
    [
        ("Boom\n\nCommand exited with code 3", 3, "Boom"),
        ("(no output)\n\nCommand exited with code 1", 1, ""),
        ("Boom\n\n[Showing lines 5-9 of 9. Full output: /t/x]\n\nCommand exited with code 2", 2, "Boom"),
        ("Waiting\n\nCommand timed out after 5 seconds", None, "Waiting"),
        ("Command aborted", None, ""),
    ],
)
def test_a_failed_commands_output_is_its_own(text, status, output):
    result = tools.result(tools.request("bash", {"command": "make"}, "/w"), {"content": text, "isError": True})
    assert (result.outcome, result.exit_status, result.output) == (Outcome.FAILED, status, output)


def test_edits_by_a_script_count_and_those_of_a_broken_reply_do_not(box):
    pi = Pi(box).talk("Start")
    edit = {"name": "edit", "arguments": {"path": "@cart.py", "edits": [{"oldText": "a = 1", "newText": "a = 2"}]}}
    pi.message("assistant", content=[{"type": "toolCall", "id": "1", **edit}], stopReason="error")
    pi.tool("codemode", {"code": "…"}, nestedCalls={"calls": [edit | {"status": "ok"}], "complete": True})
    (touch,) = touches_read(pi.save())
    assert (touch.path, set(changes(touch))) == (canonical_path(pi.path("cart.py")), {"-a = 1", "+a = 2"})
    assert Saved(box.project).calls[-1].outcome is Outcome.APPLIED


def test_the_answers_to_a_questionnaire(box):
    pi = Pi(box).talk("Start")
    options = [{"value": "a", "label": "SQLite", "description": "One file"}, {"value": "b", "label": "Redis"}]
    questions = [{"id": "store", "prompt": "Which store?", "options": options}]
    answers = [{"id": "store", "value": "a", "label": "SQLite"}]
    for cancelled in (True, False):
        pi.tool("questionnaire", {"questions": questions}, details={"answers": answers, "cancelled": cancelled})
    turns = Saved(pi.save().directory).turns
    assert [c for turn in turns for c in turn.choices] == [Choice("Which store?", "SQLite", "One file", ("Redis",))]


def test_a_subagents_work_is_in_its_own_thread(box):
    inner = Pi(box).talk("Task: Raise it")
    inner.edit("cart.py", "TTL = 5", "TTL = 60")
    inner.say("Raised.")
    run = {"task": "Raise it", "messages": [entry["message"] for entry in inner.records if "message" in entry]}
    pi = Pi(box).talk("Start")
    pi.tool("subagent", {"task": "Raise it"}, details={"results": [run]})
    saved = Saved(pi.save().directory)
    assert saved.said() == ["user: Start", "subagent/user: Raise it", "subagent/assistant: Raised."]
    assert [(turn.text, turn.call.outcome) for turn in saved.turns if turn.call and turn.subagent] == [
        ("cart.py", "applied")
    ]
