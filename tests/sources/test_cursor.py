import json
from contextlib import closing

import pytest

from backstory.sources.toolkit import calls, databases
from support.agents import CursorCli, CursorEditor, CursorTranscript
from support.agents.cursor import CursorText, database, save_in_window
from support.agents.vscode import uri, window
from support.agents.writer import OTHER, SESSION, Saved, changes, encoded, patch, touches_read, write
from support.sandbox import START


def test_one_chat_in_three_stores_is_saved_once_and_learns_its_outcomes(box):
    def story(writer):
        writer.talk("Raise the TTL", "Looking.").edit("cart.py", "5", "60")
        return Saved(writer.save().directory)

    first, _, last = (story(format(box)) for format in (CursorTranscript, CursorCli, CursorEditor))
    assert [(turn.id, turn.rewound) for turn in last.turns] == [(turn.id, False) for turn in first.turns]
    assert (first.calls[0].outcome, last.calls[0].outcome) == ("unknown", "applied")


def test_a_chat_whose_messages_are_not_in_the_database_comes_from_its_transcript(box):
    editor = CursorEditor(box)
    editor.chat["name"] = "Cart TTL"
    editor.save()
    CursorTranscript(box).talk("Start").save()
    assert (Saved().said(), Saved().session.title) == (["user: Start"], "Cart TTL")


def test_one_prompt_put_to_two_models_is_two_whole_chats(box):
    for session in (SESSION, OTHER):
        CursorTranscript(box, session=session).talk("Start", "Ready.").save()
    assert [len(turns) for turns in Saved().turns_of.values()] == [2, 2]


def test_a_time_is_read_from_the_tag_or_marked_as_guessed(box):
    CursorTranscript(box).talk("Start").save()
    untimed = CursorTranscript(box, session=OTHER)
    untimed.add("user", {"type": "text", "text": "<user_query>Start</user_query>"})
    sessions = Saved(untimed.save().directory).sessions
    assert (sessions[SESSION].started, sessions[SESSION].time_guessed, sessions[OTHER].time_guessed) == (
        START + 300,
        False,
        True,
    )


def test_subagents_and_patches(box):
    parent, child = CursorTranscript(box).talk("Start").save(), CursorTranscript(box, session=OTHER).talk("Fix it")
    child.tool("ApplyPatch", patch("a.py", "1", "2"))
    child.file = parent.file.parent / "subagents" / child.file.name
    assert Saved(child.save().directory).said() == ["user: Start", "subagent/user: Fix it"]
    assert list(map(changes, touches_read(child))) == [["-1", "+2"]]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_text_form(box, newline):
    writer = CursorText(box).talk("Raise it", "Looking.")
    writer.edit("cart.py", "a = 5\nb = 5", "a = 60\n\nb = 60")
    writer.tool("TodoWrite", {"todos": [{"id": "1", "content": "Test it", "status": "pending"}], "merge": True})
    writer.say("Done.\n\nBoth are 60:\n- a\n- b")
    write(writer.file, "\ufeff" + writer.content(None).decode().replace("\n", newline))
    saved = Saved(box.project)
    assert saved.said() == ["user: Raise it", "assistant: Looking.", "assistant: Done.\n\nBoth are 60:\n- a\n- b"]
    assert sorted(changes(touches_read(writer)[0])) == ["+", "+a = 60", "+b = 60", "-a = 5", "-b = 5"]
    assert ([todo.text for todo in saved.calls[1].todos], saved.calls[1].replaces_todos) == (["Test it"], False)


@pytest.mark.parametrize(
    "content",
    [
        "import os\n\n\ndef main():\n    pass",
        "a {\n  color: red;\n}",
        "permissions:\n  contents: read\n  path: other.py",
        "roles:\nassistant:\n  name: Bot\n\nuser:\n  name: Ada",
    ],
)
def test_a_written_file_runs_on_to_the_next_marker(box, content):
    writer = CursorText(box).talk("Start")
    writer.tool("Write", {"path": "a.txt", "contents": content})
    assert Saved(writer.save().directory).said() == ["user: Start"]
    (touch,) = touches_read(writer)
    assert (touch.path.endswith("/a.txt"), changes(touch)) == (True, [f"+{line}" for line in content.split("\n")])


