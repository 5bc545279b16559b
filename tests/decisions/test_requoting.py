"""Citations and marks keep working where extraction does not pick their quote."""

import pytest
from msgspec.structs import replace

from backstory.citations import Citation
from backstory.decisions.selections import mark_selection
from backstory.domain.decisions import Mark
from backstory.notes.cited_turns import all_cited
from support.decisions import EIGHT, EIGHTY, MUNDANE, extracted_as, id_of, settled

LIFT = "The lift is slow, e.g. at noon."
WRAPPED = "The canteen is\nnext to the stairs."
TEXT = f"## Rooms\n\nLet me see. {MUNDANE} {LIFT} Mind the step.\n\n1. {WRAPPED}\n- [ ] Doors are green"
WIDER = f"{EIGHT} {MUNDANE}"


@pytest.mark.parametrize("quote", [MUNDANE, f"{MUNDANE} {LIFT}", WRAPPED, "Doors are green"])
def test_a_run_of_sentences_is_found_by_its_hash_alone(box, quote):
    session = box.session("Where are we?", TEXT)
    history = settled(box)
    found = history.decisions.find(id_of(history, session, quote))
    assert (found.quote, found.start) == (quote, TEXT.index(quote))
    assert history.decisions.all() == []
    assert history.decisions.find(replace(found.id, quote_hash="00000000")) is None


def test_so_is_a_question_with_its_answer(box):
    session = box.session("Go on.")
    session.ask("Shall I proceed?", {"Yes": "Carry on as planned", "No": "Stop"}, "Yes")
    history = settled(box)
    (turn,) = (turn for turn in box.turns(session) if turn.choices)
    quote = turn.text[turn.text.index("Shall") : turn.text.index("Yes") + len("Yes")]
    found = history.decisions.find(id_of(history, session, quote))
    assert (found.question, found.answer, found.reason) == ("Shall I proceed?", "Yes", "Carry on as planned")


def test_a_selection_is_still_found_after_its_mark_is_taken_back(box):
    session = box.session("Where are we?", TEXT)
    history = settled(box)
    saved = history.library.session(session.session)
    selected = mark_selection(history.decisions, saved, history.library.turns(saved)[1], "on the third", "")
    history.mark(selected.id, Mark.NONE)
    assert history.decisions.find(selected.id).quote == "on the third"


@pytest.fixture
def overlapping(box):
    """The history, a quote that is extracted, and a wider one that is not."""
    session = box.session(f"{WIDER} {LIFT}")
    history = settled(box)
    (listed,) = history.decisions.all()
    wider = next(id for quote in (WIDER, f"{WIDER} {LIFT}") if (id := id_of(history, session, quote)) != listed.id)
    return history, listed.id, wider


@pytest.mark.parametrize("is_reversed", [False, True])
def test_overlapping_quotes_share_their_fate(box, overlapping, is_reversed):
    history, *ids = overlapping
    marked, other = reversed(ids) if is_reversed else ids
    later = box.session(EIGHTY)
    history = settled(box)
    history.mark(marked, Mark.SUPERSEDED, id_of(history, later, EIGHTY))
    assert history.decisions.current(history.decisions.find(other)).quote == EIGHTY
    history.mark(other, Mark.DISMISSED)
    assert [decision.quote for decision in history.decisions.all()] == [EIGHTY]


def test_an_old_mark_covers_every_extracted_quote_within_it(box):
    text = f"{EIGHT}\n\nLet's use integer cents instead of floats for prices, because rounding errors add up."
    session = box.session(text)
    history = settled(box)
    extracted = history.decisions.all()
    saved = history.library.session(session.session)
    whole = mark_selection(history.decisions, saved, history.library.turns(saved)[0], text, "")
    assert [decision.quote for decision in history.decisions.all()] == [text]
    history.mark(whole.id, Mark.DISMISSED)
    assert [history.decisions.find(each.id).mark for each in extracted] == [Mark.DISMISSED] * 2
    history.restore(extracted[0].id)
    assert history.decisions.all() == extracted


def test_a_recovered_suggestion_stays_declined(box, overlapping):
    history, listed, wider = overlapping
    history = extracted_as(box, {history.decisions.find(listed).quote: {"is_declined_suggestion": True}})
    assert history.decisions.find(wider).is_declined_suggestion


def test_to_cite_a_recovered_quote_is_to_cite_the_decision_that_it_overlaps(overlapping):
    history, listed, wider = overlapping
    cited = all_cited(history.decisions, [Citation.of(history.decisions.find(wider)).uri])
    assert Citation.of(history.decisions.find(listed)) in cited
