"""What the real pi writes beyond the scenario."""

import pytest

from support import scenario
from support.agents.writer import Saved
from support.real_agents.pi import RealPi
from support.real_agents.terminal import ENTER, Terminal
from support.scripted_model import Say, ScriptedModel

UP = "\x1b[A"


@pytest.fixture
def pi(box, monkeypatch):
    scenario.lay_out(box)
    with ScriptedModel() as model:
        yield RealPi(box, model, monkeypatch)


def test_a_branch_and_a_fork(box, pi):
    pi.configure({"branchSummary": {"skipPrompt": True}})
    pi.model.steps[:] = ["Cached.", "Redis it is.", "SQLite it is.", "Stock too."]
    with Terminal(["pi", "--name", "Prices", "Cache the prices", "Use Redis"], box.project) as terminal:
        pi.wait_for_reply(terminal, "Redis it is.")
        original = Saved(box.project).session.id
        terminal.submit("/tree")
        terminal.wait_for("Session Tree")
        terminal.press(UP + UP + ENTER)
        terminal.wait_for(lambda: "Session Tree" not in terminal.text and "Redis it is." not in terminal.text)
        terminal.submit("Use SQLite")
        pi.wait_for_reply(terminal, "SQLite it is.")
    pi.run("And the stock?", "--fork", original)

    saved = Saved(box.project)
    assert saved.said(original) == [
        "user: Cache the prices",
        "assistant: Cached.",
        "user: Use Redis (rewound)",
        "assistant: Redis it is. (rewound)",
        "user: Use SQLite",
        "assistant: SQLite it is.",
    ]
    (fork,) = [session for session in saved.sessions.values() if session.forked_from == original]
    assert saved.said(fork.id) == ["user: And the stock?", "assistant: Stock too."]
    assert (saved.sessions[original].title, saved.problems) == ("Prices", [])


def test_a_skill_an_attached_file_and_an_edit_by_a_script(box, pi):
    skill = box.home / ".pi/agent/skills/deploy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: deploy\ndescription: Deploy.\n---\nAlways use Helm.\n")
    pi.configure({"defaultTools": ["+codemode"]})
    edit = {"path": scenario.FILE, "edits": [{"oldText": scenario.OLD_LINE, "newText": scenario.NEW_LINE}]}
    pi.model.steps[:] = [Say(calls=[("codemode", {"code": f"await tools.edit({edit})"})]), "Done."]
    pi.run("", f"@{scenario.FILE}", scenario.PROMPT, "/skill:deploy to staging")

    saved = Saved(box.project)
    prompts = [turn.text for turn in saved.turns if turn.is_prompt]
    assert prompts == [f"@{box.project / scenario.FILE} {scenario.PROMPT}", "/skill:deploy to staging"]
    assert scenario.PROMPT in box.run("why", f"{scenario.FILE}:3").stdout
    assert saved.problems == []
