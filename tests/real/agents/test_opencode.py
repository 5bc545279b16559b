"""What the real OpenCode writes beyond the scenario."""

import pytest

from support import scenario
from support.agents.writer import Saved
from support.real_agents.opencode import RealOpenCode, typed
from support.sandbox import eventually
from support.scripted_model import Say, ScriptedModel


@pytest.fixture
def opencode(box, monkeypatch):
    scenario.lay_out(box)
    with ScriptedModel() as model:
        yield RealOpenCode(box, model, monkeypatch)


def test_a_fork_an_undo_and_the_users_own_command(box, opencode):
    opencode.script("Cached.", "Redis it is.", "Stock too.", "SQLite it is.")
    with opencode.serving() as client:
        original = client.post("/session")["id"]
        client.post(f"/session/{original}/message", parts=typed("Cache the prices"))
        undone = client.post(f"/session/{original}/message", parts=typed("Use Redis"))["info"]["parentID"]
        fork = client.post(f"/session/{original}/fork", messageID=undone)["id"]
        client.post(f"/session/{fork}/message", parts=typed("And the stock?"))
        client.post(f"/session/{fork}/shell", agent="build", command="git commit --allow-empty -m Mine")
        client.post(f"/session/{original}/revert", messageID=undone)
        rewound = ["user: Use Redis (rewound)", "assistant: Redis it is. (rewound)"]
        assert Saved(box.project).said(original)[2:] == rewound
        client.post(f"/session/{original}/message", parts=typed("Use SQLite"))
        saved = Saved(box.project)

    assert saved.said(original)[2:] == [*rewound, "user: Use SQLite", "assistant: SQLite it is."]
    assert saved.said(fork) == ["user: And the stock?", "assistant: Stock too."]
    assert [commit.subject for commit in saved.turns_of[fork][-1].call.commits] == ["Mine"]
    assert (saved.sessions[original].title, saved.sessions[original].automated) == ("Longer carts", False)
    assert saved.problems == []


def test_a_session_of_its_newer_engine(box, opencode):
    edit = {"path": scenario.FILE, "oldString": scenario.OLD_LINE, "newString": scenario.NEW_LINE}
    commands = (scenario.FAILING_COMMAND, scenario.COMMIT_COMMAND)
    opencode.script(
        Say(scenario.OPENING_REPLY, [("edit", edit)]),
        *(Say(calls=[("bash", {"command": command})]) for command in commands),
        scenario.DECISION,
    )
    with opencode.serving() as client:
        eventually(lambda: "scripted" in str(client.get("/api/model")))
        model, place = {"providerID": "scripted", "id": "scripted"}, {"directory": str(box.project)}
        route = f"/api/session/{client.post('/api/session', model=model, location=place)['data']['id']}"
        client.post(f"{route}/prompt", prompt={"text": scenario.PROMPT})
        eventually(lambda: "'finish': 'stop'" in str(client.get(f"{route}/message")))

    saved = Saved(box.project)
    assert [turn.text for turn in saved.turns] == [
        scenario.PROMPT,
        scenario.OPENING_REPLY,
        scenario.FILE,
        *commands,
        scenario.DECISION,
    ]
    assert [call.outcome for call in saved.calls] == ["applied", "failed", "applied"]
    assert [commit.subject for commit in saved.calls[-1].commits] == [scenario.COMMIT_SUBJECT]
    assert scenario.PROMPT in box.run("why", f"{scenario.FILE}:3").stdout
    assert saved.problems == []


def test_a_run_without_a_user_is_automated(box, opencode):
    opencode.script("Checked.")
    opencode.run("Check the build")
    saved = Saved(box.project)
    assert (saved.said(), saved.session.automated) == (["user: Check the build", "assistant: Checked."], True)
