import pytest

from backstory.sources import readers
from backstory.summaries.excerpts import reports
from backstory.summaries.loose_ends import open_todos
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


@pytest.mark.parametrize("facts", [None, {"exitCode": 2}, {"exitCode": "n/a"}])
def test_a_command_fails_by_its_exit_code(box, facts):
    writer = CopilotCli(box).talk("Start")
    writer.tool("bash", {"command": "make"}, "oops\n<shellId: 3 completed with exit code 2>", shellExecution=facts)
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


def read(writer):
    reader = readers()["copilot-cli"]
    (source,) = reader.discover(writer.save().file.parents[2], [])
    return reader.read(source, None)


FORM = {
    "message": "How is it cached?",
    "requestedSchema": {
        "properties": {
            "evict": {
                "title": "Eviction",
                "oneOf": [{"const": "lru", "title": "Idle"}, {"const": "fifo", "title": "Old"}],
            },
            "log": {"type": "boolean"},
        }
    },
}


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_form_is_answered_field_by_field(box, is_recorded):
    writer = CopilotCli(box).talk("Start")
    response = {"response": FORM | {"responseKind": "ask_user", "content": {"evict": "lru", "log": True}}}
    told, listing = "User responded: evict=lru, log=true", "User responded:\nevict: lru\nlog: true"
    writer.tool("ask_user", FORM, told, detail=listing, response=is_recorded and response)
    saved = Saved(writer.save().directory)
    assert [(choice.question, choice.answer, choice.alternatives) for choice in saved.turns[-1].choices] == [
        ("How is it cached? (Eviction)", "Idle", ("Old",)),
        ("How is it cached? (log)", "Yes", ("No",)),
    ]
    assert (saved.turns[1].text, saved.problems) == ("How is it cached?", [])


def test_several_picks_and_a_typed_one(box):
    writer, field = CopilotCli(box).talk("Start"), {"items": {"enum": ["a", "b"], "enumNames": ["Carts", "Lists"]}}
    form = {"responseKind": "ask_user", "message": "Which?", "requestedSchema": {"properties": {"x": field}}}
    writer.tool("ask_user", form, response={"response": form | {"content": {"x": ["a", "Orders"]}}})
    assert Saved(writer.save().directory).said()[1:] == ["answer: Which?\n→ Carts, Orders"]


def test_a_response_that_names_no_call(box):
    writer, response = CopilotCli(box).talk("Start"), {"responseKind": "user_input", "answer": "Redis"}
    writer.event("tool.execution_start", toolCallId="q", toolName="ask_user", arguments={"question": "Where?"})
    writer.event("human_response.recorded", response=response | {"question": "Where?"})
    writer.event("tool.execution_complete", toolCallId="q", success=True, result={"content": "User selected: Redis"})
    writer.event("human_response.recorded", response=response | {"question": "And sessions?"})
    writer.event("human_response.recorded", response={"responseKind": "hologram"})
    saved = Saved(writer.save().directory)
    assert saved.said()[1:] == ["answer: Where?\n→ Redis", "answer: And sessions?\n→ Redis"]
    assert saved.agents["copilot-cli"].skipped == {"not understood": 1}


def test_an_answer_that_the_user_did_not_give_is_not_theirs(box):
    writer = CopilotCli(box).talk("Start")
    writer.tool("ask_user", {"question": "Where?"}, "Nobody is there, so decide for yourself.")
    response = {"responseKind": "user_input", "question": "Where?", "answer": "Redis"}
    writer.tool(
        "ask_user", response, "User selected: Redis", response={"actor": "host_automation", "response": response}
    )
    assert Saved(writer.save().directory).said() == ["user: Start"]


