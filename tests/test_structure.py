"""What `docs/architecture.md` rules out, and import-linter cannot see."""

import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
ENGINE = ROOT / "indexer" / "backstory"
SOURCE = {file: ast.parse(file.read_bytes()) for top in ("indexer", "server") for file in (ROOT / top).rglob("*.py")}
# Each agent's reader is a world of its own, in the agent's own words.
SHARED = [file for file in SOURCE if file.is_relative_to(ENGINE) and "agents" not in file.relative_to(ENGINE).parts]


def uses_outside(package, is_use):
    files = (file for file in SOURCE if not file.is_relative_to(ENGINE / package))
    return [f"{file.name}:{node.lineno}" for file in files for node in ast.walk(SOURCE[file]) if is_use(node)]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_nothing_outside_the_library_touches_its_database():
    assert uses_outside("library", lambda node: isinstance(node, ast.Attribute) and node.attr == "database") == []


def test_threads_start_in_one_package():
    def starts_one(node):
        name = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
        return name in ("Thread", "Timer", "ThreadPoolExecutor", "ProcessPoolExecutor", "to_thread")

    assert uses_outside("processes", starts_one) == []


def test_no_two_modules_of_the_engine_share_a_name():
    assert repeated(file.stem for file in SHARED if file.stem != "__init__") == []


def test_no_two_public_types_of_the_engine_share_a_name():
    types = (node.name for file in SHARED for node in SOURCE[file].body if isinstance(node, ast.ClassDef))
    assert repeated(name for name in types if not name.startswith("_")) == []
