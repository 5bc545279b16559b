"""Paths on network shares, through which Windows also reaches WSL."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from backstory.sources.toolkit import databases
from backstory.sources.toolkit.editors import uri_path
from backstory.system import WINDOWS, canonical_path, real_path
from support.editor import Editor


@pytest.fixture
def share():
    distribution = Path(r"\\wsl.localhost\BackstoryTests")
    if not distribution.is_dir():
        pytest.skip("needs the stand-in for a WSL share that `make test-windows` sets up")
    return Path(tempfile.mkdtemp(dir=distribution))


@pytest.mark.parametrize(
    "spelling",
    [
        r"\\wsl$\Ubuntu\home\me\a.py",
        r"\\WSL.localhost\Ubuntu\..\home\me\a.py",
        r"\\?\UNC\wsl.localhost\Ubuntu\home\me\a.py",
        "file://wsl%24/Ubuntu/home/me/a.py",
        "vscode-remote://wsl%2BUbuntu/home/me/a.py",
        {"scheme": "vscode-remote", "authority": "wsl+Ubuntu", "path": "/home/me/a.py"},
    ],
)
def test_a_path_in_wsl_is_spelt_as_this_system_reaches_it(spelling):
    expected = "//wsl$/Ubuntu/home/me/a.py" if WINDOWS else "/home/me/a.py"
    assert uri_path(spelling) == canonical_path(expected) == expected
    assert {canonical_path(name, r"\\wsl$\Ubuntu\home\me") for name in ("a.py", "/home/me/a.py")} == {expected}


def test_a_project_in_wsl_is_searched_and_explained(box, share):
    session = box.session("Count the stock", directory=share)
    session.write("stock.py", "PALLETS_IN_STOCK = count_pallets(warehouse)\n")
    with Editor(share) as editor:
        assert editor.ready().search("stock") == [session.session]
        assert "Count the stock" in editor.hover(editor.open("stock.py"), 0)
    assert Path(real_path(share / "stock.py")).is_file()


def test_a_database_on_a_share_is_read(share):
    with closing(sqlite3.connect(share / "state.vscdb")) as connection:
        connection.execute("CREATE TABLE ItemTable (key)")
    with databases.read_only(share / "state.vscdb") as connection:
        assert databases.columns(connection, "ItemTable") == {"key"}


def test_the_root_of_a_drive_is_not_the_current_directory(box, monkeypatch):
    monkeypatch.chdir(box.project)
    root = canonical_path(box.project.anchor)
    assert real_path(root) == root


def test_a_path_that_another_system_recorded_is_given_no_drive():
    assert real_path("/no-such-home/me/shop") == "/no-such-home/me/shop"
