import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.decisions.extract import findings
from backstory.decisions.extract.extraction import decisions_in
from backstory.decisions.extract.situation import REACH
from backstory.decisions.requoting import requoted
from backstory.domain import Kind, Role, Session, Turn
from support.decisions import EIGHT, NO_REDIS, found, reject_redis


def test_an_answered_question_is_a_decision_with_its_reason_and_alternatives(box):
    session = box.session("Sign the webhooks.")
    session.ask("Which scheme?", {"HMAC": "Every language has it", "Ed25519": "No shared secret", "RSA": ""}, "HMAC")
    session.write("src/sign.py", "import hmac\n")
    (decision,) = found(box, session)
    assert (decision.quote, decision.kind, decision.by) == ("Which scheme?\n→ HMAC", "chosen", "user")
    assert (decision.reason, decision.alternative) == ("Every language has it", "Ed25519; RSA")
    assert decision.files == ("src/sign.py",)
    assert not decision.is_minor
    assert decision.evidence == ("the user answered a question",)


@pytest.mark.parametrize(
    ("question", "answer"),
    [("Does this design look good?", "Looks good, proceed"), ("What now?", "Commit to main"), ("And?", "Open a PR")],
)
def test_sign_offs_and_branch_chores_are_not_decisions(box, question, answer):
    session = box.session("Go on.")
    session.ask(question, {answer: "", "Wait": ""}, answer)
    assert found(box, session) == []


def test_nor_is_a_branch_chore_that_was_picked_from_a_list(box):
    menu = "What now?\n\n1. **Commit the changes first**, then open a PR\n2. **Open a PR** as it is"
    assert found(box, box.session("Finish up.", menu, "1"), minor=True) == []


@pytest.mark.parametrize("answer", ["Push notifications", "Push-based", "Commit hash"])
def test_an_answer_that_only_begins_like_a_branch_chore_is_a_decision(box, answer):
    session = box.session("Go on.")
    session.ask("How do clients learn of a release?", {answer: "", "Polling": ""}, answer)
    assert [decision.answer for decision in found(box, session)] == [answer]


def test_a_plan_gives_its_reasoned_bullets_and_not_its_steps_or_checks(box):
    session = box.session()
    session.plan(
        "# Plan: Export orders\n\n## Context\n\nExports time out for large shops.\n\n## Changes\n\n"
        "- Add `export.py` with a `rows()` function\n"
        "- Stream rows in `export.py` instead of building a list, because a shop can have millions\n\n"
        "```\n# Use tabs instead of commas, because this is only an example\n```\n\n"
        "## Design decisions\n\n- **Format**: Plain CSV with a header row\n\n"
        "## Verification\n\n- Check that it streams rather than buffers\n"
    )
    session.write("README.md", "x\n")
    session.write("shop/export.py", "x\n")
    streaming, format = found(box, session)
    assert streaming.quote == "Stream rows in `export.py` instead of building a list, because a shop can have millions"
    assert (streaming.alternative, streaming.reason) == ("building a list", "because a shop can have millions")
    assert (streaming.context, streaming.files) == ("Exports time out for large shops.", ("shop/export.py",))
    assert format.quote == "**Format**: Plain CSV with a header row"


def test_an_alternative_that_a_plan_rules_out_is_a_rejection(box):
    session = box.session()
    session.plan("# Plan\n\n## Alternatives considered\n\n- A nightly cron job, because it would be a day late")
    (decision,) = found(box, session)
    assert (decision.kind, decision.alternative) == ("rejected", "A nightly cron job")
    assert decision.is_declined_suggestion


@pytest.mark.parametrize(("is_refused", "count"), [(False, 1), (True, 0)])
def test_a_proposed_plan_counts_only_if_approved(box, is_refused, count):
    session, plan = box.session("Plan the export."), {"plan": "- Stream rows instead of a list, because they are many"}
    session.reject("ExitPlanMode", plan, "later") if is_refused else session.tool("ExitPlanMode", plan)
    assert len(found(box, session)) == count


