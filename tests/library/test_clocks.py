"""A session under a wrong, future clock does not stay the latest."""

import os
import time

import pytest

from support.agents.writer import Saved
from support.sandbox import DAY, START

YEARS_AHEAD = int((time.time() - START) / DAY) + 3000
LINE = "CART_TTL_SECONDS = minutes(60) + grace\n"


def written_on(session, day):
    os.utime(session.file, (START + day * DAY,) * 2)
    return session.session


def listed(box):
    return [row["session"] for row in box.json("list")]


@pytest.mark.parametrize("saved_under_that_clock", [False, True])
def test_it_takes_its_files_time(box, monkeypatch, saved_under_that_clock):
    wrong, right = (box.session("Keep carts for an hour", "Done.", day=day) for day in (YEARS_AHEAD, 9))
    for session in (wrong, right):
        session.write("cart.py", LINE)
        (box.project / "cart.py").unlink()
    (box.project / "cart.py").write_text(LINE)
    order = [right.session, written_on(wrong, 2)]
    if saved_under_that_clock:
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: START + (YEARS_AHEAD + 1) * DAY)
            assert list(Saved(box.project).sessions) == order[::-1]

    assert listed(box) == box.search("carts") == order
    assert box.json("why", "cart.py:1")[0]["session"] == right.session
    assert right.session in box.run("context").stdout
    saved = Saved(box.project).sessions[wrong.session]
    assert (saved.updated, saved.time_guessed) == (START + 2 * DAY, True)


def test_if_the_file_is_misdated_too_it_is_as_old_as_its_first_reading(box):
    wrong = written_on(box.session("Start", day=YEARS_AHEAD), YEARS_AHEAD)
    before, first = time.time(), Saved(box.project).session.updated
    assert before <= first <= time.time()
    box.run("index", "--rebuild", "--no-vectors")
    assert Saved(box.project).sessions[wrong].updated == first


def test_where_the_clock_jumped_the_later_turns_take_the_last_true_time(box):
    session = box.session("Start", "Ready.")
    session.time += YEARS_AHEAD * DAY
    session.user("Go on")
    saved = Saved(box.project)
    assert saved.session.updated == saved.turns[2].time == saved.turns[1].time


def test_times_come_back_if_it_was_this_clock_that_was_behind(box, monkeypatch):
    box.session("Start", "Ready.")
    true_times = [turn.time for turn in Saved(box.project).turns]
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: START - DAY)
        assert Saved(box.project).session.time_guessed
    saved = Saved(box.project)
    assert ([turn.time for turn in saved.turns], saved.session.started) == (true_times, true_times[0])


@pytest.mark.parametrize("forgotten", [False, True])
def test_a_copy_of_it_is_still_known_for_one(box, forgotten):
    original = box.session("Start", "Ready.", day=YEARS_AHEAD)
    Saved(box.project)
    if forgotten:
        box.run("forget", original.session, "--yes")
    copy = box.session(day=YEARS_AHEAD + 1)
    copy.file.write_text(original.file.read_text().replace(original.session, copy.session))
    copy.user("Go on")
    assert Saved(box.project).said(copy.session) == ["user: Go on"]
