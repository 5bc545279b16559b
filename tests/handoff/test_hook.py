import json
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
from filelock import FileLock

from backstory import own_runs
from backstory.domain.decisions import Mark
from backstory.system import WINDOWS
from backstory_server.demo.sample import create_sample
from support.decisions import NO_REDIS, reject_redis, settled
from support.sandbox import COMMAND, UNHURRIED

PROPOSAL = "Could we move the pending jobs into Redis to make the workers faster?"
RELAPSE = "The invoice importer times out again on large CSV uploads"
FINDING = "The invoice importer parses large CSV uploads into rows[] at once, so _load_all times out past <2 GB>."
REDIS_SESSION = "3f6a1c52-8d0e-4b7a-9c21-5e4d7b90a1f3"


@pytest.fixture
def sample(box, monkeypatch):
    sample = create_sample(box.root / "sample")
    monkeypatch.setenv("BACKSTORY_HOME", str(sample.data))
    box.project, box.data = sample.project, sample.data
    box.index().close()
    return sample


def added(box, prompt, session="new", program=UNHURRIED if WINDOWS else COMMAND):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": str(box.project), "prompt": prompt}
    done = box.run(
        "hook",
        input=json.dumps(payload | {"transcript_path": "", "permission_mode": "default"}),
        cwd=box.root,
        program=program,
    )
    assert done.stderr == ""
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_a_rejected_idea_is_recalled_first_and_once(box, sample):
    context = added(box, PROPOSAL)
    assert re.match(r"- The user said, in \[.*\): .*don't use Redis", context.split("\n")[3])
    assert f"(backstory:{REDIS_SESSION}#" in context
    assert "don't use Redis" not in added(box, PROPOSAL)
    assert "don't use Redis" in added(box, PROPOSAL, session="another")
    reminders = box.json("status")["reminders"]
    assert ("new", REDIS_SESSION, "Rejected") in [(row["recipient"], row["session"], row["label"]) for row in reminders]


def test_it_is_silent_while_backstory_is_the_one_who_asks(box, sample, monkeypatch):
    assert added(box, f"{own_runs.OPENING}\n\n{PROPOSAL}") == ""
    monkeypatch.setenv(own_runs.VARIABLE, "1")
    assert added(box, PROPOSAL) == ""


@pytest.mark.parametrize(
    "prompt", ["ok", "yes, go ahead", "commit this", "Write a limerick about a walrus", "make a change now"]
)
def test_nothing_is_added_to_a_trivial_or_unrelated_prompt(box, sample, prompt):
    assert added(box, prompt) == ""


def test_a_chore_that_every_session_does_recalls_nothing(box):
    for topic in ("footer", "cart", "login", "export", "search"):
        box.session(f"Restyle the {topic}", "Now I run the tests and fix the lint errors.")
    box.index()
    assert added(box, "run the tests and fix the lint errors") == ""


@pytest.fixture
def importer(box):
    for topic in ("footer", "cart", "login", "export", "search"):
        box.session(f"Restyle the {topic}", f"The {topic} follows the new palette now.")
    return box.session(
        "The invoice importer times out on large CSV uploads. Don't fix anything yet, just look at the importer.",
        f"{FINDING}\n\nLet me check the invoice importer on large CSV uploads once more, with the profiler attached.",
    )


def test_what_was_found_is_recalled_as_plain_text_and_not_what_was_asked(box, importer):
    box.index()
    (line,) = (line for line in added(box, RELAPSE).split("\n") if line.startswith("- "))
    assert line.startswith("- The agent said, in [")
    assert line.endswith(f"): {FINDING}")


def test_a_harness_s_preamble_is_not_the_prompt(box, importer):
    box.index()
    assert added(box, f"<system_instruction>{RELAPSE}</system_instruction>\nWrite a limerick about a walrus") == ""


def test_what_the_prompt_says_already_is_not_added(box, importer):
    box.index()
    assert added(box, f"Implement the following plan:\n\n{FINDING}") == ""


def test_only_the_user_s_mark_confirms_or_withdraws_a_decision(box):
    reject_redis(box)
    history = settled(box)
    (refusal,) = (decision for decision in history.decisions.all() if decision.quote == NO_REDIS)
    assert "confirmed" not in added(box, PROPOSAL, "first")
    history.mark(refusal.id, Mark.CONFIRMED)
    assert "- The user confirmed this decision, in [" in added(box, PROPOSAL, "second")
    history.mark(refusal.id, Mark.SUPERSEDED)
    assert NO_REDIS not in added(box, PROPOSAL, "third")


