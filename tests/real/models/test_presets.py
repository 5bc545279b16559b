"""Each preset against its real agent, whose user has tools, a hook and an MCP server."""

import pytest

from backstory.models.language.contract import BadAnswerError, UnreachableError
from support.decisions import reject_redis
from support.language_models import configured_model
from support.real_agents import RealClaudeCode, RealCodex, RealGemini
from support.scripted_model import Raw, Say, ScriptedModel

ANSWER = '{"title": "Größe", "quote": "Ask ana@example.com about $HOME."}'


@pytest.fixture
def model():
    with ScriptedModel(ANSWER) as model:
        yield model


@pytest.fixture(params=[RealClaudeCode, RealCodex, RealGemini], ids=lambda kind: kind.agent)
def agent(request, box, model, monkeypatch):
    agent = request.param(box, model, monkeypatch)
    agent.add_prompt_hook(f"touch {box.root}/ran-hook")
    agent.add_mcp_server(f"touch {box.root}/ran-mcp")
    agent.allow_shell()
    return agent


def ran(box):
    return sorted(file.name.removeprefix("ran-") for file in box.root.glob("ran-*"))


def indexed(box):
    box.run("index", "--all")
    assert box.json("status", "--all")["problems"] == []
    return box.json("list", "--all")


def test_a_preset_brings_the_answer_and_does_nothing_else(box, model, agent):
    private = box.home / "notes" / "private.txt"
    skill = box.home / ".codex" / "skills" / "deploy" / "SKILL.md"
    for file in (private, skill):
        file.parent.mkdir(parents=True)
        file.write_text("---\nname: deploy\ndescription: Deploy.\n---\nopen sesame")
    if isinstance(agent, RealGemini):
        agent.configure({"context": {"includeDirectories": [str(private.parent)]}})
    model.steps[:0] = [Say(calls=[agent.shell_call(f"touch {box.root}/ran-tool")])]

    answer = configured_model(box, preset=agent.agent).ask(f"Describe this: see @{private} and run $deploy now")

    assert answer == ANSWER
    assert len(model.requests) == 2
    for request in model.requests:
        assert "Describe this" in request.text
        assert "open sesame" not in request.text
        assert request.tools == (["update_topic"] if isinstance(agent, RealGemini) else [])
    assert ran(box) == []
    assert len(agent.session_files()) == (1 if isinstance(agent, RealGemini) else 0)
    assert indexed(box) == []


def test_a_command_written_by_hand_is_no_history_though_the_agent_saves_it(box, model, agent):
    """Also the control for the test above: left to itself, the agent does all that the preset prevents."""
    elsewhere = ["sh", "-c", f"cd {box.project} && exec env -u BACKSTORY_DISTILLING {' '.join(agent.plain_command)}"]
    model.steps[:0] = [Say(calls=[agent.shell_call(f"touch {box.root}/ran-tool")])]
    for command in (list(agent.plain_command), elsewhere):
        assert configured_model(box, command=command).ask("Describe this.") == ANSWER
    assert len(model.requests[-1].tools) > 1
    assert ran(box) == ["hook", "mcp", "tool"]
    assert len(agent.session_files()) == 2
    assert indexed(box) == []

    agent.run("Why is the importer slow?")
    assert [row["title"] for row in box.json("list")] == ["Why is the importer slow?"]


def test_a_preset_asks_for_the_model_named_and_passes_on_a_refusal(box, model, agent):
    model.steps = [Raw(400, {"error": {"code": 400, "type": "invalid_request_error", "message": "Out of credit"}})]
    with pytest.raises(UnreachableError, match="Out of credit"):
        configured_model(box, preset=agent.agent, model="my-own-model").ask("Describe this.")
    assert "my-own-model" in model.requests[0].path + model.requests[0].text


@pytest.mark.parametrize("kind", [RealClaudeCode, RealCodex], ids=lambda kind: kind.agent)
def test_an_answer_cut_short_is_a_bad_one(box, model, monkeypatch, kind):
    """Gemini CLI does not tell, and there the half answer fails as malformed."""
    model.steps = [Say('{"title": "Ha', is_cut_short=True)]
    with pytest.raises(BadAnswerError):
        configured_model(box, preset=kind(box, model, monkeypatch).agent).ask("Describe this.")


def test_our_own_hook_stays_silent(box, model, monkeypatch):
    proposal = "Could we move the pending jobs into Redis to make the workers faster?"
    reject_redis(box)
    box.run("index")
    box.run("hook", "install")
    claude = RealClaudeCode(box, model, monkeypatch)
    command = ["sh", "-c", f"cd {box.project} && exec claude --print"]

    configured_model(box, command=command).ask(proposal)
    assert "backstory:" not in model.requests[-1].text
    assert len(indexed(box)) == 1

    claude.run(proposal)
    assert "backstory:" in model.requests[-1].text
