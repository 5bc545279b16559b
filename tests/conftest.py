import os
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.sandbox import Sandbox

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

MODELS = Path(os.environ.get("BACKSTORY_MODELS") or Path(tempfile.gettempdir(), "backstory-test-models"))
AGENT_VARIABLES = ("CLAUDE", "CODEX", "COPILOT", "CURSOR", "GEMINI", "VSCODE", "XDG_", "BACKSTORY_")


@pytest.fixture(autouse=True)
def box(tmp_path, monkeypatch):
    """Every test runs in a scratch home, so that none can reach a real archive."""
    sandbox = Sandbox(tmp_path.resolve(), MODELS)
    for name in [name for name in os.environ if name.startswith(AGENT_VARIABLES)]:
        monkeypatch.delenv(name)
    for name, value in sandbox.variables().items():
        monkeypatch.setenv(name, value)
    if hasattr(time, "tzset"):
        time.tzset()
    yield sandbox
    sandbox.close()
