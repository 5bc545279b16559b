"""What is quoted makes sense without the conversation, and is somebody's own lasting choice."""

import pytest

from backstory.decisions.extract.candidates import candidates
from backstory.decisions.requoting import requoted
from backstory.handoff.labels import decided_by
from support.decisions import found

MENU = """Where should sessions be kept?

A) **In a cookie** — nothing to run, but they cannot be revoked
B) **In the database** — one more query for each request
C) **In Redis** — fast, and one more server"""


@pytest.mark.parametrize("reply", ["B", "b.", "Yes, go with B", "option B please", "Let's go with option B"])
def test_a_picked_option_is_quoted_with_its_question(box, reply):
    (decision,) = found(box, box.session("Add logins.", MENU, reply))
    assert "In the database" in decision.whole_quote
    assert decision.by == "user"
    assert "In a cookie" not in decision.whole_quote


def test_a_bare_pick_names_the_options_that_lost(box):
    (decision,) = found(box, box.session("Add logins.", MENU, "B"))
    assert (decision.lead, decision.alternatives) == ("Where should sessions be kept?", ("In a cookie", "In Redis"))


def test_an_agent_is_told_that_the_user_stands_behind_a_pick(box):
    session = box.session("Add logins.", MENU, "B")
    (decision,) = found(box, session)
    assert decided_by(decision, box.turns(session)[1]) == "The agent proposed, and the user agreed"


@pytest.mark.parametrize("reply", [(), ("What would option B cost?",), ("Option B is too slow, isn't it?",), ("E",)])
def test_options_that_nobody_picked_are_no_decisions(box, reply):
    assert found(box, box.session("Add logins.", MENU, *reply), minor=True) == []


def test_a_yes_carries_its_question(box):
    asked, said = "Should exports include archived orders?", "Yes, include them instead of adding a second export."
    (decision,) = found(box, box.session("Add exports.", f"That is written. {asked}", said))
    assert (decision.lead, decision.quote) == (asked, said)


def test_a_colon_brings_its_whole_list(box):
    said = "We decided to keep two queues instead of one:\n- a fast one for logins\n- a slow one for reports"
    assert [decision.quote for decision in found(box, box.session(said))] == [said]


TWO_QUEUES = "We decided to keep two queues instead of one"


@pytest.mark.parametrize(
    "rest",
    [
        " :\n```\nfast, slow\n```",
        "：\n```\nfast, slow\n```",
        ":\n1. a fast one\n   It takes the logins.\n2. a slow one",
        ":\n1. a fast one\n```\nQueue(1)\n```\n2. a slow one",
    ],
)
def test_what_cannot_be_quoted_whole_is_left_out_with_its_colon(box, rest):
    assert [decision.quote for decision in found(box, box.session(TWO_QUEUES + rest))] == [TWO_QUEUES]


def test_a_list_keeps_its_last_item(box):
    said = f"{TWO_QUEUES}:\n1. Add a fast one.\n2. Let me know when it is full."
    assert [decision.quote for decision in found(box, box.session(said))] == [said]


@pytest.mark.parametrize(("first", "second"), [("A)", "B)"), ("1.", "2.")])
def test_an_option_that_introduces_a_list_is_quoted_up_to_its_colon(box, first, second):
    menu = f"Which store?\n\n{first} In a cookie:\n   - nothing to run\n{second} In the database:\n   - one query"
    (decision,) = found(box, box.session("Add logins.", menu, second[0]))
    assert (decision.quote, decision.alternative) == (f"{second} In the database", "In a cookie")


def test_an_item_carries_what_introduces_it_unless_that_only_announces_a_report(box):
    item = "It streams rows instead of building a list, because a shop can have millions."
    rest = "\n- Some other change that has been made" * 20
    telling = box.session("Go on.", f"The export of orders now works differently:\n- {item}{rest}")
    empty = box.session("Carry on.", f"Here is a summary of my work:\n- {item}{rest}")
    assert [each.lead for each in found(box, telling)] == ["The export of orders now works differently:"]
    assert [each.lead for each in found(box, empty)] == [""]


@pytest.mark.parametrize(
    ("before", "after"), [("Done. ", ""), ("Good catch! You're right. ", ""), ("", " Let me check the callers.")]
)
def test_formalities_are_left_out_and_the_quote_is_found_again(box, before, after):
    said = "I'll keep the cache in memory instead of on disk, because it is rebuilt in a second."
    session = box.session("Where should the cache go?", before + said + after)
    (decision,) = found(box, session)
    assert decision.quote == said
    library = box.index().library
    saved = library.session(session.session)
    assert requoted(saved, library.turns(saved)[1], decision.quote_hash).quote == said


def test_an_accepted_recommendation_loses_its_formalities_too(box):
    said = "I recommend soft deletes, because people change their minds."
    (decision,) = found(box, box.session("People delete by accident.", f"Good point. {said}", "yes"))
    assert decision.quote == said


def test_a_long_question_starts_at_a_sentence(box):
    session = box.session("Go on.")
    session.ask("The migration has many steps to it. " * 30 + "Which order?", {"Users first": "", "Any": ""}, "Any")
    (decision,) = found(box, session)
    assert decision.quote.startswith("The migration")
    assert decision.quote.endswith("Which order?\n→ Any")


@pytest.mark.parametrize(
    "said",
    [
        "We decided to drop support for the old export format.",
        "From now on, write commit messages in English.",
        "Use absolute imports instead of relative ones, because linting depends on it.",
    ],
)
def test_what_the_user_declares_is_listed_whatever_it_is_about(box, said):
    assert [decision.quote for decision in found(box, box.session(said))] == [said]


LOG = "2026-03-02 10:00:01 WARN using the fallback resolver instead of the configured one because it timed out.\n"


@pytest.mark.parametrize(
    "said",
    [
        "Don't fix anything yet, just find the cause.",
        "wait, let's talk",
        f"What is this?\n```\n{LOG}```",
        "Look at this output.\n" + "....\n" * 200 + LOG * 50,
        "<house_rules>\nAlways use tabs instead of spaces, because we decided so.\n</house_rules>\nFix the build.",
    ],
)
def test_one_off_instructions_pasted_output_and_a_programs_words_are_never_decisions(box, said):
    assert found(box, box.session("Start.", "Started.", said), minor=True) == []


def test_what_the_program_says_for_a_user_who_would_rather_talk_is_no_decision(box):
    session = box.session("Start.")
    session.reject("AskUserQuestion", {}, "The user wants to clarify these questions. Ask them instead of guessing.")
    assert found(box, session, minor=True) == []


@pytest.mark.parametrize("wrap", ["\n", "\r\n  "])
def test_what_is_passed_over_goes_on_after_a_wrapped_line(box, wrap):
    (decision,) = found(box, box.session(f"We decided to filter the events rather than add a second{wrap}stream."))
    assert decision.alternative.split() == ["add", "a", "second", "stream"]


def test_a_label_before_a_dash_gives_no_reason(box):
    said = "**`retry.py`** — We decided to wait a whole minute instead of a second."
    assert [decision.reason for decision in found(box, box.session(said))] == [""]


def test_a_huge_message_is_not_cut_within_a_paragraph():
    paragraph = "We keep the whole queue in one file, because that is simple to copy."
    text = f"{paragraph}\n\n" * 1000
    assert {text[each.start : each.end] for each in candidates(text)} == {paragraph}
    shifted = "A short opening line.\n\n" + text
    assert all(shifted[each.end - 1] == "." for each in candidates(shifted))
