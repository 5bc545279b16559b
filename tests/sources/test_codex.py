import copy
import json

import pytest
import zstandard

from backstory.sources import readers
from backstory.sources.agents.codex import outputs
from backstory.system import real_path
from support.agents import Codex, CodexCompressed, CodexOldest, CodexPaginated, CopilotCli
from support.agents.cursor import database
from support.agents.writer import OTHER, SESSION, Saved, changes, diff, encoded, patch, touches_read, write
from support.sandbox import START

THIRD = "0a1b2c3d-0000-4000-8000-000000000003"
PATCH = patch("cart.py", "TTL = 5", 'TTL = "60"')


def spawned_by(parent):
    return {"source": {"subagent": {"thread_spawn": {"parent_thread_id": parent.session}}}}


def inherit(child, parent):
    child.count = 500
    child.records += [copy.deepcopy(record) | {"timestamp": child.now} for record in parent.records]
    return child


def test_only_the_typed_part_of_an_editors_prompt_is_kept(box):
    Codex(box).talk("# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it").save()
    assert Saved().said() == ["user: Fix it"]


@pytest.mark.parametrize(
    "call",
    [
        {"type": "custom_tool_call", "name": "apply_patch", "input": PATCH},
        {"name": "apply_patch", "arguments": json.dumps({"input": PATCH})},
        {"name": "shell", "arguments": json.dumps({"command": ["apply_patch", PATCH]})},
        {"name": "shell", "arguments": json.dumps({"command": ["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF"]})},
        {
            "name": "exec_command",
            "arguments": json.dumps({"cmd": f"cd .. && apply_patch <<E\n{PATCH}\nE", "workdir": "a"}),
        },
        {"name": "shell", "arguments": json.dumps({"command": ["bash", "-lc", f"applypatch <<'E'\n{PATCH}\nE"]})},
        {"type": "local_shell_call", "action": {"command": ["apply_patch", PATCH]}},
        {"type": "custom_tool_call", "name": "exec", "input": f"await tools.apply_patch({json.dumps(PATCH)});"},
        {"type": "custom_tool_call", "name": "exec", "input": f"const p = `{PATCH}`;\nawait tools.apply_patch(p)"},
    ],
)
def test_a_patch_in_each_wrapping(box, call):
    writer = Codex(box).talk("Raise it")
    writer.item(**{"type": "function_call", "call_id": "c"} | call)
    writer.item(
        "function_call_output", call_id="c", output=json.dumps({"output": "Done", "metadata": {"exit_code": 0}})
    )
    (touch,) = touches_read(writer.save())
    assert (touch.path, changes(touch)) == (real_path(box.project / "cart.py"), ["-TTL = 5", '+TTL = "60"'])
    assert [(turn.text, turn.call.outcome) for turn in Saved().turns[1:]] == [("cart.py", "applied")]


def test_an_edit_event_replaces_what_was_read_from_a_script(box):
    writer = CodexPaginated(box).talk("Raise it")
    writer.item("custom_tool_call", name="exec", call_id="c", input=f"tools.apply_patch({json.dumps(PATCH)})")
    writer.changed("inner", "completed", {"cart.py": {"type": "update", "unified_diff": diff("a", "b")}})
    writer.item("custom_tool_call_output", call_id="c", output=[{"text": "Script completed"}])
    assert [touch.hunks[0].start for touch in touches_read(writer.save())] == [7]


def test_one_patch_adds_moves_and_deletes(box):
    writer = Codex(box).talk("Tidy up")
    text = (
        "*** Add File: new.py\n+x\n*** Delete File: old.py\n*** Update File: a.py\n*** Move to: b.py\n@@ def f\n-1\n+2"
    )
    writer.item("custom_tool_call", name="apply_patch", call_id="c", input=f"*** Begin Patch\n{text}\n*** End Patch")
    found = [(touch.action, touch.path.rpartition("/")[2], changes(touch)) for touch in touches_read(writer.save())]
    assert found == [
        ("create", "new.py", ["+x"]),
        ("delete", "old.py", []),
        ("move", "b.py", []),
        ("edit", "b.py", ["-1", "+2"]),
    ]
    assert Saved().calls[0].outcome == "unknown"


def test_a_slow_commit_and_one_known_only_as_an_item(box):
    writer = CodexPaginated(box).talk("Commit")
    writer.tool("exec_command", {"cmd": "git commit"}, "Process running with session ID 7\nOutput:\n")
    writer.tool("write_stdin", {"session_id": 7}, "Process exited with code 0\nOutput:\n[main 1a2b3c4] One")
    item = {"type": "CommandExecution", "id": "x", "command": ["sh", "-c", "git commit"], "exit_code": 0}
    writer.event("item_completed", item=item | {"aggregated_output": "[main 5d6e7f8] Two"})
    assert [commit.subject for call in Saved(writer.save().directory).calls for commit in call.commits] == [
        "One",
        "Two",
    ]


