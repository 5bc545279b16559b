import pytest

from support.credits import by_hand, stories

RETRY = "def retry_delay(attempt):\n    return min(2**attempt, MAX_BACKOFF_SECONDS)\n"
PLAN = """\
# Plan: Survive gateway outages

## Context

Payments go through **one gateway**. Checkout fails whenever the gateway restarts, but a restart takes seconds.

## Steps

### 1. Logging

- Record each failure in `src/audit/journal.py`.

### 2. Waiting

- Cap the delay at `MAX_BACKOFF_SECONDS`, so that no customer waits a minute.

```python
def retry_delay(attempt): ...
```
"""


def reason(box, needle="MAX_BACKOFF"):
    return stories(box, "retry.py", needle)[0].reason


def test_the_request_is_that_turns_and_the_commit_is_the_next_one(box):
    session = box.session("Explain how payments work", "Through one gateway.")
    session.commit("1111111", "Earlier work")
    session.user("Back off between retries")
    session.say("I'll cap the wait, since customers are watching a spinner:")
    session.write("retry.py", RETRY)
    session.user("Now commit what you have")
    session.commit("2222222", "Back off")
    session.commit("3333333", "Later work")
    assert reason(box).labelled() == [
        ("Asked", "Back off between retries"),
        ("Agent", "I'll cap the wait, since customers are watching a spinner"),
    ]
    assert reason(box).commit.hash == "2222222"


@pytest.mark.parametrize("assent", ["yes", "Continue.", "ok, go ahead and do it please", "2", "oui", "继续", "👍"])
def test_a_bare_yes_goes_back_to_what_was_agreed(box, assent):
    session = box.session("Checkout fails when the gateway restarts", "Shall I retry with a growing delay?", assent)
    session.write("retry.py", RETRY)
    assert reason(box).labelled() == [
        ("Asked", "Checkout fails when the gateway restarts"),
        ("Agreed", "Shall I retry with a growing delay?"),
    ]


@pytest.mark.parametrize("prompt", ["add backoff", "重试之间请等待更久"])
def test_a_short_request_is_still_a_request(box, prompt):
    box.session("Explain how payments work", "Through one gateway.", prompt).write("retry.py", RETRY)
    assert reason(box).request == prompt


def test_a_plan_shows_its_aim_and_its_relevant_step(box):
    session = box.session()
    session.plan(PLAN)
    session.write("retry.py", RETRY)
    assert reason(box).labelled() == [
        ("Goal", "Checkout fails whenever the gateway restarts, but a restart takes seconds."),
        ("Plan", "Waiting: Cap the delay at `MAX_BACKOFF_SECONDS`, so that no customer waits a minute."),
    ]


def test_an_answered_question_is_what_was_agreed(box):
    session = box.session("Retry failed payments")
    session.ask("How long between tries?", {"Doubling": "spares the gateway", "Fixed": "simple"}, "Doubling")
    session.write("retry.py", RETRY)
    assert (reason(box).request, reason(box).agreed) == (
        "Retry failed payments",
        "How long between tries? → Doubling: spares the gateway",
    )


def test_words_about_another_file_are_not_the_explanation(box):
    session = box.session("Retry failed payments", "First the journal, which has to come before anything else:")
    session.write("journal.py", "ENTRIES = []\n")
    session.write("retry.py", RETRY)
    assert reason(box).explanation == ""
    session.say("`journal.py` now records each retry attempt with its delay, and the backoff in seconds.")
    assert reason(box).explanation == ""
    session.say("Done.\n\n- The journal keeps every failure.\n- `MAX_BACKOFF_SECONDS` bounds the wait between tries.")
    assert reason(box).explanation == "`MAX_BACKOFF_SECONDS` bounds the wait between tries."


def test_earlier_sessions_are_those_that_changed_the_same_line(box):
    box.session("Retry payments", id="a").write("retry.py", RETRY + "LOG_RETRIES = False\n")
    box.session("Log retries", id="b").edit("retry.py", "False", "True")
    box.session("Wait longer", id="c").edit("retry.py", "2**", "3**")
    box.session("Wait longer still", id="d").edit("retry.py", "3**", "4**")
    (story,) = stories(box, "retry.py", "4**")
    assert [visit.session.id for visit in (story.author, *story.earlier)] == ["d", "c", "a"]
    assert stories(box, "retry.py", "def ")[0].earlier == []


