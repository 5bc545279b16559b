"""Sources that are saved in one transaction."""

import os
from contextlib import suppress

import pytest

from backstory.indexing import ingest
from backstory.library.places import Visit
from backstory.library.writing import saving
from backstory.system import canonical_path
from support.agents.writer import Saved


@pytest.fixture(autouse=True)
def one_batch(monkeypatch):
    monkeypatch.setattr(ingest, "_BATCH_SECONDS", 600)


def read_in_this_order(box, *files):
    """The very first source is saved alone, so another goes ahead."""
    for age, file in enumerate([box.session("Go first").file, *files]):
        os.utime(file, (1e9 - age, 1e9 - age))


def test_a_source_that_cannot_be_saved_costs_only_itself(box, monkeypatch):
    before, bad, after = (box.session(prompt) for prompt in ("Count the stock", "Spoil it", "Print the labels"))
    read_in_this_order(box, before.file, bad.file, after.file)
    save = saving.save

    def save_or_fail(library, agent, reading, *arguments, **options):
        save(library, agent, reading, *arguments, **options)
        if reading.session == bad.session:
            raise OverflowError("too large")

    monkeypatch.setattr(saving, "save", save_or_fail)
    saved = Saved(box.project)
    assert sorted(session.title for session in saved.sessions.values()) == [
        "Count the stock",
        "Go first",
        "Print the labels",
    ]
    assert saved.problems == [f"{bad.file} cannot be read: OverflowError: too large"]


def test_a_subagent_is_left_out_with_the_excluded_session_that_was_read_just_before(box):
    box.configure(f"exclude = ['{box.project / 'secret'}']")
    parent, subagent = box.session("Plan the merger", directory=box.project / "secret"), box.session("List the files")
    folder = subagent.file.with_name(parent.session) / "subagents"
    folder.mkdir(parents=True)
    parent_file = parent.file.rename(subagent.file.with_name(parent.file.name))
    read_in_this_order(box, parent_file, subagent.file.rename(folder / "agent-one.jsonl"))
    assert box.index().library.session(parent.session) is None


def test_a_place_that_was_rolled_back_does_not_stand_for_the_next(box):
    ours, theirs = box.index().library, box.index().library
    with suppress(OverflowError), ours.writing():
        ours.places.record("one", [Visit(canonical_path(str(box.project / "open")))])
        ours.places.of_session("one")
        raise OverflowError
    secret = canonical_path(str(box.project / "secret"))
    with theirs.writing():
        theirs.places.record("two", [Visit(secret)])
    assert [place.path for place, _, _ in ours.places.of_session("two")] == [secret]