def test_a_reviewed_plan_is_shown_in_full_and_its_summary_keeps_its_id(box):
    writer = CopilotCli(box).talk("Start")
    for plan, verdict in (("Flush hourly.", {"feedback": "Too slow"}), ("Flush at once.", {"approved": True})):
        response = {"responseKind": "exit_plan_mode", "planContent": plan, "feedback": "And log it"} | verdict
        writer.tool("exit_plan_mode", {"summary": "- Flush"}, response={"response": response})
    whole, writer.records = writer.records, writer.records[:5]
    summary = Saved(writer.save().directory).turns[1]
    writer.records = whole
    saved = Saved(writer.save().directory)
    assert saved.said()[1:] == [
        *("assistant: - Flush", "plan: Flush hourly.", "rejection: Too slow"),
        *("assistant: - Flush", "plan: Flush at once.", "user: And log it"),
    ]
    assert [call.outcome for call in saved.calls] == ["rejected", "applied"]
    assert (summary.kind, summary.id, saved.turns[3].call.name) == ("plan", saved.turns[1].id, "exit_plan_mode")


def test_feedback_on_a_plan_where_no_response_is_recorded(box):
    writer = CopilotCli(box).talk("Start")
    told = "Plan not approved. User feedback:\n\nToo slow\n\nPlease update the plan."
    writer.tool("exit_plan_mode", {"summary": "Flush hourly."}, told)
    saved = Saved(writer.save().directory)
    assert (saved.said()[1:], saved.calls[0].outcome) == (["plan: Flush hourly.", "rejection: Too slow"], "rejected")


@pytest.mark.parametrize("said_before", ["", "Carts last an hour."])
def test_the_closing_report_is_shown_once(box, said_before):
    writer = CopilotCli(box).talk("Start", said_before)
    writer.tool("task_complete", {"summary": "Carts last an hour."})
    writer.event("session.task_complete", summary="Carts last an hour.")
    saved = Saved(writer.save().directory)
    assert saved.said()[1:] == ["assistant: Carts last an hour."]
    assert said_before or reports(saved.turns) == saved.turns[-1:]


def test_to_dos_follow_the_sql_across_readings(box):
    def left(*queries, success=True):
        writer.user("Go on")
        for query in queries:
            writer.sql(query, success)
        return [text for text, _ in open_todos(Saved(writer.save().directory).turns)]

    writer = CopilotCli(box)
    adding = "INSERT INTO todos (id, title) VALUES ('a', 'It''s one; really'), ('b', 'Two'), ('c', 'Three')"
    assert left(f"INSERT INTO todo_deps VALUES ('b', 'a'); {adding};") == ["It's one; really", "Two", "Three"]
    assert len(left("DELETE FROM todos", success=False)) == 3
    assert len(left("update todos set status = 'in_progress', updated_at = datetime('now') where id = 'a'")) == 3
    assert left("UPDATE todos SET status = 'done' WHERE status = 'in_progress'", "SELECT * FROM todos") == [
        "Two",
        "Three",
    ]
    assert left("DELETE FROM todos WHERE id IN ('b')") == ["Three"]
    assert left("UPDATE todos SET status = 'done'") == []
    assert left("INSERT OR REPLACE INTO todos (id, title) VALUES ('a', 'Four')") == ["Four"]
    assert Saved(box.project).turns == Saved(box.project, data=box.root / "afresh").turns


@pytest.mark.parametrize(
    "query",
    [
        "ATTACH '{file}' AS other; CREATE TABLE other.todos (id)",
        "VACUUM INTO '{file}' -- todos",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) INSERT INTO todos (id) SELECT i FROM n",
        "INSERT INTO todos (id, title) VALUES ('b', zeroblob(1000000000))",
        "DROP TABLE todos; SELECT '\0",
    ],
)
def test_sql_reaches_nothing_but_the_rows_of_the_to_dos(box, query):
    writer, file = CopilotCli(box).talk("Start"), box.root / "made.db"
    writer.sql("INSERT INTO todos (id, title) VALUES ('a', 'One')")
    writer.sql(query.format(file=file))
    saved = Saved(writer.save().directory)
    assert ([text for text, _ in open_todos(saved.turns)], saved.problems, file.exists()) == (["One"], [], False)


