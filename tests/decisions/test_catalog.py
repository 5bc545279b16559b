"""Inferred reversals, marks and search across sessions."""

import shutil

import pytest

from backstory.decisions.catalog import LIKELY
from backstory.decisions.lookup import register
from backstory.decisions.selections import mark_selection
from backstory.domain.decisions import Mark
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase
from backstory.library.erasure.forgetting import forget
from support.decisions import EIGHT, EIGHTY, GUESSING, NO_REDIS, SQLITE, reject_redis, settled


@pytest.fixture(autouse=True)
def _guessing(box):
    box.configure(GUESSING)


def possibly_changed(history):
    decisions = history.decisions
    return {each.quote: later.quote for each in decisions.all() if (later := decisions.possible_change(each))}


@pytest.mark.parametrize("vectors", [False, True])
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (EIGHT, EIGHTY),
        (SQLITE, "Let's move the job queue to Postgres instead of SQLite, because two hosts must share it."),
        (SQLITE, "We decided to use Redis for the job queue, because we run it anyway now."),
        (
            "We decided to send invoices by email, because it is simple.",
            "We won't send invoices by email, because they get lost.",
        ),
    ],
)
def test_a_reversal_is_inferred(box, earlier, later, vectors):
    box.session(earlier)
    box.session(later)
    assert possibly_changed(settled(box, vectors=vectors)) == {earlier: later}


@pytest.mark.parametrize("vectors", [False, True])
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (EIGHT, "Let's show 12 thumbnails instead of 8, because screens are wider now."),
        (SQLITE, "Let's keep sessions in signed cookies instead of Redis, because they need no server."),
        (SQLITE, "Let's write reports as CSV instead of SQLite, because accountants open them."),
        (SQLITE, "We won't put the job queue in Redis, because nobody wants to run it."),
    ],
)
def test_a_shared_word_or_an_agreement_is_none(box, earlier, later, vectors):
    box.session(earlier)
    box.session(later)
    history = settled(box, vectors=vectors)
    assert history.decisions.all()
    assert possibly_changed(history) == {}


def test_removing_what_was_added_is_a_reversal_although_the_words_are_nearly_the_same(box):
    added, removed = (
        f"We decided to {verb} the tracking pixel in all order confirmation emails." for verb in ("add", "drop")
    )
    box.session(added)
    box.session(removed)
    assert possibly_changed(settled(box, vectors=True)) == {added: removed}


def test_another_answer_to_the_same_question_is_a_reversal(box):
    for answer in ("Weekly", "Daily"):
        box.session("Go on.").ask("How often should digest emails go out?", {"Weekly": "", "Daily": ""}, answer)
    ((old, new),) = possibly_changed(settled(box)).items()
    assert (old.split()[-1], new.split()[-1]) == ("Weekly", "Daily")


def test_links_do_not_depend_on_the_order_of_indexing_and_reach_one_sessions_view(box):
    box.session(EIGHTY, day=9)
    settled(box)
    old = box.session(EIGHT, day=1)
    history = settled(box)
    (decision,) = history.decisions.of_session(history.library.session(old.session))
    assert history.decisions.possible_change(decision).quote == EIGHTY


def test_another_projects_decision_is_neither_listed_nor_linked(box):
    box.session(EIGHT)
    box.session(EIGHTY, directory=box.repository(box.root / "other"))
    everything = settled(box, everything=True)
    assert len(everything.decisions.all()) == 2
    assert possibly_changed(everything) == {}
    assert [decision.quote for decision in settled(box).decisions.all()] == [EIGHT]


def test_a_decision_repeated_in_another_session_is_listed_once(box):
    box.session(EIGHT)
    again = box.session(EIGHT)
    reject_redis(box)
    newest, repeated = settled(box).decisions.all()
    assert (newest.quote, repeated.session) == (NO_REDIS, again.session)