def test_plans_questions_and_to_dos(box):
    writer = Codex(box).talk("Plan it")
    options = [{"label": "Redis", "description": "Shared"}, {"label": "Memory"}]
    answer = json.dumps({"answers": {"q": {"answers": ["Redis"]}}})
    writer.tool("request_user_input", {"questions": [{"id": "q", "question": "Where?", "options": options}]}, answer)
    writer.tool("update_plan", {"plan": [{"step": "Cache", "status": "completed"}, {"step": "Test"}]}, "Plan updated")
    writer.event("item_completed", item={"type": "Plan", "text": "Use Redis."})
    writer.message("assistant", "<proposed_plan>\nUse Redis.\n</proposed_plan>")
    writer.add("compacted", {"replacement_history": [{"role": "user", "content": "Plan it"}]})
    saved = Saved(writer.save().directory)
    assert saved.said()[1:] == ["answer: Where?\n→ Redis: Shared", "plan: Use Redis.", "compaction: "]
    assert [(todo.text, todo.done) for todo in saved.calls[1].todos] == [("Cache", True), ("Test", False)]


def test_a_fork_keeps_its_own_id_and_drops_what_its_parent_has(box):
    parent = Codex(box).talk("Cache it", "Cached.")
    fork = inherit(Codex(box, session=OTHER), parent).talk("Go on", "Done.").save()
    assert len(Saved().said()) == 4, "while the parent is unknown, nothing is dropped"
    parent.talk("Go on", "Done.").save()
    saved = Saved()
    assert saved.said(fork.session) == ["user: Go on", "assistant: Done."]
    assert len(saved.said(parent.session)) == 4
    assert saved.sessions[OTHER].forked_from == SESSION


def test_subagents_join_the_session_at_their_root_without_its_copy(box):
    parent = Codex(box).talk("Cache it", "Delegating.").save()
    child = inherit(Codex(box, session=OTHER, meta=spawned_by(parent)), parent).talk("Find the TTL").save()
    grandchild = CodexPaginated(box, session=THIRD, meta=spawned_by(child)).talk("Find the TTL")
    grandchild.records[0]["payload"]["subagent_history_start_ordinal"] = len(grandchild.records)
    grandchild.count = 900
    grandchild.talk("Grep for it").save()
    saved = Saved()
    assert saved.said()[1:] == ["assistant: Delegating.", "subagent/user: Find the TTL", "subagent/user: Grep for it"]
    assert not saved.session.automated


@pytest.mark.parametrize("read_between", [False, True])
def test_a_rollback(box, read_between):
    writer = Codex(box).talk("One", "1", "Two", "2", "Three", "3").save()
    if read_between:
        Saved()
    for _ in range(2):
        writer.event("thread_rolled_back", num_turns=1)
    writer.talk("Four").save()
    assert [turn.text for turn in Saved().turns if not turn.rewound] == ["One", "1", "Four"]


@pytest.mark.parametrize("measure", ["end_ordinal_exclusive", "end_byte_offset"])
def test_a_reverted_thread_is_one_session_in_several_files(box, measure):
    base = CodexPaginated(box).talk("One", "1")
    end = len(base.records) if "ordinal" in measure else len(base.content(encoded))
    base.talk("Two", "2").save()
    Saved()
    revert = CodexPaginated(box, suffix=f"_{OTHER}", meta={"history_base": {"thread_id": SESSION, measure: end}})
    Saved(revert.talk("Two", "Better").save().directory)
    saved = Saved(revert.talk("Three").save().directory)
    assert [turn.text + "*" * turn.rewound for turn in saved.turns] == [
        "One",
        "1",
        "Two*",
        "2*",
        "Two",
        "Better",
        "Three",
    ]
    assert saved.session.forked_from is None


def test_turns_keep_their_ids_through_archiving_compression_and_migration(box):
    def story(writer):
        writer.talk("Raise it", "Looking.").edit("cart.py", "5", "60")
        return writer

    plain = story(Codex(box)).save()
    before = Saved().turns
    archived = box.home / ".codex/archived_sessions" / f"{plain.file.name}.zst"
    write(archived, zstandard.compress(plain.file.read_bytes()))
    plain.file.unlink()
    assert Saved().turns == before
    archived.unlink()
    story(CodexCompressed(box)).talk("A stale twin").save()
    story(CodexPaginated(box)).save()
    assert Saved().turns == before