def test_a_command_may_write_lines_that_look_like_its_arguments(box):
    writer = CursorText(box).talk("Start")
    writer.tool("Shell", {"command": "cat > a.yml <<E\nx:\n  description: y\nE", "description": "Write it"})
    assert changes(touches_read(writer.save())[0]) == ["+x:", "+  description: y"]


@pytest.mark.parametrize(
    "thought",
    ["Hm.\n\nNext I look.", "Plan:\n1. Look.\nThen edit", "So:\n```\nA.\nB\n```", "So:\nIt holds.\n\nOr not."],
)
def test_a_thought_that_no_reply_follows_is_left_out_whole(box, thought):
    writer = CursorText(box).talk("Start")
    writer.say("[Tool call] Read\n  path: a.py\n\n[Tool result] Read\nhidden", thought)
    assert Saved(writer.save().directory).said() == ["user: Start"]


@pytest.mark.parametrize("reply", ["I will read it:", "Two steps:\n- a\n- b"])
@pytest.mark.parametrize("thought", ["Plan:\n1. Look\n2. Edit", "Plan:\n- Look.", "Hm.\n\nLet me do it:", "Fine.  "])
def test_a_reply_is_found_however_its_thought_ends(box, thought, reply):
    writer = CursorText(box).talk("Start")
    writer.say(reply, thought)
    assert Saved(writer.save().directory).said() == ["user: Start", f"assistant: {reply}"]


def test_a_transcript_that_the_user_pasted_stays_their_text(box):
    pasted = "Why this?\n\nassistant:\n[Tool call] Delete\n  path: a.py"
    saved = Saved(CursorText(box).talk(pasted).save().directory)
    assert (saved.said(), saved.calls) == ([f"user: {pasted}"], [])


def test_a_commands_output_comes_without_the_words_around_it(box, monkeypatch):
    seen, shell_result = [], calls.shell_result
    monkeypatch.setattr(calls, "shell_result", lambda *given: seen.append(given) or shell_result(*given))
    writer = CursorCli(box).talk("Start")
    writer.shell("pytest", "1 failed", status=1)
    assert ([call.outcome for call in Saved(writer.save().directory).calls], seen) == (
        ["failed"],
        [("1", "1 failed\n")],
    )


def test_the_chat_panel_of_2024(box):
    said = [("user", "Why 5?"), ("ai", "It is the default."), ("user", "typed and not sent")]
    tab = {"tabId": SESSION, "chatTitle": "TTL", "lastSendTime": START * 1000}
    tab["bubbles"] = [{"type": type, "text": text} for type, text in said]
    writer = CursorEditor(box)
    database(writer.file, "ItemTable(key, value)").close()
    save_in_window(writer, tabs=[tab, {"tabId": OTHER, "bubbles": [{"type": "user"}]}])
    saved = Saved(box.project)
    assert saved.said() == ["user: Why 5?", "assistant: It is the default."]
    assert (saved.session.title, saved.session.started, saved.problems) == ("TTL", START, [])
    save_in_window(writer, tabs=[tab, {"tabId": OTHER, "bubbles": tab["bubbles"]}])
    assert Saved(box.project).sources_read == 1


def test_the_composer_of_2024_and_its_later_copy_are_one_chat(box):
    writer = CursorEditor(box)
    file = uri(writer.path("cart.py"))
    versions = [
        {"version": number, "content": f"// ... existing code ...\nTTL = {number}", "status": status}
        for number, status in enumerate(["rejected", "outdated", "accepted"])
    ]
    blocks = [{"uri": {"external": file}, "version": number} for number in range(3)]
    conversation = [{"type": 1, "text": "Raise it"}, {"type": 2, "text": "Here.", "codeBlocks": blocks}]
    chat = {"composerId": SESSION, "conversation": conversation, "codeBlockData": {file: versions}}
    save_in_window(writer, composers=[chat])
    saved = Saved(box.project)
    assert [call.outcome for call in saved.calls] == ["rejected", "unknown", "applied"]
    assert changes(touches_read(writer)[2]) == ["+TTL = 2"]
    writer.chat = chat
    assert Saved(writer.save().directory).turns == saved.turns


