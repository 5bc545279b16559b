"""The quick fix for a citation of a superseded decision."""

from functools import partial

import pytest

from backstory.citations import citations_in, decision_link
from backstory.domain.decisions import Mark
from backstory.notes import comments, quotes, stale_citations
from backstory.notes.cited_turns import all_cited
from backstory.notes.comments import Syntax
from support.decisions import EIGHT, EIGHTY, extracted_as, settled

HASHES = Syntax("#")


@pytest.fixture
def decisions(box):
    box.session(EIGHT)
    box.session(EIGHTY)
    decisions = settled(box).decisions
    new, old = decisions.all()
    decisions.mark(old.id, Mark.SUPERSEDED, new.id)
    return decisions


def written(decisions, form, quote):
    (decision,) = (each for each in decisions.all() if each.quote == quote)
    return form(decision, decision_link(decisions.session_of(decision), decision))


def outdated(decisions, text):
    lines = text.split("\n")
    cited = all_cited(decisions, lines)
    found = (stale_citations.outdated_citation(decisions, lines, each, cited) for each in citations_in(lines))
    return list(filter(None, found))


def fixed(decisions, text, syntax=None):
    (found,), lines = outdated(decisions, text), text.split("\n")
    fix = stale_citations.updated(decisions, lines, found, found.current, syntax)
    lines[fix.start[0] : fix.end[0] + 1] = [
        lines[fix.start[0]][: fix.start[1]] + fix.text + lines[fix.end[0]][fix.end[1] :]
    ]
    return "\n".join(lines)


@pytest.mark.parametrize(("before", "indent"), [("", ""), ("Intro\n\n- ", "  "), ("\t", "\t")])
@pytest.mark.parametrize(
    ("form", "syntax"),
    [
        *((form, None) for form in (quotes.quote, quotes.record, quotes.inline_quote)),
        *((partial(form, HASHES), HASHES) for form in (comments.quote_comment, comments.record_comment)),
    ],
)
def test_what_was_inserted_is_replaced_in_the_same_form(decisions, form, syntax, before, indent):
    def document(quote):
        first, *rest = written(decisions, form, quote)
        return "\n".join([before + first, *(line and indent + line for line in rest), "", "After."])

    assert fixed(decisions, document(EIGHT), syntax) == document(EIGHTY)


@pytest.mark.parametrize(
    ("form", "more"), [(quotes.quote, ""), (quotes.record, ""), (quotes.record, ", concerning `a.py`, `b.py`")]
)
def test_words_that_the_user_changed_are_kept_and_followed_up(decisions, form, more):
    text = "\n".join(written(decisions, form, EIGHT)).replace("dead endpoints", "they") + more
    result = fixed(decisions, text)
    assert result == f"{text}, superseded by {written(decisions, quotes.inline_quote, EIGHTY)[0]}"
    assert outdated(decisions, result) == []


def test_a_quote_that_was_inserted_without_its_lead_is_replaced_too(box, decisions):
    before, after = ("\n".join(written(decisions, quotes.quote, quote)) for quote in (EIGHT, EIGHTY))
    assert fixed(extracted_as(box, {EIGHT: {"lead": "For retries:"}}).decisions, before) == after


def test_a_successor_that_was_superseded_in_turn_is_not_offered(decisions):
    decisions.mark(decisions.all()[0].id, Mark.SUPERSEDED)
    (found,) = outdated(decisions, "\n".join(written(decisions, quotes.quote, EIGHT)))
    assert found.current is None