@pytest.mark.parametrize("repeats_its_task", [True, False])
def test_a_subagents_task_is_shown_once(box, repeats_its_task):
    writer = CopilotCli(box).talk("Start")
    writer.event("tool.execution_start", toolCallId="t", toolName="task", arguments={"prompt": "Find the TTL"})
    writer.extra = {"agentId": "a1"} if repeats_its_task else {}
    writer.event("subagent.started", toolCallId="t")
    if repeats_its_task:
        writer.event("user.message", content="Find the TTL", source="agent-0")
    writer.event("assistant.message", content="Five.", parentToolCallId="t")
    writer.event("user.message", content="And its unit?", source="agent-0", parentToolCallId="t")
    saved = Saved(writer.save().directory)
    assert saved.said()[1:] == [
        "subagent/user: Find the TTL",
        "subagent/assistant: Five.",
        "subagent/user: And its unit?",
    ]
    assert len({turn.subagent for turn in saved.turns[2:]}) == 1


def test_a_scheduled_prompt_is_the_users_once_and_its_replies_keep_their_ids(box):
    writer = CopilotCli(box).talk("Start")
    writer.event("session.schedule_created", prompt="Check the build", origin="user")
    writer.event("session.schedule_created", prompt="Wake me", origin="model")
    writer.talk("Check the build", "Green.", "Check the build", "Red.")
    as_if_typed = read(writer).turns
    for record in writer.records[3:]:
        record["data"]["source"] = "schedule-1"
    saved = Saved(writer.save().directory)
    assert saved.said()[1:] == ["user: Check the build", "assistant: Green.", "assistant: Red."]
    assert saved.turns[-1].id == as_if_typed[-1].id


def test_the_users_own_command_is_kept_without_its_output(box):
    writer = CopilotCli(box).talk("Start")
    writer.event("tool.user_requested", toolCallId="u", toolName="local_shell", arguments={"command": "env"})
    writer.event("tool.execution_complete", toolCallId="u", success=True, result={"content": "hidden"})
    assert [turn.text for turn in Saved(writer.save().directory).turns] == ["Start", "! env"]


def test_a_command_that_outlasts_its_call(box):
    writer, waiting = CopilotCli(box).talk("Start"), "\n<command with shellId: 4 is still running after 30 seconds.>"
    writer.tool("bash", {"command": "git commit -am Raise && make"}, f"Linting{waiting}")
    writer.user("Hurry up")
    writer.tool("read_bash", {"shellId": "4"}, f"[main 1a2b3c4] Raise{waiting}")
    assert Saved(writer.save().directory).calls[0].outcome == "unknown"
    writer.tool("read_bash", {"shellId": "4"}, "oops", shellExecution={"exitCode": 2})
    call = Saved(writer.save().directory).calls[0]
    assert (call.outcome, [commit.hash for commit in call.commits]) == ("failed", ["1a2b3c4"])


def test_a_compaction_that_failed_is_none_and_its_model_calls_are_no_warning(box):
    writer = CopilotCli(box).talk("Start")
    writer.event("model.message", message={"role": "assistant", "content": "The summary so far"})
    writer.event("session.compaction_complete", success=False)
    reading = read(writer)
    assert (len(reading.turns), reading.skipped) == (1, {})


@pytest.mark.parametrize(
    ("host", "repository", "remote"),
    [
        ("acme.ghe.com", "acme/shop", "https://acme.ghe.com/acme/shop"),
        ("dev.azure.com", "acme/web/shop", "https://dev.azure.com/acme/web/_git/shop"),
        (None, "acme/shop", ""),
    ],
)
def test_the_remote(box, host, repository, remote):
    writer = CopilotCli(box).talk("Start")
    writer.records[0]["data"]["context"] |= {"repository": repository, "repositoryHost": host}
    assert read(writer).remote == remote
