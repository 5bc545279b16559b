import json

import pytest

from support.agents import Cline, ClineTask
from support.agents.writer import OTHER, SESSION, Saved, changes, encoded, touches_read, write


def saved(writer):
    result = Saved(writer.save().directory)
    assert result.problems == []
    return result


def test_only_what_the_user_sent_is_a_prompt(box):
    writer = Cline(box).talk("<mode_notice>The user switched.</mode_notice>\nExplain <user_input> tags", "Looking.")
    writer.add("user", "You called the same tool three times.")
    writer.add("user", "[SYSTEM] Finish with a tool.", metadata={"userRunSpan": 0})
    writer.user("And mind the tests", metadata={"userRunSpan": 0})
    writer.user('<user_command slash="review">the cart</user_command>')
    writer.user("[TASK RESUMPTION] Go on.")
    writer.tool("submit_and_exit", {"summary": "All is explained."}, "ok")
    assert saved(writer).said() == [
        "user: Explain <user_input> tags",
        "assistant: Looking.",
        "user: And mind the tests",
        "user: /review the cart",
        "assistant: All is explained.",
    ]


def test_prompts_in_a_new_wrapper_are_a_warning(box):
    writer = Cline(box)
    writer.add("user", "<request>Start</request>")
    writer.say("Started.")
    assert "1 not understood" in Saved(writer.save().directory).problems[0]


def test_a_reply_becomes_the_plan_once_it_is_acted_on_and_keeps_its_id(box):
    writer = Cline(box)
    for prompt, reply in (("Which model are you?", "A small one."), ("Plan the cart", "1. Raise the TTL.")):
        writer.user(prompt, "plan")
        writer.say(reply)
    before = saved(writer).turns
    writer.user("The user approved switching to act mode. Continue.")
    after = saved(writer)
    assert after.said()[1::2] == ["assistant: A small one.", "plan: 1. Raise the TTL."]
    assert [turn.id for turn in after.turns] == [turn.id for turn in before]


def test_each_command_of_a_call_has_its_own_outcome(box):
    writer = Cline(box).talk("Ship it")
    failure = {"result": "[Command exited with code 2]\nno", "error": "Command exited with code 2", "success": False}
    commands = ["make", {"command": "git", "args": ["commit", "-m", "Ship it"]}]
    writer.tool("run_commands", {"commands": commands}, [failure, {"result": "[a 1a2b3c4] Ship it", "success": True}])
    assert [(turn.text, turn.call.outcome, len(turn.call.commits)) for turn in saved(writer).turns[1:]] == [
        ("make", "failed", 0),
        ("git commit -m 'Ship it'", "applied", 1),
    ]


def test_a_new_file_and_a_rejection_with_feedback(box):
    writer = Cline(box).talk("Add a tax")
    created = json.dumps({"result": "File created successfully at: tax.py", "success": True})
    writer.tool("editor", {"path": "tax.py", "new_text": "VAT = 9\n"}, created)
    error = "User denied the tool execution The user provided the following feedback:\n<feedback>\nKeep it\n</feedback>"
    writer.tool("run_commands", ["rm a", "rm b"], json.dumps({"error": error}), is_error=True)
    result = saved(writer)
    assert result.said()[1:] == ["rejection: Keep it"]
    assert [call.outcome for call in result.calls] == ["applied", "rejected", "rejected"]
    assert [(touch.action, changes(touch)) for touch in touches_read(writer)] == [("create", ["+VAT = 9"])]


@pytest.mark.parametrize(
    ("is_interactive", "answer", "is_users"),
    [(True, "A", True), (False, "A", False), (False, "B", True), (True, "[User dismissed the question]", False)],
)
def test_an_answer_that_cline_gave_itself_is_not_the_users(box, is_interactive, answer, is_users):
    writer = Cline(box).talk("Choose")
    writer.manifest["interactive"] = is_interactive
    writer.tool("ask_question", {"question": "Which?", "options": ["A", "B"]}, answer)
    assert saved(writer).said()[1:] == [f"answer: Which?\n→ {answer}"] * is_users


def test_a_subagent_a_compaction_and_a_new_title(box):
    writer = Cline(box).talk("Survey the cart", "Done.", "Go on")
    task = [{"role": "user", "content": "Find callers"}, {"role": "assistant", "content": "Two."}]
    write(writer.file.with_name("agent_1.messages.json"), encoded({"messages": task}))
    write(writer.file.with_name(f"{SESSION}.compaction.json"), encoded({"source_message_count": 3}))
    writer.metadata["title"] = "Cart survey"
    result = saved(writer)
    assert [line for line in result.said() if "subagent/" not in line][1:] == [
        "assistant: Done.",
        "compaction: ",
        "user: Go on",
    ]
    assert {"subagent/user: Find callers", "subagent/assistant: Two."} < set(result.said())
    assert result.session.title == "Cart survey"