def test_the_current_session_counts_only_once_compacted(box):
    box.session("Restyle the footer", "The footer is grey now.")
    session = box.session(
        "Where do we keep the jobs?", "I suggest Redis.", "No, don't use Redis. It is one more server."
    )
    box.index()
    assert added(box, PROPOSAL, session.session) == ""
    session.record("user", isCompactSummary=True, message={"content": "This session is being continued"})
    box.index()
    assert "don't use Redis" in added(box, PROPOSAL, session.session)


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ({"hook_event_name": "UserPromptSubmit"}, ["hookSpecificOutput"]),
        ({"hook_event_name": "UserPromptSubmit", "timestamp": "now"}, ["hookSpecificOutput", "additionalContext"]),
        ({"hook_event_name": "BeforeAgent", "timestamp": "now"}, ["hookSpecificOutput", "additionalContext"]),
        ({"hook_event_name": "beforeSubmitPrompt"}, ["continue", "additional_context"]),
    ],
    ids=["claude-code and codex", "copilot-cli and vscode-chat", "gemini-cli", "cursor"],
)
def test_each_agent_is_answered_in_its_own_shape(box, sample, event, fields):
    place = {"session_id": "new", "cwd": str(box.project)}
    if "continue" in fields:
        place = {"conversation_id": "new", "workspace_roots": [str(box.project)]}
    done = box.run("hook", input=json.dumps(event | place | {"prompt": PROPOSAL}), cwd=box.root, program=UNHURRIED)
    answer = json.loads(done.stdout)
    assert (list(answer), "use Redis" in str(answer[fields[-1]])) == (fields, True)


def test_the_end_of_another_agents_session_is_no_failure(box):
    """Copilot CLI also runs the hooks of the project's `.claude` folder."""
    box.run("hook", input=json.dumps({"hook_event_name": "SessionEnd", "timestamp": "now", "cwd": str(box.project)}))
    assert box.stored() == []


def test_a_prompt_indexes_nothing(box):
    box.session("Where do we keep the jobs?", "I suggest Redis.", "No, don't use Redis. It is one more server.")
    assert added(box, PROPOSAL) == ""
    assert box.stored() == []


def test_a_session_is_saved_as_it_ends_even_while_another_process_indexes(box):
    scope = box.index().scope.name
    session = box.session("Count the stock")
    payload = {"hook_event_name": "SessionEnd", "session_id": session.session, "transcript_path": str(session.file)}
    with FileLock(box.data / "locks" / f"{scope}.keywords"):
        assert box.run("hook", input=json.dumps(payload | {"cwd": str(box.project), "reason": "exit"})).stdout == ""
    session.file.unlink()
    assert box.search("stock") == [session.session]


@pytest.mark.parametrize(
    "stdin", ["", "not json", "[]", '{"hook_event_name": "UserPromptSubmit", "prompt": 7}', "[" * 9999]
)
def test_bad_input_is_passed_over(box, sample, stdin):
    done = box.run("hook", input=stdin)
    assert (done.stdout, done.stderr) == ("", "")


def test_it_gives_up_on_input_that_never_ends(box):
    with subprocess.Popen([*COMMAND, "hook"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        assert (hook.stdout.read(), hook.wait()) == (b"", 0)


def test_a_locked_library_or_a_damaged_index_adds_nothing(box, sample):
    with closing(sqlite3.connect(box.data / "library.sqlite")) as rival:
        rival.execute("BEGIN IMMEDIATE")
        assert added(box, PROPOSAL, program=COMMAND) == ""
    for file in (box.data / "indexes").rglob("*.trm"):
        file.write_bytes(b"torn")
    assert added(box, PROPOSAL) == ""
    (box.data / "library.sqlite").write_bytes(b"torn" * 2000)
    assert added(box, PROPOSAL) == ""


def test_install_and_uninstall_change_only_their_own_entries(box):
    file = box.project / ".claude" / "settings.local.json"
    theirs = {"hooks": [{"type": "command", "command": "my-backstory-notes hook"}]}
    before = json.dumps(
        {"permissions": {"allow": ["Bash(é)"]}, "hooks": {"SessionEnd": [theirs]}}, indent=4, ensure_ascii=False
    )
    file.parent.mkdir()
    file.write_text(before + "\n", encoding="utf-8")
    box.run("hook", "install")
    assert "already" in box.run("hook", "install").stdout
    hooks = json.loads(file.read_text(encoding="utf-8"))["hooks"]
    assert (hooks["SessionEnd"][0], len(hooks["SessionEnd"])) == (theirs, 2)
    subprocess.run(hooks["UserPromptSubmit"][0]["hooks"][0]["command"], shell=True, check=True, input=b"{}")
    box.run("hook", "uninstall")
    assert file.read_text(encoding="utf-8") == before + "\n"


@pytest.mark.parametrize("content", ['{"hooks": {', '{"hooks": []}', "[]", '{"hooks": {"SessionEnd": {}}}'])
def test_settings_that_cannot_be_parsed_are_left_alone(box, content):
    file = box.project / ".claude" / "settings.local.json"
    file.parent.mkdir()
    file.write_text(content)
    for verb in ("install", "uninstall"):
        assert "was left as it is" in box.run("hook", verb, status=1).stderr
    assert file.read_text() == content


def test_privacy_settings_apply_before_the_next_indexing(box, sample):
    box.configure("redact = ['self-hosted']")
    assert "our [redacted] customers" in added(box, PROPOSAL)
    box.configure(f"exclude = ['{box.project}']")
    assert added(box, PROPOSAL, session="another") == ""


def test_turn_ids_of_other_sessions_are_not_taken_for_the_current_ones(box):
    talks = [
        ["Where do we keep the jobs?", "I suggest Redis.", "No, don't use Redis. It is one more server."],
        ["a", "b", "c"],
    ]
    for talk in talks:
        session = box.session()
        for number, text in enumerate(talk):
            session.record(
                "assistant" if number % 2 else "user", uuid=f"u{number}", parentUuid=None, message={"content": text}
            )
    box.index()
    assert "don't use Redis" in added(box, PROPOSAL, session.session)
