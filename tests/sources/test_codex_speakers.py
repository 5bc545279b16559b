"""Whose words are whose in Codex's threads."""

import json
import os

import pytest
from msgspec.structs import replace

from backstory.citations import Citation
from backstory.library.erasure import forgetting
from backstory.notes import cited_turns
from backstory.sources import readers
from support.agents import ClaudeCode, Codex, CodexPaginated
from support.agents.writer import OTHER, SESSION, Saved, encoded, write
from support.sandbox import START

HEARTBEAT = "<heartbeat>\n  <automation_id>ci</automation_id>\n  {}\n</heartbeat>"
COMMENT = "## User Comment {}\nFile: cart.py\nLines: 3\nComment:\n{}\n\n"


def reply_to(question, answer):
    replies = json.dumps(
        [{"questionItemId": '["request_user_input_async","c",0]', "question": question, "answer": answer}]
    )
    return f"<send_user_message_question_reply>\n{replies}\n</send_user_message_question_reply>"


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        ("\n# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\n## My request:\nFix it\n", "user: Fix it"),
        (
            '<in-app-browser-context source="x">\nurl\n</in-app-browser-context>\n\n## My request:\nFix it',
            "user: Fix it",
        ),
        (f"# Diff comments:\n\n{COMMENT.format(1, 'No')}{COMMENT.format(2, 'Yes')}## My request:\n", "user: No\n\nYes"),
        (f"# Diff comments:\n\n{COMMENT.format(1, 'Too low')}## My request for Codex:\n", "user: Too low"),
        (
            '# Response annotations:\n<response-annotations>\n[{"text": "Theirs", "annotation": "Why?"}]\n'
            "</response-annotations>\n\n## My request:\nExplain",
            "user: Why?\n\nExplain",
        ),
        ("PLEASE IMPLEMENT THIS PLAN:\n# Carts\n\nRaise it.", "plan: # Carts\n\nRaise it."),
        ("A previous agent produced the plan below for you.\n\n# Carts", "plan: # Carts"),
    ],
)
def test_the_users_words_are_taken_out_of_the_apps_wrapping(box, sent, shown):
    Codex(box).talk(sent).save()
    assert Saved().said() == [shown]


@pytest.mark.parametrize(
    "typed",
    [
        "Carts expire.\n\n## My request:\nFix it",
        "# Carts\n\nThey expire.\n\n## My request:\nFix it",
        "<heartbeat>30</heartbeat> is too slow",
        f"Why do I see {reply_to('Where?', 'Here')}",
        "<send_user_message_question_reply>Use Redis</send_user_message_question_reply>",
    ],
)
def test_a_prompt_that_only_looks_wrapped_is_kept_whole(box, typed):
    Codex(box).talk(typed).save()
    assert Saved().said() == [f"user: {typed}"]


def test_replies_keep_the_ids_that_they_had_while_the_wrapping_was_shown(box):
    writer = Codex(box).talk("# Files:\n\n## My request:\nFix it", "Fixed.", HEARTBEAT.format(""), "Green.")
    writer.talk(reply_to("Where?", "Here"), "Good.").save()
    released = ["305cddb7a1eb", "f6dcc7e07dfa", "1b84a738030a", "d15edb1e16ef", "05e98dd149d4"]
    assert [turn.id for turn in Saved().turns] == released


@pytest.mark.parametrize("read_between", [False, True])
def test_a_question_that_is_answered_later(box, read_between):
    writer = Codex(box).talk("Cache it")
    writer.event("agent_message", message="Where?", questions=[{"title": "Where?", "options": ["Redis", "Memory"]}])
    for prompt in ("Be quick", reply_to("Where?", "Redis") + "\nAnd test it"):
        writer.talk(prompt).save()
        if read_between:
            Saved()
    writer.say("Done.")
    saved = Saved(writer.save().directory)
    assert saved.said()[2:] == ["user: Be quick", "answer: Where?\n→ Redis", "user: And test it", "assistant: Done."]
    assert [choice.alternatives for turn in saved.turns for choice in turn.choices] == [("Memory",)]


