"""What the real Qwen Code does beyond the scenario."""

import json

from support import scenario
from support.agents.writer import Saved, write
from support.real_agents.qwen import RealQwen
from support.real_agents.terminal import ENTER
from support.scripted_model import Say, ScriptedModel

ENCODED_ESCAPE = "\x1b[27u"
"""Two plain ones would be read as one key."""


def test_a_command_a_rewind_and_a_name(box, monkeypatch):
    scenario.lay_out(box)
    write(box.home / ".qwen/commands/audit.md", "Audit this with care: {{args}}")
    with ScriptedModel() as model:
        agent = RealQwen(box, model, monkeypatch)
        agent.follow("Nothing is amiss.", "It is short.", "It is five.")
        with agent.terminal() as terminal:
            agent.submit_when_idle(terminal, "/audit carts")
            terminal.wait_for("Nothing is amiss.")
            agent.submit_when_idle(terminal, "Look at @cart.py now")
            terminal.wait_for("It is short.")
            agent.wait_until_idle(terminal)
            terminal.press(ENCODED_ESCAPE * 2)
            terminal.answer("Rewind Conversation (2 turns)", ENTER)
            terminal.answer("Restore conversation only", ENTER)
            terminal.wait_for(lambda: "It is short." not in terminal.text and "@cart.py now" in terminal.text)
            terminal.submit(" again")
            terminal.wait_for("It is five.")
            agent.submit_when_idle(terminal, "/rename Lifetimes")
            terminal.wait_for("Lifetimes ──")
            agent.quit(terminal)

    saved = Saved(box.project)
    assert saved.said() == [
        "user: /audit carts",
        "assistant: Nothing is amiss.",
        "user: Look at @cart.py now (rewound)",
        "assistant: It is short. (rewound)",
        "user: Look at @cart.py now again",
        "assistant: It is five.",
    ]
    assert (saved.session.title, saved.problems) == ("Lifetimes", [])


def test_a_hook_a_subagents_file_and_a_fork(box, monkeypatch):
    scenario.lay_out(box)
    context = {"hookSpecificOutput": {"hookEventName": "UserPromptSubmit", "additionalContext": "From the hook"}}
    task = {"description": "Add taxes", "prompt": "Write the tax module", "run_in_background": False}
    with ScriptedModel() as model:
        agent = RealQwen(box, model, monkeypatch)
        agent.add_prompt_hook(f"echo '{json.dumps(context)}'")
        agent.follow(
            Say(calls=[("agent", task)]),
            Say(calls=[("write_file", {"file_path": str(box.project / "tax.py"), "content": "VAT = 9\n"})]),
            agent.running(scenario.FAILING_COMMAND),
            "Written.",
            "Taxes are in.",
            "Then it is zero.",
        )
        agent.run("Add taxes", "--yolo")
        first = Saved(box.project)
        agent.run("What about exports?", "--resume", first.session.id, "--fork-session")

    assert "From the hook" in model.requests[0].text
    assert sorted(first.said()) == [
        "assistant: Taxes are in.",
        "subagent/assistant: Written.",
        "subagent/user: Write the tax module",
        "user: Add taxes",
    ]
    assert [turn.call.outcome for turn in first.turns if turn.call and turn.subagent] == ["applied", "failed"]
    saved = Saved(box.project)
    (fork,) = set(saved.sessions) - {first.session.id}
    assert (saved.said(fork), saved.problems) == (["user: What about exports?", "assistant: Then it is zero."], [])
