import json
import sys

import pytest

from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.models.language import open_language_model
from backstory.models.language.contract import BadAnswerError, UnreachableError


def model_of(box, script, more=""):
    box.configure(f"[distil]\ncommand = {json.dumps([sys.executable, '-X', 'utf8', '-c', script])}\n{more}")
    return open_language_model(load_config(Folders.from_environment()))


def test_the_prompt_goes_in_and_the_answer_comes_out_of_an_empty_folder(box):
    model = model_of(box, "import os, sys; print(sys.stdin.read().splitlines()[-1].upper(), os.listdir())", "model='m'")
    assert (model.name, model.ask("grüße")) == ("m", "GRÜSSE []")


@pytest.mark.parametrize(
    ("script", "error", "message"),
    [
        ("raise SystemExit('Not logged in')", UnreachableError, "status 1. Not logged in"),
        ("print()", BadAnswerError, "no answer"),
        ("while True: print('more' * 999)", BadAnswerError, "far more than an answer"),
    ],
)
def test_failures_are_told_apart(box, script, error, message):
    with pytest.raises(error, match=message):
        model_of(box, script).ask("why? " * 100_000)
