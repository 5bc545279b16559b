"""Each real agent goes through the scenario, and Backstory shows what happened: all of it, once, and nothing else."""

import shlex

import pytest

from backstory.domain import Kind, Outcome, Role
from backstory.handoff.resume import resumption
from support import scenario
from support.real_agents import REAL_AGENTS
from support.scripted_model import ScriptedModel


@pytest.mark.parametrize("kind", REAL_AGENTS, ids=lambda kind: kind.agent)
def test_the_scenario(box, monkeypatch, kind):
    scenario.lay_out(box)
    with ScriptedModel(scenario.RESUMING_REPLY) as model:
        agent = kind(box, model, monkeypatch)
        agent.play()
        (session,) = box.listed()
        library = box.index().library
        if "resume" not in agent.lacks:
            agent.resume(shlex.split(resumption(library, library.session(session), "sh").command))

    assert [(row["session"], row["agent"]) for row in box.json("list", "--all")] == [(session, kind.agent)]
    turns = box.turns(session)
    assert set(agent.lacks) <= set(STEPS)
    for step, check in STEPS.items():
        if step not in agent.lacks:
            check(box, turns)
    check_nothing_else_is_shown(box, turns, session)
    assert box.json("status")["problems"] == []

    # Saved in two goes, it is the same as read in one.
    box.remove_data()
    assert box.turns(session) == turns


def said(turns, role, kind=Kind.MESSAGE, *, by_subagent=False):
    return [turn.text for turn in turns if (turn.role, turn.kind, bool(turn.subagent)) == (role, kind, by_subagent)]


def call_of(turns, command):
    (call,) = [turn.call for turn in turns if turn.call and command in turn.text]
    return call


def check_conversation(box, turns):
    assert said(turns, Role.USER)[0] == scenario.PROMPT
    assert said(turns, Role.ASSISTANT).count(scenario.OPENING_REPLY) == 1
    assert box.json("search", "sliding expiry")[0]["turn"] in [t.id for t in turns if t.text == scenario.DECISION]
    assert scenario.DECISION in [row["quote"] for row in box.json("decisions")]


def check_edit(box, turns):
    touches = [touch for turn in turns if turn.call for touch in turn.call.touches if scenario.FILE in touch.path]
    assert sum(touch.action != "read" for touch in touches) == 1
    assert scenario.PROMPT in box.run("why", f"{scenario.FILE}:3").stdout
    assert scenario.PROMPT not in box.run("why", f"{scenario.FILE}:1", "--json").stdout


def check_failed_command(box, turns):
    call = call_of(turns, scenario.FAILING_COMMAND)
    assert call.outcome is Outcome.FAILED
    assert (call.run.command, call.run.error) == (scenario.FAILING_COMMAND, scenario.ERROR)
    assert call.run.status == scenario.EXIT_STATUS
    assert box.json("search", scenario.ERROR)[0]["fix"]["passed"] is None


def check_commit(box, turns):
    (commit,) = [commit for turn in turns if turn.call for commit in turn.call.commits]
    assert box.git("rev-parse", "HEAD").startswith(commit.hash)
    assert commit.subject == scenario.COMMIT_SUBJECT


def check_question(box, turns):
    (choice,) = [choice for turn in turns for choice in turn.choices]
    assert (choice.question, choice.answer, choice.alternatives) == (scenario.QUESTION, scenario.ANSWER, ("Redis",))
    assert any(scenario.QUESTION in row["quote"] for row in box.json("decisions"))


def check_plan(box, turns):
    assert [turn.text for turn in turns if turn.kind is Kind.PLAN] == [scenario.PLAN]


def check_rejection(box, turns):
    assert (box.project / "cache").exists()
    assert call_of(turns, scenario.REJECTED_COMMAND).outcome is Outcome.REJECTED


def check_reason(box, turns):
    """Where an agent asks for none, the reason is the user's next prompt."""
    assert [turn.is_prompt for turn in turns if turn.text == scenario.REASON] == [True]


def check_interjection(box, turns):
    assert said(turns, Role.USER).count(scenario.INTERJECTION) == 1


def check_subagent(box, turns):
    assert said(turns, Role.USER, by_subagent=True) == [scenario.TASK]
    assert said(turns, Role.ASSISTANT, by_subagent=True) == [scenario.REPORT]


def check_compaction(box, turns):
    assert sum(turn.kind is Kind.COMPACTION for turn in turns) == 1


def check_resume(box, turns):
    assert [turn.text for turn in turns[-2:]] == [scenario.RESUMING_PROMPT, scenario.RESUMING_REPLY]


def check_nothing_else_is_shown(box, turns, session):
    typed = [turn.text for turn in turns if turn.is_prompt and turn.kind is not Kind.ANSWER]
    scripted = (scenario.PROMPT, scenario.PLAN, scenario.INTERJECTION, scenario.REASON, scenario.RESUMING_PROMPT)
    assert [text for text in typed if text not in (*scripted, scenario.PLAN_APPROVAL)] == []
    assert len(typed) == len(set(typed))
    assert not any(turn.rewound for turn in turns)
    shown = box.run("show", session).stdout
    assert scenario.SUMMARY not in shown
    assert scenario.CHATTER not in shown


STEPS = {
    "conversation": check_conversation,
    "question": check_question,
    "plan": check_plan,
    "edit": check_edit,
    "failed command": check_failed_command,
    "mid-turn message": check_interjection,
    "commit": check_commit,
    "rejection": check_rejection,
    "reason": check_reason,
    "subagent": check_subagent,
    "compaction": check_compaction,
    "resume": check_resume,
}
