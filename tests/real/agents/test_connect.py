"""After `backstory connect`, each real agent calls our tools and runs our hook, and none of it becomes history."""

import json
import sys

import pytest

from backstory_server.connecting.agents import agents
from support.decisions import reject_redis
from support.real_agents import REAL_AGENTS
from support.real_agents.claude_code import RealClaudeCode
from support.scripted_model import Say, ScriptedModel

PROPOSAL = "Could we move the job queue into Redis to make the workers faster?"
REPLY = "We turned that down before."
REFUSAL = "It is one more server to run and back up."
ONLY_IN_THE_TRANSCRIPT = "Understood."
CONNECTABLE = [kind for kind in REAL_AGENTS if agents()[kind.agent].servers]
APPROVALS = {
    "claude-code": ["--allowedTools", "mcp__backstory"],
    "codex": ["--dangerously-bypass-hook-trust"],
    "gemini-cli": ["--yolo"],
    "qwen-code": ["--yolo"],
}
"""For what a user would agree to when the agent asks."""


@pytest.mark.parametrize("kind", CONNECTABLE, ids=lambda kind: kind.agent)
def test_a_connected_agent_is_reminded_and_reads_the_session(box, monkeypatch, kind):
    box.repository()
    earlier = reject_redis(box).session
    box.index().close()
    steps = steps_to_read(kind.agent, {"session": earlier})
    with ScriptedModel(lambda request: next(steps, lambda _: REPLY)(request) if request.tools else "A title") as model:
        agent = kind(box, model, monkeypatch)
        rows = box.json("connect", kind.agent, "--mcp", "--hook", "--yes", program=[unhurried_installation(box)])
        assert [(row["kind"], row["state"]) for row in rows] == [("mcp", "changed"), ("hook", "changed")]
        agent.run(PROPOSAL, *APPROVALS.get(kind.agent, ()))

    status = box.json("status")
    assert status["problems"] == []
    first, *_, last = [request.text for request in model.requests if request.tools]
    assert first.count(REFUSAL) == 1
    assert (ONLY_IN_THE_TRANSCRIPT in first, ONLY_IN_THE_TRANSCRIPT in last) == (False, True)

    (session,) = set(box.listed()) - {earlier}
    assert {row["recipient"] for row in status["reminders"]} == {session}
    assert [turn.text for turn in box.turns(session) if not turn.call] == [PROPOSAL, REPLY]
    assert REFUSAL not in box.run("show", session).stdout
    # The agent may have rewritten its settings meanwhile.
    assert [row["state"] for row in box.json("connect", kind.agent, "--undo", "--yes")] == ["changed", "changed"]


def test_the_projects_own_hook_reminds_claude_code_and_saves_its_session(box, monkeypatch):
    reject_redis(box)
    box.index().close()
    with ScriptedModel(REPLY) as model:
        agent = RealClaudeCode(box, model, monkeypatch)
        box.run("hook", "install", program=[unhurried_installation(box)])
        agent.run(PROPOSAL)
    assert REFUSAL in model.requests[-1].text
    for file in agent.session_files():
        file.unlink()
    assert [turn.text for turn in box.turns(box.search("faster")[0])] == [PROPOSAL, REPLY]


def unhurried_installation(box):
    """On a busy machine the hook would rightly give up, which other tests cover."""
    script = box.root / "our programs" / "backstory"
    script.parent.mkdir()
    script.write_text(
        f"#!{sys.executable}\n"
        "from backstory_server import __main__\n"
        "from backstory_server.connecting import program\n"
        "from backstory_server.hook import events\n"
        "program.program = lambda: [__file__]\n"
        "events.DEADLINE_SECONDS[events.PROMPT] = 120\n"
        "__main__.main()\n"
    )
    script.chmod(0o755)
    return script


def steps_to_read(agent, arguments):
    """Claude Code offers a server's tools once they are searched for, and Codex offers them to scripts."""
    if agent == "codex":
        script = (
            "const { name } = ALL_TOOLS.find((tool) => tool.name.endsWith('read_session'));"
            f"text(await tools[name]({json.dumps(arguments)}));"
        )
        # Codex does not wait for a server to start, but this call does.
        yield lambda _: Say(calls=[("exec", "await tools.list_mcp_resources({ server: 'backstory' });")])
        yield lambda _: Say(calls=[("exec", script)])
        return
    if agent == "claude-code":
        yield lambda _: Say(calls=[("ToolSearch", {"query": "select:mcp__backstory__read_session"})])
    yield lambda request: Say(calls=[(name, arguments) for name in request.tools if name.endswith("read_session")])
