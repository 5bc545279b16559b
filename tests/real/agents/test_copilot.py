"""What Copilot CLI does beyond the scenario."""

from backstory.domain import Outcome
from backstory.sources import readers
from backstory.summaries.excerpts import reports
from backstory.summaries.loose_ends import open_todos
from support import scenario
from support.real_agents.copilot import RealCopilot
from support.scripted_model import Say, ScriptedModel

REPORT = "Carts last an hour now, and the banner is still to do."


def test_work_on_autopilot(box, monkeypatch):
    scenario.lay_out(box)
    box.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    (box.project / scenario.FILE).write_text(scenario.NEW_LINE)
    gate = box.root / "gate"

    def let_the_commit_go_on():
        gate.touch()
        return Say(calls=[("read_bash", {"shellId": "slow", "delay": 120})])

    def sql(query):
        return Say(calls=[("sql", {"description": "To-dos", "query": query})])

    slow_commit = f"until ls {gate}; do sleep 0.1; done 2>/dev/null; {scenario.COMMIT_COMMAND}"
    with ScriptedModel("") as model:
        agent = RealCopilot(box, model, monkeypatch)
        agent.follow(
            sql(
                "INSERT INTO todos (id, title) VALUES ('ttl', 'Raising the lifetime'), ('banner', 'Mending the banner')"
            ),
            Say(calls=[agent.shell_call(slow_commit, mode="async", shellId="slow")]),
            let_the_commit_go_on,
            sql("UPDATE todos SET status = 'done' WHERE title LIKE 'Raising%'"),
            "That is the first part.",
            Say(calls=[("task_complete", {"summary": REPORT})]),
        )
        agent.run(scenario.PROMPT, "--autopilot", "--allow-all-paths")

    (session,) = box.listed()
    turns = box.turns(session)
    assert [turn.text for turn in turns if turn.is_prompt] == [scenario.PROMPT]
    assert [turn.text for turn in reports(turns)] == [REPORT]
    assert [text for text, _ in open_todos(turns)] == ["Mending the banner"]
    (call,) = [turn.call for turn in turns if turn.call and turn.call.name == "bash"]
    assert (call.outcome, [commit.subject for commit in call.commits]) == (Outcome.APPLIED, [scenario.COMMIT_SUBJECT])
    reader = readers()[agent.agent]
    (source,) = reader.discover(box.home / ".copilot", [])
    reading = reader.read(source, None)
    assert (reading.remote, reading.skipped) == ("https://github.com/acme/shop", {})
