import hashlib
import json

import pytest

from support.agents import Gemini, GeminiJson
from support.agents.writer import OTHER, Saved, encoded, write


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
    writer.tool("exit_plan_mode", {}, "Plan rejected. Feedback: Too slow")
    writer.tool("write_todos", {"todos": [{"description": "Test", "status": "pending"}]})
    saved = Saved(writer.save().directory)
    created, failed, *_, listed = saved.calls
    assert (created.touches[0].action, failed.outcome, listed.todos[0].text) == ("create", "failed", "Test")
    assert saved.said()[1:] == ["answer: Where?\n→ Redis", "rejection: Too slow"]
