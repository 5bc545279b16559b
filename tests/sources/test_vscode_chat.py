import json

import pytest

from backstory.sources import readers
from backstory.sources.toolkit import jsonl
from backstory.system import canonical_path
from support.agents import VsCodeEvents, VsCodeJson, VsCodeLog
from support.agents.vscode import serve, uri
from support.agents.writer import OTHER, SESSION, Saved, changes, encoded, touches_read, write


def test_the_log_is_replayed_and_a_streamed_reply_is_one_turn(box):
    writer = VsCodeLog(box)
    writer.user("Raise the TTL", modelState={"value": 0})
    for prose in (
        "Look",
        "Looked at every place where the cart is cached",
        "Looked at every place where the cart is cached: ",
    ):
        writer.records.append({"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": [{"value": prose}]})
        Saved(writer.save().directory)
    writer.respond({"kind": "inlineReference", "inlineReference": writer.uri("cart.py")}, {"value": " only."})
    writer.records += [{"kind": 1, "k": ["customTitle"], "v": "Cart TTL"}, {"kind": 3, "k": ["inputState"]}]
    saved = Saved(writer.save().directory)
    assert saved.said()[1:] == ["assistant: Looked at every place where the cart is cached: `cart.py` only."]
    assert (saved.session.title, saved.problems) == ("Cart TTL", [])


def test_a_removed_request_is_rewound_and_a_compacted_log_changes_nothing(box):
    writer = VsCodeLog(box).talk("One", "1", "Two", "2").save()
    Saved()
    writer.records.append({"kind": 2, "k": ["requests"], "i": 1})
    before = Saved(writer.save().directory).said()
    assert before[2:] == ["user: Two (rewound)", "assistant: 2 (rewound)"]
    writer.records = [{"kind": 0, "v": writer.header | {"requests": writer.requests[:1]}}]
    assert Saved(writer.save().directory).said() == before


def test_one_chat_in_three_files_is_saved_once(box):
    def story(writer, *more):
        writer.talk("Raise the TTL", "Looking.").edit("cart.py", "5", "60")
        writer.tool("grep_search", **({"arguments": {"query": "TTL"}} if isinstance(writer, VsCodeEvents) else {}))
        return Saved(writer.talk(*more).save().directory).turns

    first = story(VsCodeEvents(box))
    story(VsCodeJson(box))
    last = story(VsCodeLog(box), "Thanks")
    assert [turn.id for turn in last[:3]] == [turn.id for turn in first[:3]]
    assert [turn.rewound for turn in last] == [False] * 5


@pytest.mark.parametrize(
    ("confirmed", "outcome"),
    [(True, "applied"), (False, "rejected"), ({"type": 4}, "applied"), ({"type": 5}, "rejected")],
)
def test_confirmation_as_a_flag_or_an_object(box, confirmed, outcome):
    writer = VsCodeJson(box).talk("Start")
    writer.tool("run_in_terminal", isConfirmed=confirmed, toolSpecificData={"command": "make"})
    assert Saved(writer.save().directory).calls[0].outcome == outcome


def test_edits_without_the_models_calls_and_edits_that_were_undone(box):
    writer = VsCodeJson(box)
    for kind in (None, 1, 2):
        writer.user("Change it", editedFileEvents=[{"uri": writer.uri("a.py"), "eventKind": kind}])
        writer.edit_group("a.py", "x = 1\n")
    assert [call.outcome for call in Saved(writer.save().directory).calls] == ["applied", "rejected", "applied"]
    assert changes(touches_read(writer)[0]) == ["+x = 1"]


def test_buttons_questions_and_to_dos(box):
    writer = VsCodeJson(box).talk("Start")
    writer.user('Continue: "Continue to iterate?"', confirmation="Continue")
    writer.respond({"kind": "questionCarousel", "questions": [{"id": "q", "title": "Where?"}], "data": {"q": "Redis"}})
    writer.tool("manage_todo_list", toolSpecificData={"todoList": [{"id": 1, "title": "Test", "status": "completed"}]})
    saved = Saved(writer.save().directory)
    assert saved.said() == ["user: Start", "answer: Where?\n→ Redis"]
    assert [(todo.text, todo.done) for todo in saved.calls[-1].todos] == [("Test", True)]


