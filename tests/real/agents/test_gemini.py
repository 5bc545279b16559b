"""What the real Gemini CLI does beyond the scenario."""

from support import scenario
from support.agents.writer import Saved
from support.real_agents.gemini import RealGemini
from support.real_agents.terminal import DOWN, ENTER, ESCAPE
from support.scripted_model import Say, ScriptedModel


def test_a_rejected_plan_and_a_command_of_the_users_own(box, monkeypatch):
    scenario.lay_out(box)
    propose = Say(calls=[("exit_plan_mode", {"plan_filename": "carts.md"})])
    revision = {"file_path": "carts.md", "old_string": "Redis", "new_string": "SQLite", "instruction": "Revise it."}
    with ScriptedModel() as model:
        agent = RealGemini(box, model, monkeypatch)
        agent.follow(
            Say(calls=[("write_file", {"file_path": "carts.md", "content": "Store carts in Redis"})]),
            propose,
            Say(calls=[("replace", revision)]),
            propose,
            "Ready to begin.",
        )
        with agent.terminal("--approval-mode", "plan") as terminal:
            agent.submit_when_idle(terminal, "Plan the storage")
            terminal.answer("● 1.", DOWN)
            terminal.answer("● 2.", DOWN)
            terminal.submit("We cannot run a server")
            terminal.wait_for("Feedback: We cannot")
            terminal.answer("Yes, automatically accept edits", ENTER)
            terminal.wait_for("Ready to begin.")
            terminal.press("!")
            terminal.wait_for("shell mode")
            terminal.submit(scenario.FAILING_COMMAND)
            terminal.wait_for(lambda: "basket" in agent.session_files()[0].read_text())
            terminal.answer("shell mode", ESCAPE)
            agent.quit(terminal)

    saved = Saved(box.project)
    assert saved.said() == [
        "user: Plan the storage",
        "plan: Store carts in Redis",
        "rejection: We cannot run a server",
        "plan: Store carts in SQLite",
        "assistant: Ready to begin.",
        f"user: ! {scenario.FAILING_COMMAND}",
    ]
    assert [call.outcome for call in saved.calls] == ["applied", "rejected", "applied", "applied"]
    assert {touch.path.startswith(str(box.project)) for call in saved.calls for touch in call.touches} == {False}
    assert saved.problems == []


def test_a_session_within_the_sandbox_of_macos(box, monkeypatch):
    with ScriptedModel("Hello.") as model:
        agent = RealGemini(box, model, monkeypatch)
        monkeypatch.setenv("SANDBOX", "sandbox-exec")  # By this it knows that it runs in there.
        agent.run("Say hello")
    assert agent.session_files() == []
    assert Saved(box.project).said() == ["user: Say hello", "assistant: Hello."]
