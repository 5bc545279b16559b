import json

import pytest

from backstory.indexing.pipeline import Pipeline
from backstory.sources.toolkit import jsonl
from support.agents.writer import Saved, write

AGENT = {"isSidechain": True, "agentId": "a1"}


def append(recorder, *records):
    with recorder.file.open("ab") as file:
        file.writelines(
            (record if isinstance(record, bytes) else json.dumps(record).encode()) + b"\n" for record in records
        )


def subagent(box, parent, folder="subagents"):
    child = box.session(id=parent.session, day=1)
    child.file, child.extra = parent.file.with_suffix("") / folder / "agent-a1.jsonl", AGENT
    child.time = parent.time
    return child


def copy_of(box, original, **changes):
    copy = box.session(day=5)
    records = [json.loads(line) for line in original.file.read_bytes().splitlines()]
    append(copy, *(r | {"sessionId": copy.session} | {k: change(r) for k, change in changes.items()} for r in records))
    copy.parent = original.parent
    return copy


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<system-reminder>Be brief.</system-reminder>Fix it", "Fix it"),
        ("<ide_opened_file>a.py</ide_opened_file>\n<ide_selection>x</ide_selection> Fix it", "Fix it"),
        ("What does `<system-reminder>` mean?", "What does `<system-reminder>` mean?"),
        ("<command-args>12</command-args><command-name>/review</command-name>", "/review 12"),
        ("<bash-input>make test</bash-input>", "! make test"),
        ("<user-memory-input>Use tabs</user-memory-input>", "Use tabs"),
        ("<backstory-history>Earlier…</backstory-history>Fix it", "Fix it"),
        ("<command-name>/clear</command-name>", None),
        ("<local-command-stdout>Bye</local-command-stdout>", None),
        ("<task-notification>Finished</task-notification>", None),
        ("Stop hook feedback: lint failed", None),
        ("[Request interrupted by user]", None),
        ("Tool loaded.", None),
        ("Tool loaded. But why that one?", "Tool loaded. But why that one?"),
        ("<system_instruction>Work here.</system_instruction>\n<system-instruction>x</system-instruction>Go", "Go"),
        ("<system_instruction>\nThe user has attached these files.\n- /a/b.md\n</system_instruction>", "@/a/b.md"),
        ('See\n\n<pasted_content id="0a1f">\n  x = 1\n</pasted_content id="0a1f">\nWhy?', "See\n\n  x = 1\n\nWhy?"),
        ('Strip `<pasted_content id="0a1f">`', 'Strip `<pasted_content id="0a1f">`'),
        ('Parse <teammate-message teammate_id="a">', 'Parse <teammate-message teammate_id="a">'),
    ],
)
def test_only_what_the_user_typed_is_a_prompt(box, sent, typed):
    box.session(sent, "Noted.")
    assert Saved().said() == [f"user: {typed}"] * bool(typed) + ["assistant: Noted."]


def test_expanded_commands_and_summaries_are_not_prompts(box):
    session = box.session("Start")
    session.record("user", isMeta=True, message={"content": "The skill's text"})
    session.record("assistant", isCompactSummary=True, message={"content": "So far…"})
    session.user("This session is being continued from a previous conversation.")
    assert Saved().said() == ["user: Start", "compaction: ", "compaction: "]


def test_a_prompt_sent_in_mid_turn_is_kept_once(box):
    session = box.session("Start")
    append(session, {"type": "queue-operation", "content": "Use tabs"}, {"type": "permission-mode"})
    session.record("attachment", uuid=None, attachment={"type": "queued_command", "prompt": [{"text": "Use tabs"}]})
    session.record("attachment", attachment={"type": "queued_command", "prompt": "<task-notification>Done"})
    session.record("attachment", attachment={"type": "hook_success", "content": "hidden"})
    assert (Saved().said(), Saved().problems) == (["user: Start", "user: Use tabs"], [])


def test_a_reply_over_several_lines_is_merged(box):
    session = box.session("Start")
    for block in ({"type": "thinking"}, *({"type": "text", "text": text} for text in ("One", "One two", "Three"))):
        session.record("assistant", message={"id": "m", "content": [block]})
        saved = Saved()
    assert saved.said() == ["user: Start", "assistant: One two", "assistant: Three"]


def test_plans_answers_and_rejections_are_kept(box):
    session = box.session()
    session.plan(
        "# Plan: Cache the price list\n\nUse Redis.\n\nIf you need specific details from before exiting plan mode…"
    )
    session.ask("Which store?", {"Redis": "Shared", "Memory": "Simple"}, "Redis")
    session.reject("ExitPlanMode", {"plan": "Flush hourly."}, "Prices change by the minute")
    saved = Saved()
    assert saved.session.title == "Cache the price list"
    assert saved.said() == [
        "plan: # Plan: Cache the price list\n\nUse Redis.",
        "answer: Which store?\n→ Redis: Shared",
        "plan: Flush hourly.",
        "rejection: Prices change by the minute",
    ]
    assert [call.outcome for call in saved.calls] == ["applied", "rejected"]