def test_statements_that_differ_only_in_a_name_are_not_folded(box):
    for name in ("zstd", "zlib"):
        box.session(f"Let's use `{name}` for the nightly backup archives instead of `xz`, because it is much faster.")
    assert len(settled(box, vectors=True).decisions.all()) == 2


def test_marks_overrule_what_was_inferred_and_can_be_taken_back(box):
    box.session(EIGHT)
    box.session(EIGHTY)
    history = settled(box)
    new, old = history.decisions.all()
    history.decisions.mark(old.id, Mark.CONFIRMED)
    assert possibly_changed(history) == {}
    assert history.decisions.find(old.id).confidence == 1
    history.decisions.mark(old.id, Mark.NONE)
    assert possibly_changed(history) == {EIGHT: EIGHTY}
    history.decisions.mark(new.id, Mark.DISMISSED)
    assert [(each.quote, each.possibly_changed_by) for each in history.decisions.all()] == [(EIGHT, None)]


def test_marks_survive_a_rebuild_the_sources_loss_and_a_shift_of_the_text(box):
    session = box.session("Some background first. Amounts are whole cents.")
    history = settled(box)
    saved = history.library.session(session.session)
    mark_selection(history.decisions, saved, history.library.turns(saved)[0], "Amounts are whole cents.", "")
    session.file.unlink()
    shutil.rmtree(history.config.folders.indexes)
    history.library.database.execute("DELETE FROM derived")
    history.library.database.execute("UPDATE turns SET text = replace(text, 'background', '[redacted secret]')")
    assert [(each.quote, each.mark) for each in settled(box).decisions.all()] == [
        ("Amounts are whole cents.", "confirmed")
    ]


def test_marks_and_links_go_with_their_session(box):
    old = box.session(EIGHT)
    box.session(EIGHTY)
    history = settled(box)
    history.decisions.mark(history.decisions.all()[1].id, Mark.SUPERSEDED)
    database = history.library.database
    counts = "SELECT (SELECT count(*) FROM decision_marks) + (SELECT count(*) FROM decision_links)"
    assert database.value(counts) == 2
    forget(history.library, [history.library.session(old.session)])
    assert database.value(counts) == 0
    assert [decision.quote for decision in history.decisions.all()] == [EIGHTY]


def test_a_request_extracts_only_the_newest_sessions_and_leaves_the_rest_to_the_indexer(box, monkeypatch):
    monkeypatch.setattr(register, "_TURNS_READ_ON_REQUEST", 1)
    box.session(EIGHT)
    box.session(SQLITE)
    reject_redis(box)
    history = box.index()
    assert [decision.quote for decision in history.decisions.all()] == [NO_REDIS]
    Pipeline(box.index()).run(Phase.CHORES)
    assert len(history.decisions.all()) == 3


def test_search_by_keywords_completes_a_half_typed_word(box):
    box.session(EIGHT)
    reject_redis(box)
    search = settled(box).decisions.search
    for query in ("redis", "why not Redis for the queue?", "redi", "back up the serv"):
        assert search(query, 5)[0].decision.quote == NO_REDIS
    assert search("sourdough", 5) == search("", 5) == search("?!", 5) == []


@pytest.mark.needs_model
def test_search_by_meaning_needs_no_word_in_common(box):
    box.session("Let's use integer cents instead of floats for prices, because rounding errors add up.")
    box.session(EIGHT)
    history = settled(box, vectors=True)
    assert Pipeline(history).pending(Phase.MEANING) == 0
    assert "cents" in history.decisions.search("precision of dollar amounts", 5)[0].decision.quote
    assert history.decisions.search("why are prices in cents?", 5)[0].relevance >= LIKELY
    assert history.decisions.search("how to bake sourdough", 5) == []


def test_an_agents_words_are_never_taken_to_reverse_a_decision(box):
    box.session(EIGHT)
    box.session("Raise it.", EIGHTY)
    history = settled(box)
    assert {decision.quote for decision in history.decisions.all()} == {EIGHT, EIGHTY}
    assert possibly_changed(history) == {}
