"""Only the user's word supersedes a decision, and the successor that they name is part of the mark."""

import itertools
import json

import pytest
from msgspec.structs import replace

from backstory.decisions.parts import quote_hash
from backstory.decisions.selections import mark_selection
from backstory.domain.decisions import Mark
from backstory.errors import BadRequestError
from backstory.library.erasure.forgetting import forget
from support.decisions import CENTS, EIGHT, EIGHTY, GUESSING, MUNDANE, SQLITE, extracted_as, id_of, settled
from support.libraries import machine


@pytest.fixture
def sessions(box):
    return {said: box.session(said) for said in (EIGHT, EIGHTY, SQLITE)}


@pytest.fixture
def history(box, sessions):
    return settled(box)


@pytest.fixture
def ids(history, sessions):
    return {said: id_of(history, session, said) for said, session in sessions.items()}


def current(history, id):
    return history.decisions.current(history.decisions.find(id)).quote


def successors(box):
    rows = box.json("decisions", "--all")
    return {row["quote"]: row["supersededBy"] and row["supersededBy"]["quote"] for row in rows if row["superseded"]}


@pytest.mark.parametrize("setting", [GUESSING, "infer_reversals = false"])
def test_a_guess_replaces_nothing_and_can_be_turned_off(box, ids, setting):
    box.configure(setting)
    decisions = settled(box).decisions
    found = decisions.find(ids[EIGHT])
    (of_its_session,) = decisions.of_session(decisions.session_of(found))
    for old in (found, of_its_session, decisions.all()[-1]):
        assert (old.is_superseded, old.superseded_by, decisions.current(old)) == (False, None, old)
        assert old.possibly_changed_by == (ids[EIGHTY] if setting == GUESSING else None)


def test_a_line_of_successors_is_followed_and_may_not_close(history, ids):
    history.mark(ids[EIGHT], Mark.SUPERSEDED, ids[EIGHTY])
    history.mark(ids[EIGHTY], Mark.SUPERSEDED, ids[SQLITE])
    assert current(history, ids[EIGHT]) == SQLITE
    with pytest.raises(BadRequestError, match="Take that mark back first"):
        history.mark(ids[SQLITE], Mark.SUPERSEDED, ids[EIGHT])
    history.mark(ids[EIGHT], Mark.NONE)
    history.mark(ids[SQLITE], Mark.SUPERSEDED, ids[EIGHT])
    assert current(history, ids[EIGHTY]) == EIGHT


def test_a_successor_must_be_a_decision_that_is_not_dismissed(history, ids):
    with pytest.raises(BadRequestError, match="no decision 0"):
        history.mark(ids[EIGHT], Mark.SUPERSEDED, replace(ids[EIGHTY], quote_hash="0"))
    with pytest.raises(BadRequestError, match="Only a superseded"):
        history.mark(ids[EIGHT], Mark.CONFIRMED, ids[EIGHTY])
    history.mark(ids[EIGHT], Mark.SUPERSEDED, ids[EIGHTY])
    history.mark(ids[EIGHTY], Mark.DISMISSED)
    assert current(history, ids[EIGHT]) == EIGHT
    with pytest.raises(BadRequestError, match="Restore it first"):
        history.mark(ids[SQLITE], Mark.SUPERSEDED, ids[EIGHTY])
    history.restore(ids[EIGHTY])
    assert current(history, ids[EIGHT]) == EIGHTY


def test_a_successor_in_an_excluded_project_is_not_shown(box, ids):
    other = box.session(CENTS, directory=box.repository(box.root / "client"))
    history = settled(box, everything=True)
    history.mark(ids[EIGHT], Mark.SUPERSEDED, id_of(history, other, CENTS))
    assert current(box.index(), ids[EIGHT]) == CENTS
    box.configure(f"exclude = ['{box.root / 'client'}']")
    assert current(box.index(), ids[EIGHT]) == EIGHT