def test_a_multi_root_window_belongs_to_each_folder(box):
    writer, file = VsCodeJson(box).talk("Start").save(), box.root / "both.code-workspace"
    api = uri(str(box.root / "api"))
    write(file, '{ // Ours\n"folders": [{"path": "work/shop"}, /* and */ {"uri": "' + api + '"},]}')
    write(writer.window / "workspace.json", encoded({"workspace": uri(str(file))}))
    assert [len(Saved(folder).sessions) for folder in (box.project, box.root / "api", box.root / "web")] == [1, 1, 0]


def test_a_window_in_wsl(box):
    writer = VsCodeJson(box).talk("Start").save()
    remote = uri(writer.directory).replace("file://", "vscode-remote://wsl%2Bubuntu")
    write(writer.window / "workspace.json", encoded({"folder": remote}))
    assert Saved(box.project).said() == ["user: Start"]


def test_an_empty_window_has_no_project_and_an_empty_chat_is_no_problem(box):
    writer = VsCodeJson(box).save()
    assert Saved(box.project).problems == []
    writer.file = writer.window.parents[1] / "globalStorage/emptyWindowChatSessions/loose.json"
    writer.talk("Start").save()
    assert (list(Saved(box.project).sessions), list(Saved().sessions)) == ([], ["loose"])


def test_a_document_beyond_the_size_limit_is_reported(box, monkeypatch):
    writer = VsCodeJson(box).talk("word " * (1 << 18)).save()
    monkeypatch.setattr(jsonl, "MAX_DOCUMENT_BYTES", 1 << 20)
    assert Saved().problems == [f"{writer.file} cannot be read: it is larger than 1 MB"]


@pytest.mark.parametrize(
    ("verdict", "outcome", "said"),
    [
        (None, "unknown", []),
        ({"rejected": False, "action": "Implement"}, "applied", []),
        ({"rejected": False, "actionId": "interactive", "feedback": "And log it"}, "applied", ["user: And log it"]),
        ({"rejected": False, "feedback": "Too slow"}, "rejected", ["rejection: Too slow"]),
        ({"rejected": True}, "rejected", []),
    ],
)
def test_a_plan_review(box, verdict, outcome, said):
    writer = VsCodeLog(box).talk("Start")
    writer.respond({"kind": "planReview", "title": "Review", "content": "Flush hourly.", "data": verdict})
    saved = Saved(writer.save().directory)
    assert (saved.said()[1:], saved.calls[0].outcome, saved.problems) == (["plan: Flush hourly.", *said], outcome, [])


def test_answers_go_by_their_labels_and_autopilots_are_not_the_users(box):
    writer, options = VsCodeLog(box).talk("Start"), [{"label": "Redis", "value": "r"}, {"label": "Disk", "value": "d"}]
    questions = [{"id": id, "title": "Store", "message": {"value": "Where?"}, "options": options} for id in "ab"]
    answers = {"a": {"selectedValue": "r"}, "b": {"freeformValue": "The user is not available to respond now."}}
    writer.respond({"kind": "questionCarousel", "questions": questions, "data": answers})
    (choice,) = Saved(writer.save().directory).turns[-1].choices
    assert (choice.question, choice.answer, choice.alternatives) == ("Where?", "Redis", ("Disk",))


def test_subagents_reports_outside_edits_and_hidden_requests(box):
    writer = VsCodeJson(box).talk("Start")
    subagent = {"kind": "subagent", "prompt": "Find the TTL", "result": "Five."}
    writer.tool("runSubagent", toolCallId="t", toolSpecificData=subagent)
    moved = {"editKind": "rename", "uri": writer.uri("b.py"), "originalUri": writer.uri("a.py")}
    writer.respond({"kind": "externalEdit"} | moved, {"kind": "systemNotification", "content": {"value": "All done"}})
    rounds = [{"toolCalls": [{"name": "task_complete", "arguments": '{"summary": "It is five."}'}]}]
    writer.user("Go on by yourself", requestHiddenFromTranscript=True, result={"metadata": {"toolCallRounds": rounds}})
    saved = Saved(writer.save().directory)
    assert saved.said()[1:] == ["subagent/user: Find the TTL", "subagent/assistant: Five.", "assistant: It is five."]
    (touch,) = touches_read(writer)
    assert (touch.action, touch.path[-4:], touch.moved_from[-4:], saved.problems) == ("move", "b.py", "a.py", [])


