import json
from contextlib import closing

import pytest

from backstory.sources.toolkit import databases
from support.agents import CursorCli, CursorEditor, CursorTranscript
from support.agents.cursor import database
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
    writer = CursorTranscript(box)
    text = (
        "\ufeffuser:\n<user_query>\nRaise it\n</user_query>\n\nassistant:\n[Thinking] hidden\n  hidden\nLooking.\n"
        "[Tool call] StrReplace\n  path: cart.py\n  old_string: 5\n  new_string: 60\n\n"
        "[Tool result] StrReplace\n  hidden\n\nDone."
    )
    write(writer.file.parent.with_suffix(".txt"), text.replace("\n", newline))
    assert Saved(box.project).said() == ["user: Raise it", "assistant: Looking.", "assistant: Done."]
    assert sorted(changes(touches_read(writer)[0])) == ["+60", "-5"]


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
