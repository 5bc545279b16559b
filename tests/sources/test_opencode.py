"""What is particular to OpenCode."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from backstory.domain import Choice, Outcome
from backstory.handoff.resume import CannotResumeError, resumption
from backstory.sources.agents.opencode import tools
from backstory.sources.toolkit import databases
from support.agents import OpenCode, OpenCode2, OpenCodeJson
from support.agents.writer import OTHER, SESSION, Saved, changes, patch, touches_read, write

every_store = pytest.mark.parametrize("store", [OpenCode, OpenCode2, OpenCodeJson])


def execute(file, *statements):
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as database, database:
        for statement in statements:
            database.execute(statement)


def test_only_the_tables_of_sessions_are_read(box, monkeypatch):
    OpenCode(box).talk("Old").save()
    OpenCode2(box, session=OTHER).talk("New").save()
    tables, read_only = set(), databases.read_only

    def note(action, table, *_):
        tables.update([table] * (action == sqlite3.SQLITE_READ))
        return sqlite3.SQLITE_OK

    @contextmanager
    def watched(path):
        with read_only(path) as connection:
            connection.set_authorizer(note)
            yield connection

    monkeypatch.setattr(databases, "read_only", watched)
    assert len(Saved(box.project).sessions) == 2
    own = {table for table in tables if not table.startswith(("sqlite_", "pragma_"))}
    assert own == {"session", "message", "part", "session_v2", "session_message"}


@every_store
def test_undo_redo_and_the_prompt_that_deletes_what_was_undone(box, store):
    session = store(box).talk("Cache the prices", "Cached.")
    kept = len(session.records)
    undone = {"messageID": session.user("Use Redis")}
    session.say("Redis it is.")
    for revert, rewound in [(undone, ["Use Redis", "Redis it is."]), (None, [])]:
        session.revert = revert
        assert [turn.text for turn in Saved(session.save().directory).turns if turn.rewound] == rewound
    del session.records[kept:]
    assert Saved(session.talk("Use SQLite").save().directory).said()[2:] == [
        "user: Use Redis (rewound)",
        "assistant: Redis it is. (rewound)",
        "user: Use SQLite",
    ]


@every_store
def test_subagents_at_any_depth_belong_to_the_users_session(box, store):
    parent = store(box).talk("Find the callers")
    parent.title = "Callers"
    parent.save()
    for id, parent_id in [(OTHER, SESSION), ("ses_0003", OTHER)]:
        child = store(box, session=id).talk(f"Task {id[-1]}")
        child.parent, child.title = parent_id, "Search (@general subagent)"
        child.save()
    saved = Saved(box.project)
    assert sorted(saved.said()) == ["subagent/user: Task 2", "subagent/user: Task 3", "user: Find the callers"]
    assert saved.session.title == "Callers"


@every_store
def test_a_subagent_without_its_parent_is_an_automated_session(box, store):
    orphan = store(box).talk("Find the callers")
    orphan.parent = OTHER
    session = Saved(orphan.save().directory).session
    assert (session.id, session.title, session.automated) == (SESSION, "Find the callers", True)


@every_store
def test_a_fork_shows_only_its_own_turns(box, store):
    store(box).talk("Cache the prices", "Cached.").save()
    store(box, session=OTHER).talk("Cache the prices", "Cached.", "And the stock?").save()
    assert Saved(box.project).said(OTHER) == ["user: And the stock?"]


def test_a_session_moves_through_the_stores_and_keeps_its_turns(box):
    earlier = []
    for number, store in enumerate([OpenCodeJson, OpenCode, OpenCode2], 1):
        session = store(box)
        for _ in range(number):
            session.talk("Go on", "Done.").edit("cart.py", "a", "b")
        turns = Saved(session.save().directory).turns
        assert (len(turns), turns[: len(earlier)]) == (3 * number, earlier)
        earlier = turns


def test_what_version_1_wrote_in_both_forms_is_read_once(box):
    OpenCode(box).talk("One", "Done.").save()
    newer = OpenCode2(box).talk("One", "Done.", "Two", "Also done.").save()
    execute(newer.file, "DROP TABLE session_v2")
    assert [turn.text for turn in Saved(box.project).turns] == ["One", "Done.", "Two", "Also done."]


def test_a_row_that_changes_in_place_is_read_again_and_no_other_session_is(box):
    OpenCode(box, session=OTHER).talk("Elsewhere").save()
    session = OpenCode(box).talk("Start")
    call = {"type": "tool", "tool": "bash", "state": {"status": "pending", "input": {}}}
    reply = {"type": "text", "text": "I will"}
    session.message("assistant", call, reply, time={"created": session.milliseconds + 1})
    assert [turn.text for turn in Saved(session.save().directory).turns_of[SESSION]] == ["Start"]

    call["state"] = {"status": "completed", "input": {"command": "make"}, "metadata": {"exit": 0}}
    reply |= {"text": "I will wait.", "time": {"end": session.milliseconds}}
    session.count += 1
    saved = Saved(session.save().directory)
    assert ([turn.text for turn in saved.turns_of[SESSION]], saved.sources_read) == (
        ["Start", "make", "I will wait."],
        1,
    )


def test_what_opencode_adds_is_not_the_users(box):
    session = OpenCode(box).talk("Describe the picture")
    session.message("user", {"type": "compaction", "auto": True, "overflow": True})
    session.message("assistant", {"type": "text", "text": "hidden"}, summary=True, error={"name": "APIError"})
    session.message("assistant", {"type": "text", "text": "hidden"}, summary=True)
    session.talk("Describe the picture")
    session.message("user", {"type": "text", "text": "A plugin's notice", "ignored": True}, {"type": "file"})
    session.message("user", {"type": "subtask", "command": "review", "prompt": "hidden"}, summary={"diffs": []})
    remark = {"opencodeComment": {"path": "cart.py", "comment": "Too short"}}
    session.message("user", {"type": "text", "text": "hidden", "synthetic": True, "metadata": remark})
    saved = Saved(session.save().directory)
    assert saved.said() == ["user: Describe the picture", "compaction: ", "user: /review", "user: cart.py: Too short"]
    assert saved.problems == []


def test_a_plan_is_shown_as_it_stood_whenever_it_was_handed_over(box):
    session, file = OpenCode(box).talk("Plan it"), ".opencode/plans/1-calm-fox.md"
    session.tool("write", {"filePath": file, "content": "# Plan\n\nUse Redis.\n"})
    session.edit(file, "Redis", "a queue")
    session.edit(file, "Plan", "Nothing", "failed")
    session.tool("plan_exit", {}, error="The user dismissed this question")
    session.tool("apply_patch", {"patchText": patch(file, "Use a queue.", "Use SQLite.")})
    session.talk("Go on", "Revised.", "Thanks", "Welcome.")
    plans = [line for line in Saved(session.save().directory).said() if line.startswith("plan")]
    assert plans == ["plan: # Plan\n\nUse a queue.", "plan: # Plan\n\nUse SQLite."]


@pytest.mark.parametrize(
    ("error", "outcome", "reason"),
    [
        (f"{OpenCode.refusal[:-1]} with the following feedback: Keep it", Outcome.REJECTED, "Keep it"),
        (f"Error: {OpenCode.refusal}", Outcome.REJECTED, ""),
        ("The user has specified a rule which prevents this", Outcome.FAILED, ""),
        ({"type": "permission.rejected", "message": "Keep it"}, Outcome.REJECTED, "Keep it"),
        ({"type": "permission.rejected", "message": "Permission denied: shell"}, Outcome.FAILED, ""),
    ],
)
def test_a_refusal_is_told_from_a_rule(error, outcome, reason):
    result = tools.result(tools.request("bash", {"command": "rm x"}, "/w"), {"status": "error", "error": error})
    assert (result.outcome, result.reason) == (outcome, reason)


@every_store
def test_tools(box, store):
    session = store(box).talk("Start")
    session.shell("make", "Boom", 2)
    session.tool("invalid", {"tool": "edit"})
    session.tool("todowrite", {"todos": [{"content": "Test it", "status": "pending"}]})
    session.tool("apply_patch", {"patchText": patch("cart.py", "a = 1", "a = 2")})
    questions = [{"question": "Which?", "options": [{"label": "A"}, {"label": "B"}]}, {"question": "Why?"}]
    session.tool("question", {"questions": questions}, answers=[["B"], []])
    saved = Saved(session.save().directory)
    assert [call.outcome for call in saved.calls] == ["failed", "failed", "applied", "applied", "applied"]
    assert [todo.text for todo in saved.calls[2].todos] == ["Test it"]
    assert changes(touches_read(session)[0]) == ["-a = 1", "+a = 2"]
    assert saved.turns[-1].choices == (Choice("Which?", "B", "", ("A",)),)


def test_new_parts_warn_only_if_they_hold_words(box):
    session = OpenCode(box).talk("Start")
    session.step({"type": "odometer", "tokens": 7}, {"type": "hologram", "text": "Look at this"}, finish="stop")
    report = Saved(session.save().directory).agents["opencode"]
    assert (report.skipped, report.ignored) == ({"unknown part 'hologram'": 1}, 1)


def test_a_database_without_sessions_is_no_problem_and_one_without_their_tables_is(box):
    file = OpenCode(box).save().file
    execute(file, "DELETE FROM session")
    assert Saved(box.project).problems == []
    execute(file, "ALTER TABLE session RENAME TO session_v9")
    assert "opencode.db has no tables of sessions" in Saved(box.project).problems[0]


def test_every_channels_database_is_read_and_one_that_a_variable_names(box, monkeypatch):
    for id, name in [(SESSION, "opencode-dev.db"), (OTHER, "mine.sqlite")]:
        session = OpenCode(box, session=id).talk(f"Start {name}")
        session.file = session.file.with_name(name)
        session.save()
    write(session.file.with_name("opencode.db"), "Not a database, but long enough for one.")
    monkeypatch.setenv("OPENCODE_DB", "mine.sqlite")
    saved = Saved(box.project)
    assert (set(saved.sessions), len(saved.problems)) == ({SESSION, OTHER}, 1)


def test_the_files_that_a_deleted_session_left_behind_undo_nothing(box):
    OpenCodeJson(box).talk("Start", "Ready.").save()
    file = OpenCode(box).talk("Start", "Ready.", "Use Redis").save().file
    before = Saved(box.project).said()
    execute(file, "DELETE FROM session")
    assert Saved(box.project).said() == before == ["user: Start", "assistant: Ready.", "user: Use Redis"]
    library = box.index().library
    with pytest.raises(CannotResumeError, match="no longer has"):
        resumption(library, library.session(SESSION), "sh")
