"""What is offered under a heading. The model is off unless a test says otherwise."""

import pytest

from backstory.citations import Citation
from backstory.decisions.catalog import DecisionHit
from backstory.domain.decisions import Mark
from backstory.notes.suggestions import for_a_note
from support.decisions import EIGHT, settled

WHY = "Why does the nightly export skip archived orders?"
CAUSES = (
    "The nightly export skips archived orders for two reasons:\n\n"
    "- It reads from the replica, which never receives the archive schema.\n"
    "- Its cursor fails silently on rows without a warehouse."
)


def offered(history, topic, cited=()):
    found = for_a_note(history.decisions, topic, cited)
    return [each.decision.quote if isinstance(each, DecisionHit) else each.text for each in found]


@pytest.fixture
def export(box):
    box.session("Restyle the footer", "The footer is grey now.")
    session = box.session(WHY, "Let me check why the nightly export skips archived orders.")
    session.say(f"```sql\nSELECT * FROM orders -- nightly export, archived\n```\n\n## Findings\n\n{CAUSES}")
    session.user("Let's run the nightly export at 3 instead of midnight, because backups run at midnight.")
    return session


@pytest.mark.parametrize("vectors", [False, pytest.param(True, marks=pytest.mark.needs_model)])
def test_the_answer_comes_whole_and_before_the_question_and_the_decisions(box, export, vectors):
    history = settled(box, vectors=vectors)
    assert offered(history, WHY)[0] == CAUSES
    assert offered(history, "How to bake sourdough bread") == []


def test_a_cited_passage_is_not_offered_again(box, export):
    history = settled(box)
    first = for_a_note(history.decisions, WHY, ())[0]
    assert CAUSES not in offered(history, WHY, {Citation(first.session.id, first.turn.id)})


def test_a_decision_that_answers_comes_first_and_once(box):
    box.session(EIGHT, "Done.")
    history = settled(box)
    (hit,) = for_a_note(history.decisions, "Why give up after 8 attempts?", ())
    assert hit.decision.quote == EIGHT


def test_a_superseded_decision_does_not_come_back_as_a_passage(box):
    box.session(EIGHT, "Done.")
    history = settled(box)
    history.mark(history.decisions.all()[0].id, Mark.SUPERSEDED)
    assert offered(history, "Why give up after 8 attempts?") == []
