import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.examples import examples
from support.sandbox import Sandbox

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=examples(60),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

MODELS = Path(os.environ.get("BACKSTORY_MODELS") or Path(tempfile.gettempdir(), "backstory-test-models"))

# `make test-agents` and `make test-models` install what these need, and name them.
collect_ignore = ["real"]


def pytest_addoption(parser):
    parser.addoption("--no-model", action="store_true", help="drop `needs_model` tests, and turn the model off")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--no-model"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("needs_model")])
        items[:] = [item for item in items if not item.get_closest_marker("needs_model")]
    if os.name != "posix":
        for item in items:
            if marker := item.get_closest_marker("needs_posix"):
                item.add_marker(pytest.mark.skip(*marker.args))


@pytest.fixture(autouse=True)
def box(tmp_path, monkeypatch, pytestconfig):
    """Every test runs in a scratch home, so that none can reach a real archive."""
    sandbox = Sandbox(tmp_path.resolve(), MODELS, has_model=not pytestconfig.getoption("--no-model"))
    sandbox.enter(monkeypatch.delenv, monkeypatch.setenv)
    yield sandbox
    sandbox.close()
