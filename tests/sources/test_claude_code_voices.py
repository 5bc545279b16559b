"""Whose words are whose in Claude Code's records: queued messages, rejections, answers, and other agents."""

import json

import pytest

from backstory.sources import readers
from support.agents.writer import Saved

REJECTED = "The user doesn't want to proceed with this tool use."
BY_USER = {"permissionDecision": {"decision": "reject", "source": "user_reject"}}
BY_HOST = BY_USER | {"holdsPersonsWords": True}
CLARIFY = "The user wants to clarify these questions.\n- Which store?\n  (No answer provided)"
QUESTIONS = {"questions": [{"question": "Which store?", "options": [{"label": "Redis"}]}]}


def queue(session, operation, content=None, **fields):
    parent = session.parent
    session.record("queue-operation", uuid=None, operation=operation, content=content, **fields)
    session.parent = parent


def attach(session, prompt, **fields):
    session.record("attachment", attachment={"type": "queued_command", "prompt": prompt} | fields)


def said_line_by_line(box, session):
    """It must be the same wherever a reading ends."""
    lines = session.file.read_bytes().splitlines(keepends=True)
    session.file.write_bytes(b"")
    for line in lines:
        with session.file.open("ab") as file:
            file.write(line)
        saved = Saved()
    assert saved.turns == Saved(data=box.root / "fresh").turns
    return saved.said()


def test_messages_that_only_the_queue_recorded_are_kept(box):
    session = box.session("Start")
    queue(session, "enqueue", "Use tabs")
    queue(session, "enqueue", json.dumps({"task_id": "t1", "description": "Run the tests"}))
    session.say("Reading.")
    for content in ("/model", "/review 12", "/tmp/a.png is blurred"):
        queue(session, "enqueue", content)
    session.read("a.py")
    queue(session, "remove")
    queue(session, "remove")
    session.say("With tabs.")
    assert said_line_by_line(box, session)[1:] == [
        "assistant: Reading.",
        "user: Use tabs",
        "user: /tmp/a.png is blurred",
        "assistant: With tabs.",
    ]


@pytest.mark.parametrize("attached", ["Use tabs", "Use tabs [Image #1]"])
def test_a_queued_message_is_not_doubled_by_an_attachment_that_is_written_late(box, attached):
    session = box.session("Start")
    queue(session, "enqueue", "Use tabs")
    session.time += 100
    queue(session, "remove")
    session.time -= 100
    session.read("a.py")
    attach(session, attached)
    session.time += 200
    session.say("With tabs.")
    assert said_line_by_line(box, session) == ["user: Start", f"user: {attached}", "assistant: With tabs."]


@pytest.mark.parametrize(
    ("leaving", "fields"), [("dequeue", {}), ("popAll", {}), ("remove", {"content": "Use tabs", "reason": "cancelled"})]
)
def test_a_message_that_left_the_queue_another_way_does_not_join_a_later_turn(box, leaving, fields):
    session = box.session("Start", "Ready.")
    queue(session, "enqueue", "Use tabs")
    queue(session, leaving, **fields)
    session.user("Use tabs, please")
    queue(session, "enqueue", "<task-notification>Done")
    queue(session, "remove")
    session.say("With tabs.")
    assert said_line_by_line(box, session)[2:] == ["user: Use tabs, please", "assistant: With tabs."]


def test_a_message_left_in_the_queue_does_not_hold_the_checkpoint_back(box):
    session = box.session("Start")
    queue(session, "enqueue", "Use tabs")
    for prompt in ("One", "Two"):
        session.user(prompt)
    size = session.file.stat().st_size
    session.user("Three")
    reader = readers()["claude-code"]
    (source,) = reader.discover(box.home / ".claude", [])
    assert reader.read(source, None).checkpoint.offset == size


@pytest.mark.parametrize(
    ("text", "fields", "outcome", "reason"),
    [
        (f"{REJECTED} The user provided the following reason for the rejection:  Not yet", {}, "rejected", "Not yet"),
        ("Worded anew: User ids stay", BY_USER | {"userFeedback": "User ids stay"}, "rejected", "User ids stay"),
        ("Not yet", BY_HOST, "rejected", "Not yet"),
        ("User chose to go on planning", BY_HOST, "rejected", None),
        (REJECTED, BY_HOST, "rejected", None),
        ("Worded anew", {"toolDenialKind": "user-rejected"}, "rejected", None),
        (f"{REJECTED} the user said:\n{CLARIFY}", {}, "rejected", None),
        (REJECTED, BY_USER | {"userFeedback": CLARIFY}, "rejected", None),
        ("A hook says no", {"permissionDecision": {"decision": "reject", "source": "hook"}}, "failed", None),
        ("Exit code 1\nthe user said: no", {}, "failed", None),
        ("[Tool call interrupted: the session ended]", {}, "unknown", None),
    ],
)
def test_rejections(box, text, fields, outcome, reason):
    session = box.session("Start")
    session.extra = fields
    session.tool("Bash", {"command": "make"}, text, error=True)
    saved = Saved()
    assert (saved.calls[0].outcome, saved.said()[1:]) == (outcome, [f"rejection: {reason}"] * bool(reason))


