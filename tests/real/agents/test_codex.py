"""What the real Codex writes beyond the scenario."""

import json

import pytest

from support import scenario
from support.agents import ClaudeCode
from support.agents.writer import SESSION, Saved
from support.real_agents.codex import UNTIL_THE_USER_SPEAKS, RealCodex, script
from support.real_agents.codex_app_server import AppServer
from support.real_agents.terminal import ENTER, Terminal
from support.scripted_model import Say, ScriptedModel

SHIFT_LEFT = "\x1b[1;2D"


@pytest.fixture
def codex(box, monkeypatch):
    scenario.lay_out(box)
    with ScriptedModel("Done.") as model:
        yield RealCodex(box, model, monkeypatch)


def saved_cleanly():
    saved = Saved()
    assert (saved.problems, saved.agents["codex"].skipped) == ([], {})
    return saved


def test_a_question_answered_in_the_terminal_while_the_work_goes_on(box, codex):
    question = {"title": scenario.QUESTION, "options": list(scenario.OPTIONS)}
    codex.follow(Say(calls=[("request_user_input_async", {"questions": [question]})]), UNTIL_THE_USER_SPEAKS, "Done.")
    codex.trust_project()
    with Terminal(["codex", scenario.PROMPT], box.project) as terminal:
        terminal.wait_for("to answer")
        terminal.press(SHIFT_LEFT)
        terminal.wait_for("enter submit")
        terminal.press(ENTER)
        terminal.wait_for(lambda: codex.has_finished_with("Done."))
    (answer,) = [turn for turn in saved_cleanly().turns if turn.is_prompt and turn.text != scenario.PROMPT]
    assert [(c.question, c.answer, c.alternatives) for c in answer.choices] == [
        (scenario.QUESTION, "SQLite", ("Redis",))
    ]


def test_the_approval_reviewer_is_left_out(box, codex):
    arguments = {"cmd": scenario.REJECTED_COMMAND, "sandbox_permissions": "require_escalated", "justification": "Tidy"}
    verdict = {"outcome": "deny", "risk_level": "high", "user_authorization": "low", "rationale": "Not asked for."}
    codex.follow(script("exec_command", arguments), "Done.", others=json.dumps(verdict))
    with AppServer(box.project) as server:
        server.start_thread(approvalPolicy="on-request", approvalsReviewer="auto_review")
        server.talk("Tidy up")
    assert len(codex.session_files()) == 2
    saved = saved_cleanly()
    assert [turn.text for turn in saved.turns] == ["Tidy up", scenario.REJECTED_COMMAND, "Done."]
    assert saved.calls[0].outcome == "failed"


@pytest.mark.parametrize("is_original_gone", [False, True])
def test_a_session_imported_from_claude_code(box, codex, is_original_gone):
    original = ClaudeCode(box).talk("Cache it", "Cached.")
    original.shell("env", "A=1")
    original.save()
    with AppServer(box.project) as server:
        found = server.ask("externalAgentConfig/detect", includeHome=True, maxSessionAgeDays=100_000)
        server.ask("externalAgentConfig/import", migrationItems=found["items"])
        (imported,) = server.wait_for("externalAgentConfig/import/completed")["params"]["itemTypeResults"]
        server.resume_thread(imported["successes"][0]["target"])
        server.talk("Go on")
    if is_original_gone:
        original.file.unlink()
    saved, copied = saved_cleanly(), ["user: Cache it", "assistant: Cached."]
    assert saved.said(server.thread) == [*copied * is_original_gone, "user: Go on", "assistant: Done."]
    assert (SESSION in saved.sessions) != is_original_gone


@pytest.mark.parametrize("history", ["paginated", "legacy"])
def test_commands_reviews_heartbeats_and_goals(box, codex, history):
    codex.follow(script("exec_command", {"cmd": scenario.COMMIT_COMMAND + " --allow-empty"}), "Done.")
    heartbeat = {"name": "automation_update", "namespace": "codex_app", "output": "<heartbeat>Check CI</heartbeat>"}
    with AppServer(box.project) as server:
        server.start_thread(sandbox="danger-full-access", approvalPolicy="never", historyMode=history)
        server.talk("Commit it")
        for method, parameters in {
            "thread/shellCommand": {"command": "cat cart.py"},
            "review/start": {"target": {"type": "uncommittedChanges"}},
            "turn/start": {"input": [], "toolOutput": heartbeat},
        }.items():
            server.ask(method, threadId=server.thread, **parameters)
            server.finish_turn()
        server.ask("thread/goal/set", threadId=server.thread, objective="Pass the tests", status="paused")
    saved = saved_cleanly()
    typed = [turn.text for turn in saved.turns if turn.is_prompt]
    assert typed == ["Commit it", "! cat cart.py", "/review current changes", "/goal Pass the tests"]
    assert [[commit.subject for commit in call.commits] for call in saved.calls] == [[scenario.COMMIT_SUBJECT]]


def test_a_fork_and_a_revert(box, codex):
    with AppServer(box.project) as server:
        server.start_thread()
        server.talk("One")
        server.talk("Two")
        original = server.thread
        server.ask("thread/revert", threadId=original, beforeTurnId=server.turn)
        server.talk("Three")
        server.thread = server.ask("thread/fork", threadId=original)["thread"]["id"]
        server.talk("Four")
    saved = saved_cleanly()
    assert saved.said(original)[::2] == ["user: One", "user: Two (rewound)", "user: Three"]
    assert saved.said(server.thread) == ["user: Four", "assistant: Done."]
    assert saved.sessions[server.thread].forked_from == original