def test_heartbeats_are_not_prompts_but_what_they_find_is_kept(box):
    beat, note = (
        HEARTBEAT.format("<instructions>Check CI</instructions>"),
        "<decision>{}</decision><message>{}</message>",
    )
    writer = Codex(box).talk("Watch CI", "I will.", beat, HEARTBEAT.format(note.format("DONT_NOTIFY", "Nothing new.")))
    writer.talk(beat, HEARTBEAT.format(note.format("NOTIFY", "CI is red.")))
    writer.talk(beat, "I mended it.\n\n" + HEARTBEAT.format(note.format("NOTIFY", "Mended."))).save()
    assert Saved().said() == [
        "user: Watch CI",
        "assistant: I will.",
        "assistant: CI is red.",
        "assistant: I mended it.",
    ]


def test_rolling_a_heartbeat_back_spares_what_came_before(box):
    writer = Codex(box).talk("Watch CI", "I will.", HEARTBEAT.format(""), "Red.")
    writer.event("thread_rolled_back", num_turns=1)
    assert Saved(writer.save().directory).said() == [
        "user: Watch CI",
        "assistant: I will.",
        "assistant: Red. (rewound)",
    ]


@pytest.mark.parametrize(
    "meta",
    [
        {"source": {"subagent": {"other": "guardian"}}, "parent_thread_id": SESSION},
        {"source": {"subagent": {"other": "guardian"}}},
        {"source": {"internal": "guardian"}},
        {"source": {"subagent": "memory_consolidation"}},
    ],
)
def test_codexs_talk_with_itself_is_left_out(box, meta):
    Codex(box).talk("Clean up").save()
    Codex(box, session=OTHER, meta=meta).talk("Assess this action", '{"outcome": "deny"}').save()
    saved = Saved()
    assert (saved.said(), saved.problems) == (["user: Clean up"], [])


@pytest.mark.parametrize("is_flagged", [False, True])
def test_a_compactions_summary_is_no_reply(box, is_flagged):
    writer = Codex(box).talk("Cache it", "Cached.")
    writer.add("compacted", {"message": "So far: Cached."})
    writer.message("assistant", "We cached it.")
    writer.records[-1]["metadata"] = {"compaction_output": is_flagged}
    writer.add("compacted", {"message": "" if is_flagged else "So far:\nWe cached it."})
    assert Saved(writer.save().directory).said()[1:] == ["assistant: Cached.", "compaction: ", "compaction: "]


def test_goals_commands_and_reviews_are_shown_as_typed(box):
    writer = Codex(box)
    for objective, turn in (("Pass the tests", None), ("Pass the tests", None), ("The agent's own", "t")):
        writer.event("thread_goal_updated", turnId=turn, goal={"objective": objective, "createdAt": START})
    writer.event("item_completed", item={"type": "CommandExecution", "command": ["env"], "source": "user_shell"})
    writer.message(
        "user", "<user_shell_command>\n<command>\nenv\n</command>\n<result>A=1</result></user_shell_command>"
    )
    writer.event("entered_review_mode", target={"type": "uncommittedChanges"}, user_facing_hint="current changes")
    writer.talk("Review the code and give findings").talk("Review the code and give findings")
    writer.event("exited_review_mode")
    texts = [turn.text for turn in Saved(writer.talk("Thanks").save().directory).turns]
    assert texts == ["/goal Pass the tests", "! env", "/review current changes", "Thanks"]


@pytest.mark.parametrize(("sealed", "title"), [("Find the TTL", "Find the TTL"), ("gAAAAABo-x_Y==", "It is five")])
def test_a_subagent_whose_parent_is_gone_is_named_by_its_task_if_that_can_be_read(box, sealed, title):
    writer = CodexPaginated(box, session=OTHER, meta={"parent_thread_id": SESSION})
    content = [{"text": "Message Type: NEW_TASK\nSender: /root\nPayload:\n"}, {"encrypted_content": sealed}]
    writer.item("agent_message", id="m", content=content)
    writer.say("It is five.")
    saved = Saved(writer.save().directory)
    assert saved.session.title == title
    assert not any(turn.is_prompt for turn in saved.turns)


def test_a_subagent_does_not_rename_a_saved_parent_whose_file_is_gone(box):
    parent = Codex(box).talk("Cache the prices").save()
    Saved()
    parent.file.unlink()
    Codex(box, session=OTHER, meta={"parent_thread_id": SESSION}).talk("Find the TTL").save()
    assert Saved().session.title == "Cache the prices"


