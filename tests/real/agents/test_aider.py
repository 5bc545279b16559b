"""What only Aider does, as the real one records it."""

from support import scenario
from support.agents.aider import search_and_replace
from support.real_agents.aider import RealAider
from support.scripted_model import ScriptedModel


def test_edit_formats_a_partial_failure_commands_and_undo(box, monkeypatch):
    scenario.lay_out(box)
    good = search_and_replace(scenario.FILE, scenario.OLD_LINE, "A = 1")
    bad = search_and_replace(scenario.FILE, "no such line", "B = 2")
    quoting = "#### A heading  \n\n> A quote  \n\nThat is why."
    exchanges = [
        (["Change two lines", "y", "n"], [f"{good}\n{bad}", "```sh\necho Hello\n```"]),
        (["/ask Why?"], [quoting]),
        (["/chat-mode udiff", "As a diff"], ["```diff\n--- cart.py\n+++ cart.py\n@@ ... @@\n-A = 1\n+A = 2\n```"]),
        (["/chat-mode whole", "As a whole", "/undo"], ["cart.py\n```\nA = 3\n```"]),
    ]
    typed, replies = ([each for part in parts for each in part] for parts in zip(*exchanges, strict=True))
    with ScriptedModel() as model:
        RealAider(box, model, monkeypatch).converse(typed, replies, scenario.FILE)

    (session,) = box.listed()
    turns = box.turns(session)
    assert [turn.text for turn in turns if turn.is_prompt] == ["Change two lines", "Why?", "As a diff", "As a whole"]
    assert quoting in [turn.text for turn in turns]
    assert [f"{turn.call.name} {turn.call.outcome}" for turn in turns if turn.call] == [
        *("add applied", "edit applied", "edit failed", "commit applied", "run unknown"),
        *("edit applied", "commit applied", "edit rejected", "commit rejected"),
    ]
    assert len({turn.time for turn in turns if turn.is_prompt}) == 4
    assert box.json("status")["problems"] == []