def test_the_event_log_marks_neither_subagents_nor_the_terminals_notices(box):
    writer = VsCodeEvents(box).talk("Start")
    writer.event("tool.execution_start", toolCallId="t", toolName="runSubagent", arguments={"prompt": "Find the TTL"})
    writer.talk("Find the TTL", "Five.").event("tool.execution_complete", toolCallId="t", success=True)
    writer.say("It is five.")
    writer.talk("[Terminal 1f-2 notification: command completed.]\nTerminal output:\nhidden", "It passed.")
    assert Saved(writer.save().directory).said()[1:] == [
        *("subagent/user: Find the TTL", "subagent/assistant: Five."),
        *("assistant: It is five.", "assistant: It passed."),
    ]


def test_the_tasks_of_parallel_subagents_are_not_the_users(box):
    writer, tasks = VsCodeEvents(box).talk("Start"), ("Find the TTL", "Find the tax", "Find the banner")
    for task in tasks:
        writer.event("tool.execution_start", toolCallId=task, toolName="runSubagent", arguments={"prompt": task})
    for task in tasks:
        writer.user(task)
    assert sorted(Saved(writer.save().directory).said()) == [
        *sorted(f"subagent/user: {t}" for t in tasks),
        "user: Start",
    ]


def test_a_chat_names_its_own_folder_branch_and_remote(box):
    writer = VsCodeJson(box, box.root / "agents").talk("Start")
    repository = {"remoteUrl": "git@example.org:acme/shop.git", "localBranch": "cache"}
    writer.header |= {"workingDirectory": uri(str(box.project)), "repoData": repository}
    writer.save()
    assert Saved(box.project).session.branch == "cache"
    reader = readers()["vscode-chat"]
    (source,) = reader.discover(writer.window.parents[1], [])
    assert reader.read(source, None).remote == repository["remoteUrl"]


@pytest.mark.needs_posix("the hash is of a path on the server")
@pytest.mark.parametrize(("host", "authority"), [("WSL: Ubuntu", "wsl+ubuntu"), ("SSH: build", "ssh-remote+build")])
def test_a_served_chat_is_placed_by_the_hash_of_its_window(box, host, authority):
    ours, namesake = box.root / "my café", box.root / "other" / "my café"
    namesake.mkdir(parents=True)
    ours.mkdir()
    serve(VsCodeEvents(box, ours), f"my café [{host}]", authority).talk("Start").save()
    assert [len(Saved(folder).sessions) for folder in (namesake, ours)] == [0, 1]


@pytest.mark.parametrize("label", ["shop", "shop [Dev Container: Python [3]]", "shop [SSH: me@build]"])
def test_a_served_chat_is_placed_by_its_files_or_those_of_its_window(box, label):
    serve(VsCodeEvents(box, session=OTHER), label).talk("What is a cart?").save()
    writer = serve(VsCodeEvents(box), label).talk("Start")
    writer.read("../notes/carts.md")
    writer.edit("shop/cart.py", "5", "60")
    writer.save()
    sessions = Saved(box.project).sessions
    assert {id: session.directory for id, session in sessions.items()} == dict.fromkeys(
        (SESSION, OTHER), canonical_path(writer.directory)
    )


def test_a_served_chat_is_not_placed_by_a_name_alone(box):
    serve(VsCodeEvents(box), "shop [Dev Container]").talk("Start").save()
    assert (list(Saved(box.project).sessions), list(Saved().sessions)) == ([], [SESSION])


def test_a_served_multi_root_window(box):
    writer, file = serve(VsCodeEvents(box), "").talk("Start").save(), box.root / "both.code-workspace"
    write(file, '{"folders": [{"path": "work/shop"}]}')
    configuration = uri(str(file)).replace("file://", "vscode-remote://ssh-remote%2Bbuild")
    write(writer.window / "meta.json", encoded({"name": "both (Workspace)", "configuration": configuration}))
    assert Saved(box.project).said() == ["user: Start"]


@pytest.mark.parametrize("origin", [str, lambda path: json.dumps({"hostPath": str(path)})])
def test_a_dev_containers_chat_belongs_to_the_folder_that_it_mounts(box, origin):
    writer = VsCodeJson(box, "/workspaces/store").talk("Start")
    writer.edit("cart.py", "5", "60")
    folder = f"vscode-remote://dev-container%2B{origin(box.project).encode().hex()}/workspaces/store"
    write(writer.save().window / "workspace.json", encoded({"folder": folder}))
    assert Saved(box.project).calls[0].touches[0].path == canonical_path(str(box.project / "cart.py"))