def test_a_call_without_a_result_has_an_unknown_outcome_until_it_gets_one(box):
    session = box.session("Start")
    session.write("a.py", "x = 1\n")
    *before, result = session.file.read_bytes().splitlines(keepends=True)
    write(session.file, b"".join(before))
    assert Saved().calls[0].outcome == "unknown"
    append(session, result)
    assert Saved().calls[0].outcome == "applied"


@pytest.mark.parametrize("folder", ["subagents", "subagents/workflows/w1", ".."])
def test_a_subagent_joins_its_parent(box, folder):
    parent = box.session("Look into the cache", "Delegating.")
    child = subagent(box, parent, folder)
    child.file = child.file.parent.resolve() / child.file.name
    child.user("Find the TTL")
    child.write("notes.md", "Five seconds\n")
    parent.time += 100
    parent.say("It is five seconds.")
    saved = Saved(box.project)
    assert saved.said()[2:] == ["subagent/user: Find the TTL", "assistant: It is five seconds."]
    assert saved.calls[0].touches[0].path.endswith("/notes.md")


@pytest.mark.parametrize("mints_ids", [False, True])
def test_a_fork_does_not_repeat_its_parent(box, mints_ids):
    original = box.session("Cache the price list", "Cached.")
    changes = {
        "uuid": lambda r: f"new-{r['uuid']}",
        "forkedFrom": lambda r: {"sessionId": r["sessionId"], "messageUuid": r["uuid"]},
    }
    fork = copy_of(box, original, **(changes if mints_ids else {}))
    fork.user("Now try it without Redis")
    saved = Saved()
    assert saved.said(original.session) == ["user: Cache the price list", "assistant: Cached."]
    assert saved.said(fork.session) == ["user: Now try it without Redis"]


@pytest.mark.parametrize("read_between", [False, True])
def test_a_rewind_marks_the_abandoned_turns(box, read_between):
    session = box.session("Start", "Ready.")
    fork_point = session.parent
    session.record("attachment", attachment={"type": "hook_success"})
    session.user("Use Redis")
    session.say("Using Redis.")
    if read_between:
        Saved()
    session.parent = fork_point
    session.user("Use a dict")
    assert Saved().said()[2:] == ["user: Use Redis (rewound)", "assistant: Using Redis. (rewound)", "user: Use a dict"]


def test_siblings_that_are_not_prompts_and_dangling_parents_are_no_rewind(box):
    session = box.session("Start")
    shared = session.parent
    for name in ("a.py", "b.py"):
        session.parent = shared
        session.read(name)
    session.parent = "nowhere"
    session.user("Go on")
    assert [turn.rewound for turn in Saved().turns] == [False] * 4


def test_titles(box):
    session = box.session("hi", "I will [look](docs/a.md) at the failing checkout test.")
    append(session, {"type": "summary", "summary": "Another file's", "leafUuid": "elsewhere"})
    assert Saved().session.title == "I will look at the failing checkout test"
    append(session, {"type": "ai-title", "aiTitle": "Checkout test"})
    assert Saved().session.title == "Checkout test"
    append(session, {"type": "custom-title", "customTitle": "Mine"})
    session.say("More.")
    Saved()
    append(session, {"type": "ai-title", "aiTitle": "Later"})
    assert Saved().session.title == "Mine"


def test_projects_that_share_an_archive_folder_stay_apart(box):
    ours, theirs = (box.session("Start", directory=box.root / name) for name in ("商店", "工場"))
    assert ours.file.parent == theirs.file.parent
    assert list(Saved(ours.directory).sessions) == [ours.session]


def test_a_moved_file_is_still_one_session(box):
    session = box.session("Start", "Ready.")
    before = Saved().turns
    session.file.parent.rename(session.file.parent.with_name("renamed"))
    assert Saved().turns == before


def test_a_line_beyond_the_size_limit_costs_only_itself(box):
    session = box.session("Start")
    append(session, b'{"type": "user", "message": "' + b"x" * jsonl.MAX_LINE_BYTES + b'"}')
    session.say("Ready.")
    saved = Saved()
    assert (saved.said(), saved.agents["claude-code"].skipped) == (
        ["user: Start", "assistant: Ready."],
        {"too large": 1},
    )


def test_nesting(box):
    def nested(text, depth):
        return b'{"type": "user", "message": "%b", "summary": %b}' % (text, b"[" * depth + b"]" * depth)

    append(box.session("Start"), nested(b"Deep", 200), nested(b"Bottomless", 1_000_000))
    saved = Saved()
    assert (saved.said(), saved.agents["claude-code"].skipped) == (["user: Start", "user: Deep"], {"damaged": 1})


def test_a_huge_message_is_capped(box):
    box.session("word " * 100_000)
    assert Saved().turns[0].text.endswith("more characters were not saved]")


@pytest.mark.parametrize("in_archive", [True, False])
def test_one_session_can_be_saved_alone(box, in_archive):
    history, ended, _ = box.index(), box.session("Start", "Delegating."), box.session("Another")
    subagent(box, ended).user("Find the TTL")
    file = ended.file if in_archive else ended.file.rename(box.root / ended.file.name)
    Pipeline(history).save_session("claude-code", str(file))
    assert [(s.id, s.turn_count) for s in history.library.sessions(history.scope)] == [(ended.session, 2 + in_archive)]
