"""Which decisions a list holds, under which subjects, and how each reads."""

import pytest
from msgspec.structs import replace

from backstory.decisions.headlines import decision_line, headline
from backstory.decisions.listing import listed
from backstory.decisions.lookup.criteria import Criteria
from backstory.decisions.lookup.subjects import Subjects
from backstory.domain import Session
from backstory.domain.decisions import Decider, Mark
from backstory.errors import BadRequestError
from backstory.notes import comments, quotes
from support.decisions import CENTS, EIGHT, SQLITE, extracted_as, id_of, made_up, settled
from support.sandbox import DAY


def found(history, typed, **criteria):
    return [decision.quote for decision in listed(history.decisions, Criteria.parse(typed, **criteria), 10)]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("since:2026-03-05", [CENTS]),
        ("before:2026-03-04", [EIGHT]),
        ("branch:feat/*", [SQLITE]),
        ("queue branch:main", [EIGHT]),
        ("agent:claude", [CENTS, SQLITE, EIGHT]),
        ("agent:codex", []),
        ("file:retry.py", [EIGHT]),
        ("file:shop/billing", [CENTS]),
        ("file:*.md", [SQLITE]),
        ("by:me", [CENTS, EIGHT]),
        ("-queue", [CENTS]),
        ('"job queues"', [SQLITE]),
    ],
)
def test_the_filters_of_search_apply(box, typed, expected):
    long_lived = box.session(EIGHT)
    long_lived.write("retry.py", "")
    long_lived.time += 5 * DAY
    long_lived.user(CENTS)
    long_lived.write("billing/prices.py", "")
    box.session(SQLITE, branch="feat/queue").read("README.md")
    assert found(extracted_as(box, {SQLITE: {"by": Decider.AGENT}}), typed) == expected


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [("by:agent", "Use by:me"), ("since:2026 before:2025", "No time fits"), ("before:later", "not a date")],
)
def test_a_filter_that_makes_no_sense_is_refused(typed, complaint):
    with pytest.raises(BadRequestError, match=complaint):
        Criteria.parse(typed)


@pytest.mark.parametrize("branch", ["main", "other"])
def test_a_restatement_that_is_filtered_out_hides_nothing(box, branch):
    box.session(EIGHT)
    box.session(EIGHT, branch="other")
    assert found(settled(box), f"branch:{branch}") == [EIGHT]


@pytest.mark.parametrize("vectors", [False, True])
def test_minor_decisions_come_on_request_and_are_major_once_confirmed(box, vectors):
    recorder = box.session(CENTS)
    extracted_as(box, {CENTS: {"is_minor": True, "worth": 0.2}})
    history = settled(box, vectors=vectors)
    decisions, session = history.decisions, history.library.session(recorder.session)
    assert found(history, "") == found(history, "cents") == decisions.of_session(session) == []
    assert found(history, "", minor=True) == found(history, "cents", minor=True) == [CENTS]
    assert decisions.of_session(session, minor=True) == [decisions.find(id_of(history, recorder, CENTS))]
    history.mark(id_of(history, recorder, CENTS), Mark.CONFIRMED)
    assert [(each.is_minor, each.worth) for each in decisions.all()] == [(False, 1)]


def subjects_of(*decisions):
    """Each is a session's title, and files. Sessions are told apart by the spaces after their titles."""
    blank = Session("", "codex", "", 0, 0, "", "", 1, False, False, None, 0, 0)
    made = [
        (replace(blank, id=title, title=title.strip()), replace(made_up("", files=tuple(files)), session=title))
        for title, *files in decisions
    ]
    subjects = Subjects(made, lambda _: "shop")
    return [subjects.of(decision) for _, decision in made]


def test_a_subject_is_the_innermost_path_with_enough_decisions():
    assert subjects_of(
        ("a", "tests/test_wal.py", "src/store/wal.py"),
        ("b", "src/store/wal.py"),
        ("c", "src/auth/oidc.py"),
        ("c",),
        ("d", "Makefile"),
    ) == ["src/store/wal.py", "src/store/wal.py", "src/auth/", "src/auth/", "Other"]


def test_without_files_a_session_is_the_subject_unless_others_have_its_title():
    titles = ("Pick a queue", "Pick a queue", "/review", "/review", "/review ")
    assert subjects_of(*zip(titles)) == ["Session “Pick a queue”"] * 2 + ["Other"] * 3


def test_every_form_shows_both_parts_of_a_quote():
    decision = made_up("Yes, go with A.", lead="**A:** one table per tenant", reason="per tenant")
    whole = "A: one table per tenant […] Yes, go with A."
    assert headline(decision) == decision_line(decision) == whole
    for form in (quotes.quote, quotes.record, quotes.inline_quote):
        assert whole in " ".join(form(decision, "link")).replace("**", "").replace("\\", "")
    for form in (comments.quote_comment, comments.record_comment):
        assert f"# > {whole}" in (line.replace("**", "") for line in form(comments.Syntax("#"), decision, "link"))


def test_a_long_introduction_leaves_room_for_its_item_in_a_headline():
    decision = made_up("Drop the cache", lead="After a good deal of thought about it, these are the changes to make:")
    assert headline(decision) == "After a good deal of thought about it… […] Drop the cache"