def test_a_fork_shows_only_its_own_turns(box):
    original = Cline(box).talk("Start", "Started.").save()
    fork = Cline(box, session=OTHER)
    fork.records, fork.count, fork.metadata["fork"] = list(original.records), 9, {"forkedFromSessionId": SESSION}
    assert saved(fork.talk("Go on")).said(OTHER) == ["user: Go on"]


def test_what_was_imported_from_another_agent_is_left_to_that_agents_reader(box):
    writer = Cline(box)
    writer.metadata["importedFrom"] = {"tool": "codex", "sourceSessionId": OTHER}
    writer.add("user", "Start")
    writer.say("Started.")
    assert saved(writer).sessions == {}
    assert saved(writer.talk("Go on")).said() == ["user: Go on"]


def test_a_task_that_goes_on_as_a_session_is_one_conversation(box):
    task = ClineTask(box).talk("Start", "Started.")
    before = saved(task).turns
    session = Cline(box)
    session.records = [{"role": record["role"], "content": record["content"]} for record in task.records]
    session.add("user", "Warning: this is a legacy conversation, with other tools.")
    session.count = 9
    after = saved(session.talk("Go on"))
    assert (after.turns[:2], after.said()[2:]) == (before, ["user: Go on"])
    task.file.unlink()
    assert [turn.id for turn in Saved(box.project, data=box.root / "anew").turns] == [turn.id for turn in after.turns]


def test_the_users_words_among_a_tasks_results(box):
    writer = ClineTask(box).talk("Start")
    writer.tool("ask_followup_question", {"question": "Which?", "options": '["A", "B"]'}, "<answer>\nB\n</answer>")
    writer.tool("plan_mode_respond", {"response": "Shall I?"}, "<user_message>\nSay more\n</user_message>")
    writer.tool("plan_mode_respond", {"response": "1. Do it."}, "[The user has switched to ACT MODE, so go on.]")
    writer.call("execute_command", command="rm a")
    feedback = "The user provided the following feedback:\n<feedback>\nKeep it\n</feedback>"
    writer.reply(feedback, "[execute_command for 'rm a'] Result:", "The user denied this operation.")
    writer.call("attempt_completion", result="Done.")
    writer.reply("[attempt_completion] Result:", "Feedback:\n<feedback>\nNot yet\n</feedback>")
    writer.reply("Answer in the <response> parameter:\n<user_message>\nWhy?\n</user_message>")
    writer.reply('Attached:\n<file_content path="a">\n<task>\nhidden\n</task>\n</file_content>')
    result = saved(writer)
    assert result.said()[1:] == [
        "answer: Which?\n→ B",
        "assistant: Shall I?",
        "user: Say more",
        "plan: 1. Do it.",
        "rejection: Keep it",
        "assistant: Done.",
        "user: Not yet",
        "user: Why?",
    ]
    assert result.turns[2].choices[0].alternatives == ("A",)


def test_a_tasks_native_calls_and_tags_within_a_file(box):
    writer = ClineTask(box).talk("Start")
    writer.tool("write_to_file", {"path": "a.xml", "content": "<content><path>b</path></content>"}, "Saved.")
    given = {"command": "make", "task_progress": "- [x] Write\n- [ ] Build"}
    writer.add("assistant", {"type": "tool_use", "id": "1", "name": "execute_command", "input": given})
    output = "[execute_command for 'make'] Result:\nCommand failed with exit code 2.\nOutput:\nno"
    writer.reply({"type": "tool_result", "tool_use_id": "1", "content": output})
    writer.add("assistant", "Next:\n<write_to_file>\n<path>cut short\n\n[Response interrupted by user]")
    result = saved(writer)
    assert [changes(touch) for touch in touches_read(writer)] == [["+<content><path>b</path></content>"]]
    assert [(todo.text, todo.done) for todo in result.calls[1].todos] == [("Write", True), ("Build", False)]
    assert (result.calls[2].outcome, result.said()[-1]) == ("failed", "assistant: Next:")


def test_a_task_of_a_window_with_several_folders(box):
    writer = ClineTask(box, "Primary: shop").talk("Start").save()
    listed = [{"id": SESSION, "cwdOnTaskInitialization": str(box.project)}]
    write(writer.file.parents[2] / "state" / "taskHistory.json", encoded(listed))
    assert Saved(box.project).said() == ["user: Start"]


@pytest.mark.parametrize(("variable", "below"), [("CLINE_DATA_DIR", "data"), ("CLINE_DIR", "")])
def test_its_variables_move_the_archive(box, monkeypatch, variable, below):
    Cline(box).talk("Start").save()
    monkeypatch.setenv(variable, str((box.home / ".cline").rename(box.root / "moved") / below))
    assert Saved(box.project).said() == ["user: Start"]
