import pytest

from backstory.sources import readers
from support.agents import CopilotCli
from support.agents.writer import OTHER, SESSION, Saved, changes, patch, touches_read, write


def test_injected_messages_are_not_prompts(box):
    writer = CopilotCli(box).talk("Start")
    writer.event("user.message", content="Continue", isAutopilotContinuation=True)
    writer.event("user.message", content="The skill", source="skill-pdf")
    writer.event("user.message", content='<skill-context name="pdf">')
    writer.event("session.compaction_complete", summaryContent="hidden")
    writer.event("session.shutdown")
    assert Saved(writer.talk("Resumed").save().directory).said() == ["user: Start", "compaction: ", "user: Resumed"]


def test_answers_plans_rejections_and_to_dos(box):
    writer = CopilotCli(box).talk("Start")
    writer.tool("ask_user", {"question": "Where?", "choices": ["Redis", "Memory"]}, "User selected: Redis")
    refusal = {"kind": "denied-interactively-by-user", "feedback": "Too slow"}
    writer.tool("exit_plan_mode", {"summary": "Flush hourly."}, success=False, permission=refusal)
    writer.tool("update_todo", {"todos": "- [x] Cache\n- [ ] Test"})
    saved = Saved(writer.save().directory)
    assert saved.said()[1:] == ["answer: Where?\n→ Redis", "plan: Flush hourly.", "rejection: Too slow"]
    assert saved.turns[2].choices[0].alternatives == ("Memory",)
    assert [(todo.text, todo.done) for todo in saved.calls[-1].todos] == [("Cache", True), ("Test", False)]


def test_a_command_fails_by_its_exit_code(box):
    writer = CopilotCli(box).talk("Start")
    writer.tool("bash", {"command": "make"}, "oops\n<shellId: 3 completed with exit code 2>")
    assert Saved(writer.save().directory).calls[0].outcome == "failed"


def test_a_file_written_before_a_command_failed_may_have_been_written(box):
    writer = CopilotCli(box).talk("Start")
    writer.tool("bash", {"command": "cat > a.py <<E\nx = 1\nE\nmake"}, "<exited with exit code 2>")
    assert Saved(writer.save().directory).calls[0].outcome == "unknown"


def test_other_editing_tools(box):
    writer = CopilotCli(box).talk("Start")
    writer.tool("apply_patch", patch("a.py", "1", "2"))
    writer.tool("str_replace_editor", {"command": "create", "path": "b.py", "file_text": "3\n"})
    assert list(map(changes, touches_read(writer.save()))) == [["-1", "+2"], ["+3"]]


def test_a_subagents_events_are_interleaved(box):
    writer = CopilotCli(box).talk("Start")
    writer.extra = {"agentId": "a1"}
    writer.talk("Find the TTL", "Five.").extra = {}
    writer.say("It is five.")
    said = Saved(writer.save().directory).said()
    assert said[1:] == ["subagent/user: Find the TTL", "subagent/assistant: Five.", "assistant: It is five."]


def test_a_rewind_removes_events(box):
    writer = CopilotCli(box).talk("One", "1")
    kept = len(writer.records)
    Saved(writer.talk("Two", "2").save().directory)
    del writer.records[kept + 1 :]
    writer.talk("Three").save()
    assert Saved().said()[2:] == ["user: Two (rewound)", "assistant: 2 (rewound)", "user: Three"]


def test_a_fork_with_new_event_ids_does_not_repeat_its_parent(box):
    parent, fork = CopilotCli(box).talk("Cache it", "Cached.").save(), CopilotCli(box, session=OTHER)
    fork.records += [record | {"id": fork.next_id()} for record in parent.records[1:]]
    saved = Saved(fork.talk("Go on").save().directory)
    assert (len(saved.said(SESSION)), saved.said(OTHER)) == (2, ["user: Go on"])


def test_a_resume_elsewhere_joins_that_project_too(box):
    writer = CopilotCli(box, box.root / "first").talk("One", "1", "Two").save()
    assert Saved(box.project).sessions == {}
    writer.event("session.resume", context={"cwd": str(box.project), "branch": "cache"})
    writer.talk("Three").save()
    assert (len(Saved(box.project).turns), Saved(box.project).session.branch) == (4, "cache")


@pytest.mark.parametrize(
    "name", ["Cart: it's slow", "'Cart: it''s slow'", '"Cart: it\'s slow"', ">-\r\n  Cart: it's\r\n  slow"]
)
def test_the_title(box, name):
    writer = CopilotCli(box).talk("Start").save()
    Saved()
    write(writer.file.with_name("workspace.yaml"), f"id: 1\nname: {name}\nsummary_count: 0\n")
    assert Saved().session.title == "Cart: it's slow"


def test_the_flat_layout_and_a_folder_without_events(box):
    writer = CopilotCli(box).talk("Start")
    write(writer.file.with_name("workspace.yaml"), "id: 1")
    assert Saved().problems == []
    writer.file = writer.file.parent.with_suffix(".jsonl")
    assert Saved(writer.save().directory).session.id == SESSION


@pytest.mark.parametrize(
    ("text", "title"),
    [("name: 1.10", "1.10"), ("name: no", "no"), ("name: |-\n  a\n  b", "a b"), ('name: a\nb: "', "a"), ("\0[", None)],
)
def test_workspace_facts_stay_strings_and_never_cost_the_turns(box, text, title):
    writer = CopilotCli(box).talk("Start").save()
    writer.file.with_name("workspace.yaml").write_text(text)
    reader = readers()["copilot-cli"]
    (source,) = reader.discover(writer.file.parents[2], [])
    reading = reader.read(source, None)
    assert (reading.turns[0].text, reading.title and reading.title.text) == ("Start", title)
