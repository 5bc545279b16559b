import hashlib
import json

import pytest

from backstory.sources.toolkit.conversation import Conversation
from support.agents import Gemini, GeminiJson
from support.agents.writer import OTHER, SESSION, Saved, encoded, write


def test_injected_text_is_not_a_prompt(box):
    writer = Gemini(box).talk("<session_context>Today is Monday</session_context>")
    writer.add("user", [{"text": "Fix @a.py"}, {"text": "\n--- Content from referenced files ---"}, {"text": "hidden"}])
    writer.add("user", "The command's expansion", displayContent=[{"text": "/review"}])
    writer.add("user", [{"functionResponse": {"response": {"output": "hidden"}}}])
    writer.add("user", "Please continue.")
    writer.add("info", "An update is available.")
    writer.add("user", "<state_snapshot>hidden</state_snapshot>")
    assert Saved(writer.save().directory).said() == ["user: Fix @a.py", "user: /review", "compaction: "]


def test_rewinds_are_marked_and_compression_loses_nothing(box):
    writer = Gemini(box).talk("One", "1")
    second = writer.user("Two")
    writer.records += [{"$rewindTo": second}, {"$set": {"summary": "Counting"}}]
    writer.user("Three")
    context = [writer.records[2] | {"content": "[masked]"}, writer.records[-1] | {"id": "minted"}]
    writer.records.append({"$set": {"messages": context}})
    saved = Saved(writer.save().directory)
    assert saved.said() == ["user: One", "assistant: 1", "user: Two (rewound)", "user: Three"]
    assert saved.session.title == "Counting"


def test_a_resumed_json_session_goes_on_as_jsonl(box):
    GeminiJson(box).talk("One", "1").save()
    before = Saved().turns
    writer = Gemini(box).talk("One", "1", "Two").save()
    write(writer.file.with_suffix(".jsonl.tmp-1"), "half written")
    assert (Saved().turns[:2], len(Saved().turns), Saved().problems) == (before, 3, [])


def test_a_subagent_joins_its_parent(box):
    parent, child = Gemini(box).talk("Start").save(), Gemini(box, session=OTHER).talk("Find the TTL")
    child.file = parent.file.parent / parent.session / f"{OTHER}.jsonl"
    assert Saved(child.save().directory).said() == ["user: Start", "subagent/user: Find the TTL"]


@pytest.mark.parametrize("way", ["registry", "hash", "hash of a subfolder"])
def test_the_project_without_a_marker_file(box, way):
    writer = Gemini(box, box.project / "api" if "subfolder" in way else box.project).talk("Start")
    digest = writer.records[0]["projectHash"] = hashlib.sha256(writer.directory.encode()).hexdigest()
    writer.file = box.home / ".gemini/tmp" / ("slug" if way == "registry" else digest) / "chats/session-1.jsonl"
    if way == "registry":
        write(box.home / ".gemini/projects.json", encoded({"projects": {writer.directory: "slug"}}))
    elif "subfolder" in way:
        writer.read(writer.path("a.py"))
    writer.save()
    assert Saved(box.root / "elsewhere").sessions == {}
    assert Saved(box.project).said() == ["user: Start"]


def test_tools(box):
    writer = Gemini(box).talk("Start")
    writer.tool("write_file", {"file_path": "a.py", "content": "x"}, shown={"isNewFile": True})
    writer.tool("run_shell_command", {"command": "make"}, "Output: oops\nExit Code: 2")
    writer.tool("ask_user", {"questions": [{"question": "Where?"}]}, json.dumps({"answers": {"0": "Redis"}}))
    writer.tool("exit_plan_mode", {}, "Plan rejected. User feedback: Too slow")
    writer.tool("write_todos", {"todos": [{"description": "Test", "status": "pending"}]})
    saved = Saved(writer.save().directory)
    created, failed, *_, listed = saved.calls
    assert (created.touches[0].action, failed.outcome, listed.todos[0].text) == ("create", "failed", "Test")
    assert saved.said()[1:] == ["answer: Where?\n→ Redis", "rejection: Too slow"]


THANKS = "Got it. Thanks for the additional context!"


@pytest.mark.parametrize("summary", ["<state_snapshot>hidden</state_snapshot>", "Thinking first. hidden"])
def test_what_compression_keeps_is_not_repeated(box, summary):
    writer = Gemini(box).talk("Go on", "1", "Go on", "2")
    writer.write_context(summary, THANKS, "Go on", "2")
    expected = ["user: Go on", "assistant: 1", "user: Go on", "assistant: 2", "compaction: "]
    patch = writer.records.pop()
    assert Saved(writer.save().directory).said() == expected
    writer.records.append(patch)
    saved = Saved(writer.talk("Go on", "2").save().directory)
    assert (saved.said(), saved.problems) == ([*expected, "user: Go on", "assistant: 2"], [])