def test_no_guess_hides_what_the_user_marked_or_named(box):
    first, second, _ = (box.session(EIGHT) for _ in range(3))
    minor, old, aside = box.session(CENTS), box.session(SQLITE), box.session("Where are we?", MUNDANE)
    history = extracted_as(box, {CENTS: {"is_minor": True}})

    def listed():
        return {decision.id for decision in history.decisions.all()}

    hidden = [id_of(history, *each) for each in ((first, EIGHT), (second, EIGHT), (minor, CENTS), (aside, MUNDANE))]
    before = listed()
    assert before.isdisjoint(hidden)
    for id in hidden:
        history.mark(id_of(history, old, SQLITE), Mark.SUPERSEDED, id)
        assert listed() == before | {id}
    for id, mark in itertools.product(hidden, (Mark.CONFIRMED, Mark.SUPERSEDED)):
        history.mark(id, mark)
        assert id in listed()


def test_marked_statements_of_one_session_are_never_folded_away(box):
    session = box.session(EIGHT, "Understood.", EIGHT, "Understood.", EIGHT)
    history = settled(box)
    saved = history.library.session(session.session)
    _, *repeats = (turn for turn in box.turns(session) if turn.is_prompt)
    marked = {mark_selection(history.decisions, saved, turn, EIGHT, "").id for turn in repeats}
    assert {decision.id for decision in history.decisions.all()} == marked


def test_two_statements_that_were_taken_for_one_decision_part_when_one_supersedes_the_other(box):
    again = EIGHT.replace("dead", "dead or slow")
    session = box.session(EIGHT, "Understood.", again)
    history = settled(box)
    assert len(history.decisions.all()) == 1
    history.mark(id_of(history, session, EIGHT), Mark.SUPERSEDED, id_of(history, session, again))
    assert [(each.quote, each.is_superseded) for each in history.decisions.all()] == [(again, False), (EIGHT, True)]


def test_forgetting_a_successor_leaves_the_decision_superseded_and_no_import_brings_it_back(box, history, ids):
    history.mark(ids[EIGHT], Mark.SUPERSEDED, ids[EIGHTY])
    box.run("backup", box.root / "backup")
    assert history.decisions.all()[-1].superseded_by == ids[EIGHTY]
    forget(history.library, [history.library.session(ids[EIGHTY].session)])
    assert history.decisions.all()[-1].superseded_by is None
    box.run("import", box.root / "backup")
    assert successors(box) == {EIGHT: None}
    box.run("export", box.root / "out")
    assert not any(quote_hash(EIGHTY) in file.read_text("utf-8") for file in (box.root / "out").iterdir())


def test_a_successor_survives_a_rebuild_a_salvage_and_a_backup(box, history, ids):
    history.mark(ids[EIGHT], Mark.SUPERSEDED, ids[EIGHTY])
    box.close()
    box.run("index", "--rebuild", "--no-vectors")
    with (box.data / "library.sqlite").open("r+b") as file:
        file.write(b"\xff" * 100)
    assert "was salvaged" in box.run("index", "--no-vectors").stderr
    box.run("backup", box.root / "backup")
    with machine(box, "laptop"):
        box.run("import", box.root / "backup")
        assert successors(box) == {EIGHT: EIGHTY}


@pytest.mark.parametrize("order", [["first", "later", "successor"], ["successor", "later", "first"]])
def test_exports_merge_to_the_later_successor_in_any_order(box, history, ids, order):
    for name, successor in (("first", SQLITE), ("later", EIGHTY)):
        history.mark(ids[EIGHT], Mark.SUPERSEDED, ids[successor])
        box.run("export", box.root / name, ids[EIGHT].session)
    box.run("export", box.root / "successor", ids[EIGHTY].session)
    assert json.loads(next((box.root / "later").glob("*.json")).read_bytes())["format"] == 1
    with machine(box, "laptop"):
        for name in order:
            box.run("import", box.root / name)
        assert successors(box) == {EIGHT: EIGHTY}


def test_a_circle_that_two_machines_made_ends(box, history, ids):
    box.run("backup", box.root / "before")
    with machine(box, "laptop"):
        box.run("import", box.root / "before")
        box.run("decisions", "--all", "--mark", quote_hash(EIGHTY), "superseded", "--by", quote_hash(EIGHT))
        box.run("backup", box.root / "theirs")
    history.mark(ids[EIGHT], Mark.SUPERSEDED, ids[EIGHTY])
    box.run("import", box.root / "theirs")
    assert successors(box) == {EIGHT: EIGHTY, EIGHTY: EIGHT}