def test_two_sessions_that_made_the_same_edit_are_both_given(box):
    for id in "ab":
        by_hand(box, "retry.py", RETRY)
        box.session("Add jitter to retries", id=id).edit("retry.py", "SECONDS)", "SECONDS) + jitter()")
    likelier, other = stories(box, "retry.py", "jitter")
    assert (likelier.author.session.id, other.author.session.id) == ("b", "a")
    assert 0 < other.confidence < likelier.confidence <= 1


REVIEW = """\
I found three things.

1. `journal.py` is never flushed.
2. `retry_delay` has no cap, so a customer can wait for minutes. Bound it by `MAX_BACKOFF_SECONDS`.
3. The README is out of date.
"""
FINDING = "`retry_delay` has no cap, so a customer can wait for minutes. Bound it by `MAX_BACKOFF_SECONDS`."


@pytest.mark.parametrize("pointer", ["all three", "Fix the top two items"])
def test_a_prompt_that_only_points_leads_to_the_finding(box, pointer):
    box.session("Look over the payment code", REVIEW, pointer).write("retry.py", RETRY)
    assert reason(box).labelled() == [("Asked", "Look over the payment code"), ("Agreed", FINDING)]


@pytest.mark.parametrize("pick", ["B, and be quick", "go with option 2 then"])
def test_an_option_that_may_have_lost_is_not_shown_as_agreed(box, pick):
    box.session("Look over the payment code", REVIEW, pick).write("retry.py", RETRY)
    assert reason(box).labelled() == [("Asked", "Look over the payment code")]


def test_a_long_request_keeps_its_opening_and_the_sentence_about_the_code(box):
    padding = "The pages load slowly on old phones, and several people have written in about that. " * 4
    box.session(f"Some fixes for checkout. {padding}Cap the retry delay too.").write("retry.py", RETRY)
    assert reason(box).request == "Some fixes for checkout. […] Cap the retry delay too."


def test_a_bare_command_gives_way_to_what_was_said_of_its_findings(box):
    box.session("/review", REVIEW, "Address the important findings").write("retry.py", RETRY)
    assert reason(box).labelled() == [("Asked", "Address the important findings"), ("Agreed", FINDING)]


@pytest.mark.parametrize("aside", ["Is the office open on Friday?", "/compact", "what's the status?"])
def test_an_aside_is_not_the_request(box, aside):
    box.session("Cap the retry delay at some seconds", "I am on it.", aside).write("retry.py", RETRY)
    assert reason(box).request == "Cap the retry delay at some seconds"


@pytest.mark.parametrize("prompt", ["Tackle ticket 512", "Could the wait grow each time?"])
def test_a_ticket_or_a_question_can_be_the_request(box, prompt):
    box.session("Translate the invoices", "Done.", prompt).write("retry.py", RETRY)
    assert reason(box).request == prompt


def test_a_step_about_the_tests_is_not_the_reason_for_the_code(box):
    session = box.session()
    session.plan(f"{PLAN}\n## Tests\n\n- Assert that `retry_delay(attempt)` never exceeds `MAX_BACKOFF_SECONDS`.\n")
    session.write("retry.py", RETRY)
    assert reason(box).agreed.startswith("Waiting: Cap the delay")


def test_a_plan_in_a_file_that_the_request_names_is_read(box):
    box.session("Plan for outages", day=1).write("docs/outages.md", PLAN)
    box.session("Carry out docs/outages.md", day=1.2).write("retry.py", RETRY)
    assert reason(box).labelled()[1] == (
        "Plan",
        "Waiting: Cap the delay at `MAX_BACKOFF_SECONDS`, so that no customer waits a minute.",
    )


def test_an_edit_that_answers_an_error_shows_the_error(box):
    session = box.session("Make the build pass")
    session.tool(
        "Bash", {"command": "mypy"}, 'Exit code 1\nsrc/retry.py:2: error: Name "CAP" is not defined', error=True
    )
    session.write("retry.py", RETRY)
    session.write("journal.py", "ENTRIES_OF_THE_JOURNAL = []\n")
    assert reason(box).labelled()[1] == ("Error", 'retry.py:2: error: Name "CAP" is not defined')
    assert stories(box, "journal.py", "ENTRIES")[0].reason.agreed == ""
