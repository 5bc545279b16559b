"""What the real Claude Code writes besides the scenario."""

import json
import subprocess

import pytest

from support import scenario
from support.real_agents.claude_code import SECONDS_BETWEEN_TRIES, Interjection, RealClaudeCode, choose, select
from support.real_agents.terminal import ENTER, ESCAPE, TAB
from support.scripted_model import ScriptedModel

UP = "\x1b[A"
EDITED_PLAN = f"{scenario.PLAN}\n3. Leave wishlists alone."
PASTED = "\n".join(f"line {number} of the importer's log" for number in range(60))


@pytest.fixture
def claude(box, monkeypatch):
    scenario.lay_out(box)
    with ScriptedModel("") as model:
        yield RealClaudeCode(box, model, monkeypatch)


def read_back(box):
    """The user's words by kind, and the calls' outcomes."""
    (session,) = box.listed()
    turns = box.turns(session)
    status = box.json("status")
    assert (status["problems"], [agent["skipped"] for agent in status["agents"] if agent["skipped"]]) == ([], [])
    return [(turn.kind, turn.text) for turn in turns if turn.is_prompt], [t.call.outcome for t in turns if t.call]


def paste(terminal, typed):
    terminal.press(f"\x1b[200~{PASTED}\x1b[201~")
    terminal.wait_for("[Pasted text")
    terminal.submit(typed)


def test_pastes_are_kept_once_and_without_their_tags(box, claude):
    interjection = Interjection(claude.call("ToolSearch", {"query": "select:WebFetch", "max_results": 1}))
    claude.follow(interjection, "Both logs are alike.")
    with claude.terminal("claude") as terminal:
        paste(terminal, "Why does it fail?")
        with interjection.typed_in(terminal):
            paste(terminal, "And this one?")
            terminal.wait_for(lambda: claude.has_recorded("And this one?"))
        terminal.wait_for("Both logs are alike.")
    said = [("message", f"{PASTED}\n\n{typed}") for typed in ("Why does it fail?", "And this one?")]
    assert read_back(box) == (said, ["applied"])


def test_words_typed_into_dialogs(box, claude):
    remove = claude.call(*claude.shell_call(scenario.REJECTED_COMMAND))
    question = claude.call(*claude.question_call())
    claude.follow(question, *claude.planning_steps(), remove, question)
    claude.configure({"permissions": {"ask": ["Bash(rm:*)"]}})
    with claude.terminal("claude", "--permission-mode", "plan") as terminal:
        terminal.submit(scenario.PROMPT)
        select(terminal, "3. Type something")
        terminal.submit("In the session")
        select(terminal, "Tell Claude what to change")
        terminal.submit("Make it two hours.")
        terminal.wait_for("Do you want to proceed?")
        choose(terminal, "1. Yes", TAB)
        terminal.submit("Then rebuild it.")
        terminal.answer("❯ 1. SQLite", ESCAPE, SECONDS_BETWEEN_TRIES)
        terminal.wait_for(lambda: claude.has_recorded("[Request interrupted"))
    said = [
        ("message", scenario.PROMPT),
        ("answer", f"{scenario.QUESTION}\n→ In the session"),
        ("rejection", "Make it two hours."),
        ("message", "Then rebuild it."),
    ]
    assert read_back(box) == (said, ["applied", "applied", "rejected", "applied", "rejected"])


def test_a_rewind_a_shell_command_and_a_new_name(box, claude):
    claude.follow("An hour it is.", "A day it is.", "Noted.")
    with claude.terminal("claude") as terminal:
        for prompt, reply in ((scenario.PROMPT, "An hour it is."), ("Or a day?", "A day it is.")):
            terminal.submit(prompt)
            terminal.wait_for(reply)
        terminal.submit("/rewind")
        terminal.answer("❯ (current)", UP, SECONDS_BETWEEN_TRIES)
        terminal.answer("(current)", ENTER, SECONDS_BETWEEN_TRIES)
        choose(terminal, "Restore conversation")
        terminal.submit(" Or a week?")
        terminal.wait_for("Noted.")
        terminal.press("!")
        terminal.submit("ls cache")
        terminal.wait_for("prices")
        terminal.submit("/rename Longer carts")
        terminal.wait_for(lambda: claude.has_recorded("custom-title"))
    said = [scenario.PROMPT, "Or a day?", "Or a day? Or a week?", "! ls cache"]
    assert read_back(box) == ([("message", text) for text in said], [])
    (session,) = box.json("list")
    assert session["title"] == "Longer carts"
    assert [turn.text for turn in box.turns(session["session"]) if turn.rewound] == ["Or a day?", "A day it is."]


def test_a_host_that_edits_the_plan_and_denies_calls(box, claude):
    """Editors and other hosts drive Claude Code through its control protocol."""
    remove, forbidden = (claude.call(*claude.shell_call(command)) for command in (scenario.REJECTED_COMMAND, "touch x"))
    claude.follow(*claude.planning_steps(), remove, remove, forbidden, "Understood.")
    claude.configure({"permissions": {"ask": ["Bash(rm:*)"], "deny": ["Bash(touch:*)"]}})
    denials = [{"behavior": "deny", "message": text} for text in (scenario.REASON, "User denied the call")]
    host(box, [{"behavior": "allow", "updatedInput": {"plan": EDITED_PLAN}}, *denials])
    said = [("message", scenario.PROMPT), ("plan", EDITED_PLAN), ("rejection", scenario.REASON)]
    assert read_back(box) == (said, ["applied", "applied", "rejected", "rejected", "failed"])


def host(box, verdicts):
    protocol = "--input-format stream-json --output-format stream-json --verbose --permission-prompt-tool stdio"
    command = ["claude", "--print", "--permission-mode", "plan", *protocol.split()]
    with subprocess.Popen(command, cwd=box.project, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

        def send(**message):
            print(json.dumps(message), file=child.stdin, flush=True)

        send(type="user", message={"role": "user", "content": scenario.PROMPT})
        for message in map(json.loads, child.stdout):
            if message["type"] == "control_request":
                response = {"subtype": "success", "request_id": message["request_id"], "response": verdicts.pop(0)}
                send(type="control_response", response=response)
            elif message["type"] == "result":
                child.stdin.close()
