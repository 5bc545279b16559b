"""The quick fix for a citation of a superseded decision."""

from functools import partial

import pytest

from backstory.citations import citations_in, decision_link
from backstory.notes import comments, quotes, stale_citations
from backstory.notes.comments import Syntax
from support.decisions import EIGHT, EIGHTY, settled

HASHES = Syntax("#")


@pytest.fixture
def decisions(box):
    box.session(EIGHT)
    box.session(EIGHTY)
    return settled(box).decisions


def written(decisions, form, quote):
    (decision,) = (each for each in decisions.all() if each.quote == quote)
    return form(decision, decision_link(decisions.session_of(decision), decision))


def outdated(decisions, text):
    cited = list(citations_in(text.split("\n")))
    found = (stale_citations.outdated_citation(decisions, each, {other.citation for other in cited}) for each in cited)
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


def test_words_that_the_user_changed_are_kept_and_followed_up(decisions):
    text = "\n".join(written(decisions, quotes.quote, EIGHT)).replace("dead endpoints", "they")
    result = fixed(decisions, text)
    assert result == f"{text}, superseded by {written(decisions, quotes.inline_quote, EIGHTY)[0]}"
    assert outdated(decisions, result) == []
