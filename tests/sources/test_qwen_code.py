import pytest

from support.agents import Qwen
from support.agents.writer import OTHER, SESSION, Saved, changes, touches_read, write


def test_injected_text_is_not_a_prompt(box):
    writer = Qwen(box)
    writer.user("Fix @a.py", "\n--- Content from referenced files ---", "hidden")
    writer.user("<system-reminder>hidden</system-reminder>", "Go on")
    writer.user("Again", "<qwen:user-prompt-submit-context>\nhidden\n</qwen:user-prompt-submit-context>")
    writer.user("hidden", subtype="notification", provenance="system", systemPayload={"displayText": "hidden"})
    writer.user("hidden", subtype="cron", provenance=None)
    writer.user("[hidden] Hurry", subtype="mid_turn_user_message", systemPayload={"displayText": "Hurry"})
    writer.event("chat_compression", compressedHistory=[{"role": "user", "parts": [{"text": "hidden words"}]}])
    writer.add("assistant", model="qwen")
    saved = Saved(writer.save().directory)
    assert saved.said() == ["user: Fix @a.py", "user: Go on", "user: Again", "user: Hurry", "compaction: "]
    assert (saved.problems, saved.agents["qwen-code"].ignored) == ([], 0)


def test_a_prompt_that_lost_its_text_is_reported_but_an_image_is_not(box):
    writer = Qwen(box).talk("Start")
    for parts in ([], [{"words": "Go on"}], [{"text": None}], [{"inlineData": {"data": "AAAA"}}]):
        writer.user("")
        writer.records[-1]["message"]["parts"] = parts
    saved = Saved(writer.save().directory)
    assert (saved.said(), saved.agents["qwen-code"].skipped) == (["user: Start"], {"not understood": 3})


def test_a_command_stands_for_its_expansion_however_the_file_is_read(box):
    writer = Qwen(box).talk("Start", "Yes.")
    writer.event("slash_command", phase="invocation", rawCommand="/stats", sentToModel=False)
    writer.talk("Go on", "Yes.")
    writer.event("slash_command", phase="invocation", rawCommand="/audit carts", sentToModel=True)
    writer.event("slash_command", phase="result", rawCommand="/audit carts")
    writer.user("hidden")
    Saved(writer.save().directory)
    writer.say("Fine.")
    assert Saved(writer.talk("Thanks").save().directory).said()[2:] == [
        "user: Go on",
        "assistant: Yes.",
        "user: /audit carts",
        "assistant: Fine.",
        "user: Thanks",
    ]


def test_a_goal_is_the_users_request(box):
    writer = Qwen(box)
    for command in ("/goal make carts last", "/goal pause"):
        writer.event("goal_state", snapshot={"goal": {"objective": "make carts last"}})
        writer.event("slash_command", phase="invocation", rawCommand=command, sentToModel=False)
        writer.user("hidden", subtype="goal_runtime", provenance="goal_runtime")
    assert Saved(writer.save().directory).said() == ["user: /goal make carts last"]


@pytest.mark.parametrize("kept", [0, 1])
def test_a_rewind_marks_turns_that_were_saved_before(box, kept):
    writer = Qwen(box).talk("One", "1", "Two", "2", "Three", "3")
    Saved(writer.save().directory)
    prompts = [record for record in writer.records if record["type"] == "user"]
    writer.event("rewind")["parentUuid"] = prompts[kept]["parentUuid"]
    Saved(writer.talk("Four").save().directory)
    turns = Saved(writer.talk("Five").save().directory).turns
    assert [turn.text for turn in turns if not turn.rewound] == ["One", "1"] * kept + ["Four", "Five"]
    assert len(turns) == 8


def test_a_fork_shows_only_its_own_turns(box):
    original, fork = Qwen(box).talk("One", "1").save(), Qwen(box, session=OTHER)
    fork.records = [record | {"sessionId": OTHER, "forkedFrom": {"sessionId": SESSION}} for record in original.records]
    fork.count = original.count
    assert Saved(fork.talk("Two").save().directory).said(OTHER) == ["user: Two"]


def test_the_users_title_outlasts_the_agents(box):
    writer = Qwen(box).talk("Start")
    writer.event("custom_title", customTitle="Mine", titleSource="manual")
    writer.event("custom_title", customTitle="Guessed", titleSource="auto")
    assert Saved(writer.save().directory).session.title == "Mine"


def test_an_archived_session_is_the_same_and_its_ledger_is_none(box):
    writer = Qwen(box).talk("Start").save()
    before = Saved(box.project).turns
    writer.file.unlink()
    writer.file = writer.file.parent / "archive" / writer.file.name
    write(writer.file.with_suffix(".ledger.jsonl"), '{"prompt": "hidden words"}\n')
    saved = Saved(writer.talk("Go on").save().directory)
    assert (saved.turns[:1], len(saved.turns), saved.problems) == (before, 2, [])


def test_a_subagents_outcomes_are_in_what_its_model_was_told(box):
    Qwen(box).talk("Start").save()
    child = Qwen(box).talk("Find the TTL")
    child.file = child.project / "subagents" / SESSION / "agent-general-1.jsonl"
    child.shell("git commit", "[main 1a2b3c4] Raise it")
    child.shell("make", "oops", exit_code=2)
    child.tool("edit", {}, "[Operation Cancelled] Reason: hidden", "cancelled")
    for record in child.records:
        record.pop("toolCallResult", None)
    saved = Saved(child.save().directory)
    assert saved.said() == ["user: Start", "subagent/user: Find the TTL"]
    assert [(call.outcome, len(call.commits)) for call in saved.calls] == [
        ("applied", 1),
        ("failed", 0),
        ("rejected", 0),
    ]


def test_tools(box):
    writer = Qwen(box).talk("Start")
    questions = {"questions": [{"question": "Where?", "header": "Store"}]}
    writer.tool("write_file", {"file_path": "a.py", "content": "x"}, shown={"originalContent": "", "newContent": "x"})
    writer.tool("run_shell_command", {"command": "mv a b", "directory": writer.path("api")})
    writer.tool("tool_call", {"name": "todo_write", "arguments": {"todos": [{"id": "1", "content": "Test"}]}})
    writer.tool("ask_user_question", questions, shown={"answers": [{"question": "Where?", "answer": "Redis"}]})
    writer.tool("ask_user_question", questions, "Answers:\n\n**Store**: SQLite")
    writer.tool("exit_plan_mode", {"plan": "Use SQLite"}, status="cancelled")
    saved = Saved(writer.save().directory)
    created, moved, listed, *_, plan = saved.calls
    assert (created.touches[0].action, listed.todos[0].text, plan.outcome) == ("create", "Test", "rejected")
    assert moved.touches[0].path.endswith("/api/b")
    assert saved.said()[1:] == ["answer: Where?\n→ Redis", "answer: Where?\n→ SQLite", "plan: Use SQLite"]


def test_a_change_that_was_shortened_for_the_log_is_taken_from_the_request(box):
    writer = Qwen(box).talk("Start")
    shown = {"originalContent": "", "newContent": "a [cut] c", "truncatedForSession": True, "fileDiffTruncated": True}
    writer.tool("write_file", {"file_path": "a.py", "content": "a\nb\nc\n"}, shown=shown)
    assert changes(touches_read(writer.save())[0]) == ["+a", "+b", "+c"]
