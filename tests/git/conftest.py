import pytest

from support.commits import Committer


@pytest.fixture
def commit(box, monkeypatch):
    box.configure('model = "off"')
    return Committer(box, monkeypatch)