@pytest.mark.parametrize(("approved", "by_user"), [("Flush daily.", ["Flush daily."]), ("Flush hourly.\n", [])])
def test_a_plan_that_the_user_edited_follows_the_proposed_one(box, approved, by_user):
    box.session().tool("ExitPlanMode", {"plan": "Flush hourly."}, detail={"plan": approved, "planWasEdited": True})
    plans = [(turn.role, turn.text) for turn in Saved().turns if turn.kind == "plan"]
    assert plans == [("assistant", "Flush hourly."), *(("user", text) for text in by_user)]


@pytest.mark.parametrize(
    ("answer", "annotation", "fields", "kept"),
    [
        ("(No answer provided)", {}, {}, None),
        ("[No preference]", {}, {}, None),
        ("The card was closed", {"unanswered": "dismissed"}, {}, None),
        ("Redis", {}, {"afkTimeoutMs": 60_000}, None),
        ("", {"notes": "Whichever is cheaper"}, {}, "Whichever is cheaper"),
        ("", {}, {"response": "Neither"}, "Neither"),
    ],
)
def test_only_what_the_user_answered_is_an_answer(box, answer, annotation, fields, kept):
    detail = {"answers": {"Which store?": answer}, "annotations": {"Which store?": annotation}} | fields
    box.session("Start").tool("AskUserQuestion", QUESTIONS, detail=detail)
    assert Saved().said()[1:] == [f"answer: Which store?\n→ {kept}"] * bool(kept)


def teammate(name, text):
    return f'<teammate-message teammate_id="{name}" summary="a > b">\n{text}\n</teammate-message>\n'


@pytest.mark.parametrize("opening", ["", "Another Claude session sent a message:\n"])
def test_teammates_speak_for_themselves(box, opening):
    idle = json.dumps({"type": "idle_notification"})
    messages = teammate("ada", "We should drop Redis.") + teammate("ada", idle) + teammate("bob", "The tests pass.")
    box.session(opening + messages, "Noted.", "Cache the price list")
    saved = Saved()
    assert saved.session.title == "Cache the price list"
    assert [turn.text for turn in saved.turns if turn.role == "user"] == ["Cache the price list"]
    relayed = sorted((turn.subagent, turn.text) for turn in saved.turns if turn.subagent)
    assert relayed == [("@ada", "We should drop Redis."), ("@bob", "The tests pass.")]


def test_a_teammates_task_loses_its_wrapper(box):
    session = box.session("Start")
    session.extra = {"isSidechain": True, "agentId": "a1"}
    session.user(teammate("team-lead", "Find the TTL"))
    assert Saved().said() == ["user: Start", "subagent/user: Find the TTL"]


@pytest.mark.parametrize(
    ("origin", "is_users"),
    [
        ({"kind": "human"}, True),
        ({"kind": "unclassified"}, True),
        ({"kind": "peer"}, False),
        ({"kind": "plugin"}, False),
    ],
)
def test_the_recorded_origin_tells_whose_a_message_is(box, origin, is_users):
    session = box.session("Start", "Ready.")
    session.record("user", origin=origin, message={"content": "Go on"})
    queue(session, "enqueue", "Use tabs")
    queue(session, "remove")
    attach(session, "Use tabs", origin=origin)
    session.say("Done.")
    assert said_line_by_line(box, session)[2:-1] == ["user: Go on", "user: Use tabs"] * is_users


def test_copies_of_the_conversation_are_neither_read_nor_warned_of(box):
    session = box.session("Start")
    session.record("api-request-blob", message={"role": "user", "content": "Start"})
    for type in ("call-started", "declined-call", "api-request-shape"):
        session.record(type, input={"command": "rm -r cache"})
    saved = Saved()
    assert (saved.said(), saved.agents["claude-code"].skipped) == (["user: Start"], {})
