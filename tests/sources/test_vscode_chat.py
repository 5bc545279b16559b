import pytest

from backstory.sources.toolkit import jsonl
from support.agents import VsCodeEvents, VsCodeJson, VsCodeLog
from support.agents.vscode import uri
from support.agents.writer import Saved, changes, encoded, touches_read, write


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