def test_decompression_is_bounded(box):
    writer = CodexCompressed(box).talk("Start")
    write(writer.file, writer.content(encoded) + zstandard.compress(b" " * (1 << 20) + b"\n") * 40)
    saved = Saved()
    assert (saved.said(), saved.agents["codex"].skipped) == (["user: Start"], {"too large": 1})


def test_titles_come_from_beside_the_rollout(box):
    Codex(box, meta={"source": "exec"}).talk("Raise the cart's TTL").save()
    db = database(box.home / ".codex/state_5.sqlite", "threads(id, title, first_user_message)")
    db.execute("INSERT INTO threads VALUES (?, 'From the database', '')", (SESSION,))
    db.close()
    assert (Saved().session.title, Saved().session.automated) == ("From the database", True)
    write(box.home / ".codex/session_index.jsonl", encoded({"id": SESSION, "thread_name": "Renamed"}))
    assert Saved().session.title == "Renamed"


@pytest.mark.parametrize("format", [Codex, CopilotCli])
def test_an_append_is_read_from_the_last_prompt(box, format):
    writer, reader = format(box).talk("One", "1", "Two", "2").save(), readers()[format.agent]
    (source,) = reader.discover(reader.default_folders()[0], [])
    checkpoint = reader.read(source, None).checkpoint
    writer.talk("Three").save()
    assert [turn.text for turn in reader.read(source, checkpoint).turns] == ["Two", "2", "Three"]


def test_the_remote_is_read(box):
    Codex(box, meta={"git": {"repository_url": "git@example.invalid:shop.git"}}).talk("Hello").save()
    reader = readers()["codex"]
    (source,) = reader.discover(reader.default_folders()[0], [])
    assert reader.read(source, None).remote == "git@example.invalid:shop.git"


def test_the_oldest_format_is_dated_by_its_header_and_its_failed_patches_do_not_count(box):
    writer = CodexOldest(box).talk("Raise it")
    writer.tool("shell", {"command": ["apply_patch", PATCH]}, 'error: Failed to find expected lines ["TTL = 5"]')
    Saved(writer.save().directory)
    saved = Saved(writer.talk("Again").save().directory)
    assert [call.outcome for call in saved.calls] == ["failed"]
    assert {turn.time for turn in saved.turns} == {START + 60}


@pytest.mark.parametrize(
    "output",
    [
        "Chunk ID: 1a\nWall time: 0.1 seconds\nProcess exited with code 2\nOriginal token count: 3\nOutput:\n{}",
        "Exit code: 2\nWall time: 0.1 seconds\nTotal output lines: 2\nOutput:\n{}",
        "failed in sandbox Seatbelt with execution error: denied, exit code: 2, stdout: , stderr: {}",
        None,
    ],
)
def test_a_commands_output_is_freed_of_codexs_lines(output):
    printed = "Push rejected by user\nExit code: 0"
    wrapped = output.format(printed) if output else json.dumps({"output": printed, "metadata": {"exit_code": 2}})
    result = outputs.result(wrapped)
    assert (result.outcome, result.exit_status, result.output) == ("failed", 2, printed)


@pytest.mark.parametrize("format", [Codex, CodexPaginated])
def test_commands_that_only_a_script_tells_of(box, format):
    writer = format(box).talk("Commit")
    committed = json.dumps({"exit_code": 0, "output": "[main 1a2b3c4] One"})
    writer.script("text(await tools.exec_command({cmd: 'git commit -m \\'One\\''}))", committed)
    writer.script("text(await tools.exec_command({cmd: `make`}))", json.dumps({"exit_code": 2, "output": ""}))
    writer.script("await tools.view_image({})", "Script error: none", verdict="failed")
    turns = Saved(writer.save().directory).turns[1:]
    assert [(turn.text, turn.call.outcome, len(turn.call.commits)) for turn in turns] == [
        ("git commit -m 'One'", "applied", 1),
        ("make", "failed", 0),
        ("view_image", "failed", 0),
    ]


def test_a_script_is_not_shown_beside_its_items_even_if_it_was_read_while_it_ran(box):
    writer = CodexPaginated(box).talk("Raise it")

    def meanwhile():
        Saved(writer.save().directory)
        writer.changed("inner", "completed", {"cart.py": {"type": "update", "unified_diff": diff("a", "b")}})

    writer.script(f"await tools.apply_patch({json.dumps(PATCH)})", meanwhile=meanwhile)
    writer.shell("make", "")
    assert [turn.text for turn in Saved(writer.save().directory).turns] == ["Raise it", "cart.py", "make"]
