"""Nothing here asks a model, so no address is ever contacted."""

import subprocess
import sys

import pytest

from backstory.config.distil_settings import PRESET_NAMES
from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.errors import BackstoryError
from backstory.models.language import open_language_model
from backstory.models.language.presets import PRESETS
from support.language_models import configured_model


def loaded(box, text):
    box.configure(text)
    return load_config(Folders.from_environment())


def test_without_the_table_there_is_no_model(box):
    with pytest.raises(BackstoryError, match="distil --setup"):
        open_language_model(loaded(box, ""))


def test_every_preset_that_may_be_named_exists():
    assert tuple(PRESETS) == PRESET_NAMES


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("", "it needs `url` and `model`, or `command`, or `preset`"),
        ("preset = 'codex'\ncommand = ['llm']", "it has `command` and `preset`; keep one"),
        ("preset = 'claude'", "the presets are claude-code, codex, gemini-cli"),
        ("preset = 'codex'\nallow_remote = true", "go only with `url`"),
        ("preset = 'codex'\nbackgrund = true", "unknown field `backgrund`"),
        ("preset = 'codex'\ntimeout_seconds = nan", "timeout_seconds"),
        ("preset = 'codex'\ncontext_tokens = 10", "context_tokens"),
        ("preset = 'codex'\ndaily_tokens = 1,000", "until all its lines can be read"),
        ("command = 'llm -m x'", "Expected `array`"),
        ("command = ['llm -m x']", "a program's name or whole path"),
        ("command = ['./ask.sh']", "a program's name or whole path"),
        ("url = 'http://localhost:9/v1'", "`url` needs `model`"),
        ("url = 'localhost:9'\nmodel = 'm'", "`url` is an address"),
        ("url = 'http://localhost:port/v1'\nmodel = 'm'", "`url` is an address"),
        ("url = 'http://a..example/v1'\nmodel = 'm'\nallow_remote = true", "`url` is an address"),
        ("url = 'http://me:sesame@localhost:9/v1'\nmodel = 'm'", "no login and no query"),
        ("url = 'http://localhost:9/v1'\nmodel = 'm'\napi_key_env = 'sk-sesame'", "and not the key"),
        ("url = 'http://localhost:9/v1'\nmodel = 'm'\napi_key = 'sesame'", "unknown field `api_key`"),
    ],
)
def test_a_bad_table_is_explained_and_costs_only_itself(box, table, problem):
    config = loaded(box, f"infer_reversals = true\n[distil]\n{table}")
    assert (config.settings.distil, config.settings.infer_reversals, config.may_save) == (None, True, True)
    with pytest.raises(BackstoryError) as raised:
        open_language_model(config)
    assert problem in str(raised.value)
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize("host", ["127.0.0.1:9", "127.1.2.3:9", "[::1]:9", "LocalHost:9"])
def test_loopback_needs_no_permission(box, host):
    assert configured_model(box, url=f"http://{host}/v1", model="m").destination.endswith(", on this machine")


@pytest.mark.parametrize("host", ["192.0.2.1", "models.example", "localhost.example", "127.0.0.1.example", "0.0.0.0"])
def test_any_other_address_needs_it(box, host):
    with pytest.raises(BackstoryError, match="allow_remote = true"):
        configured_model(box, url=f"https://{host}/v1", model="m")
    allowed = configured_model(box, url=f"https://{host}/v1", model="m", allow_remote=True)
    assert allowed.destination.endswith("not on this machine")


def test_a_privacy_setting_that_slipped_into_the_table_still_fails_closed(box):
    config = loaded(box, "[distil]\npreset = 'codex'\nexclude = ['~/client']")
    assert (config.settings.distil, config.hides_everything) == (None, True)


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, backstory.models.language; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "onnxruntime", "ssl", "http.client", "tomlkit"} & set(modules) == set()