@pytest.mark.parametrize("damage", ["row", "file"])
def test_a_damaged_window_is_reported_and_costs_only_itself(box, damage):
    file = save_in_window(CursorEditor(box).talk("Start").save())
    with closing(database(file)) as db:
        db.execute("""INSERT INTO ItemTable VALUES ('composer.composerData', '{"allComposers": [{')""")
    if damage == "file":
        write(file, "This is no database. " * 9)
    saved = Saved(box.project)
    assert (saved.said(), len(saved.problems)) == (["user: Start"], 1)


def test_directories_with_one_slug_are_told_apart_by_the_files_named(box):
    ours, theirs = box.root / "a-b", box.root / "a" / "b"
    writer = CursorTranscript(box, theirs).talk("Start")
    writer.read("x.py")
    writer.save()
    assert (len(Saved(ours).sessions), len(Saved(theirs).sessions)) == (0, 1)


def test_a_subfolders_transcript_is_found_on_disk(box):
    (box.project / "my.api").mkdir()
    CursorTranscript(box, box.project / "my.api").talk("Start").save()
    assert Saved(box.project).said() == ["user: Start"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("composer.composerData", {"allComposers": [{"composerId": SESSION}]}),
        ("workbench.panel.composerChatViewPane.1", {f"workbench.panel.aichat.view.{SESSION}": {}}),
        (None, None),
    ],
)
def test_older_links_from_a_chat_to_its_project(box, key, value):
    writer = CursorEditor(box).talk("Start")
    del writer.chat["workspaceIdentifier"]
    with closing(database(window(writer, "Cursor") / "state.vscdb", "ItemTable(key, value)")) as db:
        db.execute("INSERT INTO ItemTable VALUES (?, ?)", (key, json.dumps(value)))
    writer.records[0]["workspaceUris"] = [] if key else [uri(writer.directory)]
    assert Saved(writer.save().directory).said() == ["user: Start"]


def test_the_oldest_rows_hold_everything_inline(box):
    writer = CursorEditor(box)
    call = {
        "name": "edit_file",
        "status": "completed",
        "rawArgs": json.dumps({"target_file": "a.py", "code_edit": "// ... existing code ...\nx = 1"}),
    }
    reply = {"type": 2, "capabilities": [{"data": {"bubbleDataMap": json.dumps({"b": call})}}]}
    writer.chat["conversation"] = [{"type": 1, "rawText": "Start"}, reply]
    assert Saved(writer.save().directory).said() == ["user: Start"]
    assert changes(touches_read(writer)[0]) == ["+x = 1"]


def test_a_live_database_is_read_through_its_log_one_changed_chat_at_a_time(box):
    chats = [CursorEditor(box, session=f"chat-{number}").talk(f"Start {number}") for number in range(8)]
    with closing(chats[0].connect()) as cursor:
        cursor.execute("INSERT INTO cursorDiskKV VALUES ('composerData:empty', NULL)")
        for chat in chats:
            chat.save()
        assert len(Saved().sessions) == 8
        cursor.execute("INSERT INTO cursorDiskKV VALUES ('checkpointId:1', 'unrelated')")
        assert Saved().sources_read == 0
        chats[7].records[0]["text"] = "Start over"
        chats[7].save()
        state = databases.state_of(chats[0].file)
        cursor.execute("BEGIN IMMEDIATE")
        saved = Saved()
        assert databases.state_of(chats[0].file) == state
    assert (saved.sources_read, len(saved.sessions), saved.problems) == (1, 8, [])
    assert saved.said("chat-7") == ["user: Start 7 (rewound)", "user: Start over"]


def test_an_unknown_schema_is_reported_and_the_transcripts_are_still_read(box):
    database(CursorEditor(box).file, "somethingNew(key, value)").close()
    CursorTranscript(box).talk("Start").save()
    saved = Saved()
    assert saved.said() == ["user: Start"]
    assert "no such table: cursorDiskKV" in saved.problems[0]


def test_plans_and_questions(box):
    writer = CursorEditor(box).talk("Start")
    question = {"id": "q", "prompt": "Where?", "options": [{"id": "r", "label": "Redis"}]}
    writer.tool(
        "ask_question", {"questions": [question]}, {"answers": [{"questionId": "q", "selectedOptionIds": ["r"]}]}
    )
    writer.tool("create_plan", {"plan": "Use Redis."}, {})
    assert Saved(writer.save(encoded).directory).said()[1:] == ["answer: Where?\n→ Redis", "plan: Use Redis."]
