"""The protocol against a real llama.cpp server, whose model is far too small for the job."""

import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from backstory.models.language.contract import BadAnswerError, UnreachableError
from support.decisions import reject_redis
from support.language_models import configured_model
from support.sandbox import COMMAND, eventually

TOOLS = Path(__file__).parents[2] / ".tools"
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

    with log.open("wb") as output, subprocess.Popen(command, stderr=output, env={"HOME": str(box.home)}) as server:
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


def test_set_up_finds_it_and_its_answers_do_no_harm(box, monkeypatch):
    def shown():
        return box.json("list"), box.json("decisions"), box.run("show", session.session).stdout

    session = reject_redis(box)
    before = shown()
    with llama_server(box, 1280) as url:
        monkeypatch.setenv("BACKSTORY_MODEL_SERVERS", url)
        assert "model.gguf is now set" in box.run("distil", "--setup", input="1\n").stdout
        done = subprocess.run([*COMMAND, "distil", "--yes"], cwd=box.project, capture_output=True, text=True)
    print(done, shown(), box.json("status"), (box.root / "llama.log").read_text()[-2500:])
    assert 0
