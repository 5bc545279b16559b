"""The protocol against a real llama.cpp server, whose model is far too small for the job."""

import re
import subprocess
from pathlib import Path

import pytest

from backstory.models.language.contract import BadAnswerError, UnreachableError
from support.language_models import configured_model
from support.sandbox import eventually

TOOLS = Path(__file__).parents[2] / ".tools"
KEY = "sesame"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    home = tmp_path_factory.mktemp("llama.cpp")
    log = home / "log"
    command = [TOOLS / "llama.cpp/bin/llama-server", "--model", TOOLS / "tiny-model/model.gguf", "--api-key", KEY]
    command += "--host 127.0.0.1 --port 0 --ctx-size 2048 --parallel 1 --threads 1 --temp 0 --offline".split()
    with log.open("wb") as output, subprocess.Popen(command, stderr=output, env={"HOME": str(home)}) as server:
        try:
            yield (
                eventually(lambda: re.search(r"is listening on (http://\S+)", log.read_text(errors="replace")))[1]
                + "/v1"
            )
        finally:
            server.kill()


@pytest.fixture
def model(box, url, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", KEY)
    return configured_model(box, url=url, model="tiny", api_key_env="LLAMA_KEY", context_tokens=1800)


def test_it_answers(model):
    assert "Paris" in model.ask("What is the capital of France?")


def test_it_refuses_without_the_key(box, url):
    with pytest.raises(UnreachableError, match="401: Invalid API Key"):
        configured_model(box, url=url, model="tiny").ask("What is the capital of France?")


def test_a_prompt_too_large_for_it_costs_only_that_prompt(model):
    with pytest.raises(BadAnswerError, match="context_tokens"):
        model.ask("word " * 3000)


def test_an_answer_that_it_has_no_room_to_finish_is_not_taken(model):
    with pytest.raises(BadAnswerError, match="cut short"):
        model.ask("word " * 2000 + "\nNow tell a long story.")


def test_set_up_finds_it(box, url, monkeypatch):
    monkeypatch.setenv("BACKSTORY_MODEL_SERVERS", url)
    assert "model.gguf is now set" in box.run("distil", "--setup", input="1\n").stdout