RECOMMENDATION = "I recommend soft deletes, because people change their minds. Shall I add that?"


def test_a_recommendation_accepted_with_yes_is_the_users_decision(box):
    session = box.session("People delete by accident.", RECOMMENDATION, "yes", "Adding it.")
    session.write("trash.py", "x\n")
    (decision,) = found(box, session)
    assert decision.quote == "I recommend soft deletes, because people change their minds."
    assert (decision.kind, decision.by, decision.files) == ("chosen", "user", ("trash.py",))


def test_a_declined_suggestion_is_a_rejection(box):
    (decision,) = found(box, box.session("People delete by accident.", RECOMMENDATION, "No, the law demands erasure."))
    assert (decision.kind, decision.by, decision.is_declined_suggestion) == ("rejected", "user", True)
    assert (decision.alternative, decision.reason) == ("soft deletes", "No, the law demands erasure.")


@pytest.mark.parametrize("reply", [(), ("How long would that take?",), ("Yes, but first explain the costs.",)])
def test_a_suggestion_that_nobody_took_up_is_none(box, reply):
    assert found(box, box.session("People delete by accident.", RECOMMENDATION, *reply)) == []


def test_the_user_overruling_the_agent_keeps_what_was_proposed(box):
    (decision,) = found(box, reject_redis(box))
    assert (decision.quote, decision.kind, decision.by) == (NO_REDIS, "rejected", "user")
    assert (decision.alternative, decision.reason) == ("use Redis", "It is one more server to run and back up.")
    assert decision.context.startswith("I suggest putting the job queue in Redis")


def test_the_words_with_which_a_call_is_refused_are_a_decision(box):
    session = box.session("Fix the hang.")
    session.reject("Edit", {"file_path": "a.py"}, "Don't follow redirects. They could lead into our own network.")
    assert [decision.alternative for decision in found(box, session)] == ["follow redirects"]


def test_a_problem_and_its_remedy_are_quoted_together(box):
    said = "A writer blocks every reader. The fix is to switch to write-ahead logging, so they can work side by side."
    session = box.session("The database is locked.", said)
    session.write("db.py", "x\n")
    assert [decision.quote for decision in found(box, session)] == [said]


@pytest.mark.parametrize(
    "messages",
    [
        ("Should we use Postgres instead of SQLite, because it scales?",),
        ("does it use threads instead of processes",),
        ("Maybe we could use a queue instead of a cron job.",),
        ("Look at it.", "Let me check the logs instead of the tests, since they say more."),
        ("Look at it.", "I'm updating the tests to assert on rows instead of counts."),
        ("Look at it.", "All done. The fix is in place."),
        ("Summarise the file. Do not add markdown or explanation.",),
        ("Generate a message but don't commit it, because I will.",),
        ("What does this mean?\n\n> Use tabs instead of spaces, because we decided so.",),
    ],
)
def test_questions_hypotheticals_narration_and_chores_are_not_decisions(box, messages):
    assert found(box, box.session(*messages)) == []


def test_a_rewound_decision_is_gone(box):
    session = box.session("Deliveries fail.", "They do.")
    fork = session.parent
    session.user(EIGHT)
    session.say("Done.")
    assert len(found(box, session)) == 1
    session.parent = fork
    session.user("Never mind.")
    assert found(box, session) == []


def test_restatements_fold_into_the_best_statement(box):
    session = box.session(EIGHT, "I'll give up after 8 attempts instead of retrying forever.")
    session.write("retry.py", "x\n")
    assert [decision.quote for decision in found(box, session)] == [EIGHT]