class TestImports:
    @pytest.fixture
    def original(self, box):
        return ClaudeCode(box).talk("Cache it", "Cached.").save()

    @pytest.fixture
    def copy(self, box, original):
        writer = Codex(box, session=OTHER)
        writer.event("task_started", turn_id="external-import-turn-1", started_at=START - 1000)
        for role, text in (
            ("user", "<system-reminder>Be brief</system-reminder>\nCache it"),
            ("assistant", "Cached.\n\n[external_agent_tool_call: Bash]\ncommand: env\n[/external_agent_tool_call]"),
            ("assistant", "[external_agent_tool_result]\nA=1\n[/external_agent_tool_result]"),
        ):
            writer.shown(role.replace("assistant", "agent"), text)
            writer.message(role, text)
        writer.shown("agent", "<EXTERNAL SESSION IMPORTED>")
        self.ledger = box.home / ".codex/external_agent_session_imports.json"
        write(self.ledger, encoded({"records": [{"source_path": str(original.file), "imported_thread_id": OTHER}]}))
        return writer.save()

    def test_only_what_went_on_in_codex_is_added(self, original, copy):
        saved = Saved()
        assert (list(saved.sessions), saved.problems) == ([SESSION], [])
        original.file.unlink()
        saved = Saved(copy.talk("Go on", "Done.").save().directory)
        assert saved.said(OTHER) == ["user: Go on", "assistant: Done."]
        assert saved.sessions[OTHER].forked_from == SESSION

    def test_the_copy_stands_in_for_an_original_that_was_never_saved(self, original, copy):
        original.file.unlink()
        assert Saved().session.started == START - 1000
        assert Saved(copy.talk("Go on").save().directory).said() == [
            "user: Cache it",
            "assistant: Cached.",
            "user: Go on",
        ]

    def test_one_from_another_project_is_not_lost_by_being_passed_over(self, box, original, copy):
        original.file.unlink()
        (box.home / "elsewhere").mkdir()
        assert not Saved(str(box.home / "elsewhere")).sessions
        assert Saved(copy.directory).said() == ["user: Cache it", "assistant: Cached."]

    def test_a_better_reader_does_not_double_a_saved_original_that_is_gone(self, original, copy, monkeypatch):
        Saved(copy.talk("Go on").save().directory)
        original.file.unlink()
        monkeypatch.setitem(readers(), "codex", replace(readers()["codex"], version=99))
        assert Saved().said(OTHER) == ["user: Go on"]

    def test_the_copy_stands_in_until_the_original_is_found_and_its_citations_hold(self, box, original, copy):
        elsewhere = original.file.rename(box.home / original.file.name)
        write(self.ledger, encoded({"records": [{"source_path": str(elsewhere), "imported_thread_id": OTHER}]}))
        _, reply, own = box.turns(copy.talk("Go on").save())
        assert box.index().library.place_of(Saved().sessions[OTHER], reply) == reply.id
        elsewhere.rename(original.file)
        assert box.turns(copy) == [own]
        history = box.index()
        cited = cited_turns.resolve(history.decisions, Citation(OTHER, reply.id))
        assert cited_turns.exchange(history.library, cited) == ["", "**Codex**", "> Cached."]
        assert history.library.place_of(cited.session, cited.turn) == own.id

    @pytest.mark.parametrize("is_copy_saved", [False, True])
    @pytest.mark.parametrize("keep_shared", [False, True])
    def test_forgetting_the_original_forgets_the_copy_unless_it_is_spared(self, box, copy, is_copy_saved, keep_shared):
        copy.talk("Go on").save()
        if not is_copy_saved:
            copy.file.unlink()
        library = box.index().library
        originals = [library.session(SESSION)]
        assert [each.id for each in forgetting.sharers(library, originals)] == [OTHER] * is_copy_saved
        forgetting.forget(library, originals, keep_shared=keep_shared)
        copy.records[0]["payload"]["rewritten"] = True
        copy.save()
        spared = ["Cache it", "Cached."] * (keep_shared and is_copy_saved)
        assert [turn.text for turn in box.turns(copy)] == [*spared, "Go on"]

    def test_a_new_copy_waits_for_the_note_of_its_origin(self, copy):
        self.ledger.unlink()
        os.utime(copy.file)
        saved = Saved()
        assert (list(saved.sessions), saved.problems) == ([SESSION], [])
        copy.save()
        assert OTHER in Saved().sessions, "one that is never noted is kept"
