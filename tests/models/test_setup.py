import tomllib

import pytest

from backstory.system import WINDOWS
from support.editor import Editor, RequestError
from support.scripted_model import ScriptedModel


@pytest.fixture
def server(box, monkeypatch):
    """A machine with a server that has stopped, one that runs, and Codex."""
    with ScriptedModel() as stopped:
        pass
    box.programs.mkdir()
    (box.programs / ("codex.cmd" if WINDOWS else "codex")).touch(mode=0o755)
    with ScriptedModel("Yes.", models=("nomic-embed-text", "big:120b-cloud", "bad\x1b[31m", "qwen3:8b")) as server:
        monkeypatch.setenv("BACKSTORY_MODEL_SERVERS", f"{stopped.url} {server.url}")
        yield server


def written(box):
    return (box.data / "config.toml").read_text(encoding="utf-8")


def test_the_command_offers_the_local_server_first_and_sends_it_nothing(box, server):
    offered = box.run("distil", "--setup", input="1\n").stderr.splitlines()
    assert [line.split()[:2] for line in offered[:-1]] == [["1.", "qwen3:8b"], ["2.", "Codex"]]
    assert tomllib.loads(written(box))["distil"] == {"url": server.url, "model": "qwen3:8b", "context_tokens": 3000}
    assert server.paths == ["/v1/models"]


def test_another_choice_keeps_the_limits_and_the_rest_of_the_file_but_not_background_runs(box, server):
    table = "url = 'https://models.example/v1'\nmodel = 'm'\nallow_remote = true\nbackground = true\ndaily_tokens = 5"
    box.configure(f"# Mine.\nmodel = 'off'\n\n[distil]\n{table}\n\n[aliases]\n'~/a' = '~/b'\n")
    box.run("distil", "--setup", input="2\n")
    assert written(box).startswith("# Mine.\n")
    distil = {"preset": "codex", "daily_tokens": 5}
    assert tomllib.loads(written(box)) == {"model": "off", "distil": distil, "aliases": {"~/a": "~/b"}}


@pytest.mark.parametrize(("settings", "typed"), [("model = 'off'\n", ""), ("model = 'off'\n[distil\n", "1\n")])
def test_without_an_answer_or_with_an_unreadable_file_nothing_is_written(box, server, settings, typed):
    box.configure(settings)
    box.run("distil", "--setup", input=typed, status=1)
    assert written(box) == settings


def test_with_nothing_installed_it_says_what_would_do(box):
    assert "No language model was found" in box.run("distil", "--setup", status=1).stderr


def test_only_this_machine_is_probed(box, monkeypatch):
    monkeypatch.setenv("BACKSTORY_MODEL_SERVERS", "not-an-address")
    assert "addresses on this machine" in box.run("distil", "--setup", status=1).stderr


def test_an_editor_can_choose_among_the_offers_and_nothing_is_probed_before(box, server):
    box.configure("model = 'off'\n")
    box.session("Why is it slow?", "It parses twice.")
    for command in (["index"], ["status"], ["search", "slow"]):
        box.run(*command)
    box.run("distil", "--yes", status=1)
    with Editor(box.project) as editor:
        editor.ready()
        assert server.paths == []
        local, codex = editor.request("backstory/findModels")
        assert (local["label"], codex["label"], "OpenAI" in codex["detail"]) == ("qwen3:8b", "Codex", True)
        with pytest.raises(RequestError, match="not on offer"):
            editor.request("backstory/useModel", id="claude-code")
        editor.request("backstory/useModel", id=local["id"])
    assert tomllib.loads(written(box))["distil"]["url"] == server.url
    assert server.requests == []
