"""Several machines' libraries in one sandbox, and what a library holds."""

import os
import shutil
import sqlite3
from contextlib import closing, contextmanager


@contextmanager
def machine(box, name):
    """Another home and data folder, with the same settings for the model."""
    before = box.home, box.data, box.project
    box.home, box.data, box.project = (box.root / name / part for part in ("home", "data", "shop"))
    for folder in (box.home, box.project):
        folder.mkdir(parents=True, exist_ok=True)
    if not box.data.exists():
        box.configure("")
    _point_at(box)
    try:
        yield
    finally:
        box.home, box.data, box.project = before
        _point_at(box)


def _point_at(box):
    os.environ.update(HOME=str(box.home), USERPROFILE=str(box.home), BACKSTORY_HOME=str(box.data))


def alone(box, query):
    """Ask a copy of the library's file, without its log. None if the copy cannot answer."""
    copy = box.root / "alone.sqlite"
    shutil.copyfile(box.data / "library.sqlite", copy)
    try:
        with closing(sqlite3.connect(f"{copy.as_uri()}?immutable=1", uri=True)) as connection:
            return connection.execute(query).fetchone()[0]
    except sqlite3.DatabaseError:
        return None


@contextmanager
def another_writer(box):
    """As a process that was suspended within a write."""
    with closing(sqlite3.connect(box.data / "library.sqlite", isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


def mark(editor, row, value):
    return editor.start(
        "backstory/markDecision", session=row["session"], turn=row["turn"], quoteHash=row["quoteHash"], mark=value
    )
