import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.sandbox import Sandbox

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

MODELS = Path(os.environ.get("BACKSTORY_MODELS") or Path(tempfile.gettempdir(), "backstory-test-models"))


@pytest.fixture(autouse=True)
def box(tmp_path, monkeypatch):
    """Every test runs in a scratch home, so that none can reach a real archive."""
    sandbox = Sandbox(tmp_path.resolve(), MODELS)
    sandbox.enter(monkeypatch.delenv, monkeypatch.setenv)
    yield sandbox
    sandbox.close()
