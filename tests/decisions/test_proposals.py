import tomllib
from pathlib import Path

import pytest

from backstory.domain.decisions import Mark
from backstory.notes.note import Note
from backstory.notes.reproposals import reproposals
from support.decisions import reject_redis, settled

CASES = tomllib.loads(Path(__file__).with_name("proposals.toml").read_text(encoding="utf-8"))["cases"]


def hints(history, text):
    return list(filter(None, reproposals(history.decisions, Note(text.split("\n")))))


@pytest.mark.needs_model
def test_nine_hints_in_ten_are_right_and_most_proposals_get_one(box):
    sessions = [box.session(*case["said"]).session for case in CASES]
    history = settled(box, vectors=True)
    fired = [
        kind == "again" and hint.rejection.session == session
        for case, session in zip(CASES, sessions, strict=True)
        for kind in ("again", "other")
        for sentence in case[kind]
        for hint in hints(history, sentence)
    ]
    assert sum(fired) / len(fired) >= 0.9
    assert sum(fired) / sum(len(case["again"]) for case in CASES) >= 0.6


def test_without_the_model_the_rejected_thing_and_its_subject_must_both_be_named(box):
    reject_redis(box)
    history = settled(box)
    (hint,) = hints(history, "# Ideas\n\n- Deploys hurt. We could hold\n  the queue in Redis. Or not.")
    assert (hint.start, hint.end) == ((2, 16), (3, 21))
    assert hints(history, "We could cache avatars in Redis.") == []


def test_a_long_history_is_read_in_steps_between_which_it_may_change(box):
    rejection = reject_redis(box)
    for number in range(45):
        box.session(f"Rename helper {number}", "Renamed.")
    settled(box)
    decisions = box.index().decisions
    steps = reproposals(decisions, Note(["We could hold the queue in Redis."]))

    assert (next(steps), decisions.register.size) == (None, 0)
    box.session("Rename the last helper", "Renamed.")
    settled(box)
    decisions.register.refresh()
    assert [hint.rejection.session for hint in steps if hint] == [rejection.session]
    assert decisions.register.size == 1


def test_quotes_code_and_front_matter_propose_nothing(box):
    reject_redis(box)
    proposal = "We could hold the queue in Redis."
    text = f"---\ntitle: {proposal}\n---\n\n> {proposal}\n\n```\n{proposal}\n```\n\n<!--\n{proposal}\n-->\n"
    assert [hint.start for hint in hints(settled(box), text + proposal)] == [(13, 0)]


def test_a_rejection_that_is_cited_dismissed_or_superseded_is_not_raised(box):
    reject_redis(box)
    history, proposal = settled(box), "We could hold the queue in Redis."
    (rejection,) = history.decisions.all()
    assert (
        hints(history, f"{proposal}\n\n[x](backstory:{rejection.session}#{rejection.turn}/{rejection.quote_hash})")
        == []
    )
    for mark, count in ((Mark.DISMISSED, 0), (Mark.SUPERSEDED, 0), (Mark.CONFIRMED, 1)):
        history.decisions.mark(rejection.id, mark)
        assert len(hints(history, proposal)) == count


@pytest.mark.needs_model
def test_what_an_agent_passed_over_by_itself_is_raised_only_once_confirmed(box):
    box.session("Make it durable.", "I'll keep the job queue in SQLite instead of Redis, because it needs no server.")
    history, proposal = settled(box, vectors=True), "We could move the job queue to Redis."
    (decision,) = history.decisions.all()
    assert hints(history, proposal) == []
    history.decisions.mark(decision.id, Mark.CONFIRMED)
    assert len(hints(history, proposal)) == 1
