"""The protocol against a real llama.cpp server, whose model is far too small for the job."""

import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from backstory.models.language.contract import BadAnswerError, UnreachableError
from support.decisions import reject_redis
from support.language_models import configured_model
from support.sandbox import eventually

TOOLS = Path(__file__).parents[3] / ".tools"
QUESTION = "What is the capital of France?"


@contextmanager
def llama_server(box, context_tokens, *arguments):
    """Yields its address."""
    log = box.root / "llama.log"
    command = [TOOLS / "llama.cpp/bin/llama-server", "--model", TOOLS / "tiny-model/model.gguf", *arguments]
    command += (
        f"--host 127.0.0.1 --port 0 --ctx-size {context_tokens} --parallel 1 --threads 1 --temp 0 --offline".split()
    )

    def address():
        assert server.poll() is None, log.read_text(errors="replace")
        return re.search(r"is listening on (http://\S+)\n", log.read_text(errors="replace"))

    environment = {"HOME": str(box.home), "OMP_NUM_THREADS": "1"}
    with log.open("wb") as output, subprocess.Popen(command, stderr=output, env=environment) as server:
        try:
            yield f"{eventually(address)[1]}/v1"
        finally:
            server.kill()


def test_it_answers_whoever_has_its_key(box, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "sesame")
    with llama_server(box, 256, "--api-key", "sesame") as url:
        assert "Paris" in configured_model(box, url=url, model="tiny", api_key_env="LLAMA_KEY").ask(QUESTION)
        with pytest.raises(UnreachableError, match="401: Invalid API Key"):
            configured_model(box, url=url, model="tiny").ask(QUESTION)


def test_too_little_room_costs_only_that_prompt(box):
    with llama_server(box, 256) as url:
        model = configured_model(box, url=url, model="tiny")
        with pytest.raises(BadAnswerError, match="context_tokens"):
            model.ask(f"{QUESTION} " * 100)
        with pytest.raises(BadAnswerError, match="cut short"):
            model.ask("The sea is wide. " * 41 + "Write a long story about a sailor.")


def distilled(box, monkeypatch, grammar, status):
    """The grammar keeps the model from going on for minutes. The words are its own."""
    with llama_server(box, 2048, "--grammar", grammar) as url:
        monkeypatch.setenv("BACKSTORY_MODEL_SERVERS", url)
        assert "model.gguf is now set" in box.run("distil", "--setup", input="1\n").stdout
        return box.run("distil", "--yes", status=status)


def shown(box, session):
    return box.json("list"), box.json("decisions"), box.run("show", session.session).stdout


def test_prose_for_an_answer_is_counted_and_changes_nothing(box, monkeypatch):
    session = reject_redis(box)
    before = shown(box, session)

    done = distilled(box, monkeypatch, "root ::= [A-Z] [ -z]{20,60}", status=1)

    assert "no usable answer, though asked twice" in done.stderr
    assert shown(box, session) == before
    assert "no usable answer for 1 session" in box.json("status")["problems"][0]


def test_nonsense_in_the_right_form_is_labelled_quotes_nothing_false_and_can_be_undone(box, monkeypatch):
    session = reject_redis(box)
    before = shown(box, session)
    decision = {"turn": "t2", "quote": "We chose …", "statement": "…"}
    form = json.dumps({"title": "…", "wanted": "…", "topics": ["…"], "decisions": [decision]}, ensure_ascii=False)
    grammar = "root ::= " + " [a-z] [a-z ]{15,25} ".join(map(json.dumps, form.split("…")))

    done = distilled(box, monkeypatch, grammar, status=0)

    assert "Dropped 1 decision" in done.stderr
    [row], decisions, _ = shown(box, session)
    assert (row["titleIsDistilled"], row["distilledBy"]) == (True, "model.gguf")
    assert [each for each in decisions if each["distilled"]] == []
    assert box.json("search", "Redis")[0]["session"] == session.session
    box.run("distil", "--undo", "--yes")
    assert shown(box, session) == before