def test_a_growing_session_is_read_on_from_near_its_end_with_the_same_result(box, monkeypatch):
    session = box.session(EIGHT, *["Working on it.", "Go on."] * 2 * REACH, RECOMMENDATION)
    assert len(found(box, session)) == 1
    read = []
    monkeypatch.setattr(findings, "decisions_in", lambda *given: read.append(given) or decisions_in(*given))
    session.user("yes")
    grown = found(box, session)
    assert len(grown) == 2
    assert len(read) == REACH + 1
    box.index().library.database.execute("DELETE FROM derived")
    assert found(box, session) == grown


def test_rewound_turns_do_not_put_a_decision_out_of_reach_of_what_follows(box):
    session = box.session("People delete by accident.", RECOMMENDATION)
    fork = session.parent
    for _ in range(REACH):
        session.user("Tell me more.")
        session.say("There is no more.")
    session.parent = fork
    session.user("yes")
    session.say("Adding it.")
    assert [decision.files for decision in found(box, session)] == [()]
    session.write("trash.py", "x\n")
    assert [decision.files for decision in found(box, session)] == [("trash.py",)]


def test_one_session_is_read_without_the_heavy_imports(box):
    session = reject_redis(box)
    box.index()
    program = f"""
import sys
from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.history import History
history = History(load_config(Folders.from_environment()), None)
print(len(history.decisions.of_session(history.library.session("{session.session}"))))
print(*{{"numpy", "whoosh", "fastembed"}} & sys.modules.keys())
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "1\n\n"


SESSION = Session("s", "claude-code", "", 0, 0, "", "/", 0, False, False, None, 1, 1)
ODD = {
    "formalities": "now see " * 40 + EIGHT,
    "formalities without spaces": "tests passok " * 30 + EIGHT,
    "a padded option": "A) a" + " " * 100_000 + "b\nB) c",
    "a long tag": "<" + "a" * 50_000 + " </b>",
    "unclosed tags": "</b>\n" + "<a>\n" * 14_000,
}


@pytest.mark.parametrize("name", ODD)
def test_odd_text_is_read_in_little_time(name):
    started = time.process_time()
    decisions_in(SESSION, "/", [Turn("0", Role.ASSISTANT, Kind.MESSAGE, ODD[name])], 0)
    assert time.process_time() - started < 2


PIECES = "No, |don't use |I recommend |Let's keep |Redis|the queue| instead of |, because |it is İ😀| — |. |? |**|`|\"|\n|\n\n|\n- |\n## Decisions\n|\n```\n|Rationale: |yes|We decided to keep |:|:**|：|\r\n|\n  - |\n1. |\n2. |\nA) |\nB) |go with B|Done. "  # noqa: E501
TEXTS = st.lists(st.sampled_from(PIECES.split("|")), min_size=3, max_size=25).map("".join)


@given(st.lists(st.tuples(st.sampled_from(Role), st.sampled_from([Kind.MESSAGE, Kind.PLAN]), TEXTS), max_size=8))
def test_a_decision_is_verbatim_ends_at_no_colon_and_is_found_again_by_its_hash(messages):
    turns = [Turn(str(number), *message) for number, message in enumerate(messages)]
    for number, turn in enumerate(turns):
        for decision in decisions_in(SESSION, "/", turns, number):
            assert decision.quote == turn.text[decision.start :][: len(decision.quote)] != ""
            assert not decision.quote.rstrip("* ").endswith((":", "："))
            assert requoted(SESSION, turn, decision.quote_hash).quote.split() == decision.quote.split()
            for part in (decision.reason, decision.alternative, decision.context):
                assert any(part in each.text for each in turns)


def test_what_the_user_struck_from_a_plan_was_not_decided(box):
    kept = "We use SQLite instead of Redis, because one file is easier to back up."
    struck = "We use polling instead of webhooks, because the firewall blocks them."
    session = box.session("Plan the queue")
    session.tool("ExitPlanMode", {"plan": f"{kept}\n\n{struck}"}, detail={"plan": kept, "planWasEdited": True})
    session.write("queue.py", "import sqlite3\n")
    assert [row["quote"] for row in box.json("decisions", "--minor")] == [kept]
