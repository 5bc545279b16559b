import pytest

from support.scripted_command import ScriptedCommand


@pytest.fixture
def model(box):
    return ScriptedCommand(box)