def test_a_masked_context_repeats_nothing_and_can_be_rewound(box):
    writer = Gemini(box).talk("One", "1", "Two", "2")
    writer.write_context("One", "1", "Two", "2")
    copies = writer.write_context("One", "1", "Two", "2")
    writer.records.append({"$rewindTo": copies[2]})
    said = Saved(writer.talk("Three").save().directory).said()
    assert said == ["user: One", "assistant: 1", "user: Two (rewound)", "assistant: 2 (rewound)", "user: Three"]


def test_a_declined_call_is_no_rewind_and_the_filler_after_it_no_reply(box):
    writer = Gemini(box).talk("Go on")
    declined = writer.tool("run_shell_command", {"command": "rm a"}, "[Operation Cancelled]", "cancelled")
    writer.records.append({"$rewindTo": declined})
    writer.add("gemini", [{"text": "[The previous response was interrupted before it completed.]"}])
    saved = Saved(writer.talk("Go on").save().directory)
    assert saved.said() == ["user: Go on", "user: Go on"]
    assert [(turn.call.outcome, turn.rewound) for turn in saved.turns if turn.call] == [("rejected", False)]


@pytest.mark.parametrize(
    ("recorded", "shown"),
    [
        ("I ran the following shell command:\n```sh\necho \\`env\\`\n```\n\nResult:\n```\nhidden\n```", "! echo `env`"),
        ("User steering update:\n<user_input>\nSkip the docs\n</user_input>\nhidden", "Skip the docs"),
        ("User has manually exited Plan Mode. Switching to hidden.", None),
        ("System: Potential loop detected. Details: hidden", None),
        ("System: the build server is down", "System: the build server is down"),
    ],
)
def test_only_the_users_words_are_shown_and_the_recorded_ones_name_the_turns(box, recorded, shown):
    writer = Gemini(box).talk("Start")
    as_recorded = Conversation(SESSION)
    as_recorded.anchor(writer.user(recorded))
    writer.say("Noted.")
    as_recorded.prompt(recorded, None)
    as_recorded.reply("Noted.", None)
    prompt, reply = as_recorded.reading().turns
    turns = Saved(writer.save().directory).turns[1:]
    assert [(turn.id, turn.text) for turn in turns] == [(prompt.id, shown)] * bool(shown) + [(reply.id, "Noted.")]


@pytest.mark.parametrize("argument", ["plan_filename", "plan_path"])
def test_a_plan_is_what_its_file_held_when_it_was_proposed(box, argument):
    writer, file = Gemini(box).talk("Start"), box.home / ".gemini/plans/a.md"
    name = {argument: "a.md" if argument == "plan_filename" else str(file)}
    shown = {"filePath": str(file), "newContent": "Use Redis", "isNewFile": True}
    writer.tool("write_file", {"file_path": "a.md", "content": "Use Redis"}, shown=shown)
    writer.tool("exit_plan_mode", name, "Plan rejected. User feedback: No\n\nservers\n\nThe plan is stored at: hidden")
    writer.tool("replace", {"file_path": "a.md"}, shown={"filePath": str(file), "newContent": "Use SQLite"})
    writer.tool("exit_plan_mode", name, "Plan rejected. No feedback provided.")
    saved = Saved(writer.save().directory)
    assert saved.said()[1:] == ["plan: Use Redis", "rejection: No\n\nservers", "plan: Use SQLite"]
    assert [call.outcome for call in saved.calls] == ["applied", "rejected"] * 2
    assert saved.calls[0].touches[0].path.endswith("/.gemini/plans/a.md")


def test_edits_follow_a_project_that_has_moved(box):
    writer = Gemini(box).talk("Start")
    writer.tool("write_file", {"file_path": "a.py", "content": "x"}, shown={"filePath": "/old/shop/a.py"})
    assert Saved(writer.save().directory).turns[-1].text == "a.py"


def test_a_subagents_report_is_its_reply(box):
    parent, child = Gemini(box).talk("Start").save(), Gemini(box, session=OTHER).talk("Find the TTL")
    child.file = parent.file.parent / parent.session / f"{OTHER}.jsonl"
    child.tool("complete_task", {"report": {"summary": "It is 5.", "places": [{"file": "cart.py", "line": 3}]}})
    assert Saved(child.save().directory).said()[-1] == "subagent/assistant: It is 5.\n\ncart.py"


def test_sessions_of_the_sandbox_are_found(box):
    Gemini(box).talk("Start").save()
    (box.home / ".cache").mkdir(exist_ok=True)
    (box.home / ".gemini").rename(box.home / ".cache/.gemini")
    assert Saved(box.project).said() == ["user: Start"]
