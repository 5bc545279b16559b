import json

import pytest

from backstory.decisions.extract import findings
from backstory.decisions.parts import quoted_decision
from backstory.domain.decisions import Mark
from backstory.handoff.recall import reminder_text, reminders
from backstory.library.links import Link, Relation, replace_links
from backstory.library.marks import save_mark
from backstory.search.query.parsing import parse_query
from backstory_server.mcp import answers
from support.distilled import (
    ASKED,
    EIGHT,
    EIGHTY,
    QUOTE,
    REPLY,
    STATEMENT,
    distil,
    distilled_decisions,
    queue_session,
    with_a_reversal,
)
from support.editor import Editor, diagnostics
from support.sandbox import eventually
from support.scripted_command import decision

LABELLED_TITLE = "Durable queue (distilled)"
PARAPHRASE = f"Distilled by Parrot: {STATEMENT} · Reason: It needs no daemon. · Passed over: A broker"
SUMMARY = "Jobs should outlive a restart. They are kept on disk. Open: Old jobs are never pruned."


def printed(box, *arguments):
    return " ".join(box.run(*arguments).stdout.split())


def test_a_list_shows_the_title_and_summary_as_distilled_and_keeps_the_recorded_ones(box, model):
    queue_session(box, model)
    (before,) = box.json("list")
    distil(box)
    assert box.json("list") == [
        before
        | {"title": "Durable queue", "titleIsDistilled": True, "distilledBy": "Parrot"}
        | {"summary": SUMMARY, "summaryIsDistilled": True}
        | {"topics": ["Errands vanished whenever the machine was switched off."]}
    ]
    assert (before["recordedTitle"], before["recordedSummary"]) == (before["title"], before["summary"])
    assert all(text in printed(box, "list") for text in (LABELLED_TITLE, f"Distilled: {SUMMARY}"))


def test_the_users_own_title_wins_and_the_agents_does_not(box, model):
    session = queue_session(box, model)
    session.title("By the agent")
    distil(box)
    assert [row["title"] for row in box.json("list")] == ["Durable queue"]
    session.record("custom-title", customTitle="By me")
    assert [(row["title"], row["titleIsDistilled"]) for row in box.json("list")] == [("By me", False)]


def test_a_session_in_parts_has_one_entry(box, model):
    session = queue_session(box, model)
    distil(box)
    session.user("Prune the old jobs")
    model.entry("Prune", title="Pruning", wanted="Pruning.", outcome="Pruned.", topics=[*"abcdef"])
    distil(box)
    (row,) = box.json("list")
    assert (row["title"], row["summary"]) == (
        "Durable queue",
        "Jobs should outlive a restart. They are kept on disk. Pruned.",
    )
    assert row["topics"][1:] == [*"abcde"]


def test_a_greeting_does_not_name_the_work_that_follows_it(box, model):
    session = box.session("Hello")
    distil(box)
    session.user(ASKED)
    session.say(REPLY)
    model.entry(ASKED, title="Durable queue")
    distil(box)
    assert [row["title"] for row in box.json("list")] == ["Durable queue"]


def test_every_front_shows_a_paraphrase_with_its_label_and_its_quote(box, model):
    session = queue_session(box, model)
    history = distil(box)
    texts = [printed(box, *arguments) for arguments in (["decisions"], ["context"], ["show", session.session])]
    for text in (*texts, answers.decisions(history, "", 10, minor=False)):
        assert all(part in text for part in (QUOTE, PARAPHRASE, LABELLED_TITLE))
    assert f"## Distilled by a language model - {SUMMARY}" in texts[1]
    log = printed(box, "decisions", "--markdown")
    assert all(part in log for part in (f"> {QUOTE}", f"distilled** > {STATEMENT}", f"[{LABELLED_TITLE}, Claude"))
    (row,) = box.json("decisions")
    assert (row["quote"], row["reason"], row["by"]) == (QUOTE, "", "user")
    assert row["distilled"] == {
        "model": "Parrot",
        "statement": STATEMENT,
        "reason": "It needs no daemon.",
        "passedOver": "A broker",
    }


def test_an_editor_labels_symbols_and_the_hover_of_a_citation(box, model):
    queue_session(box, model)
    model.configure('model = "off"')
    (found,) = distilled_decisions(distil(box))
    with Editor(box.project) as editor:
        editor.ready()
        assert [symbol["name"] for symbol in editor.request("workspace/symbol", query="queue")] == [LABELLED_TITLE]
        note = editor.open("note.md", f"backstory:{found.session}#{found.turn}/{found.quote_hash}", "markdown")
        card = json.dumps(editor.hover(note, 0, 3), ensure_ascii=False)
    assert all(part in card for part in (QUOTE, PARAPHRASE, LABELLED_TITLE))


def test_the_hook_gives_the_quote_first_and_the_paraphrase_below(box, model):
    refusal = "Don't use Redis for the job queue, because it is one more server to run."
    box.session(ASKED, "I suggest Redis.", refusal)
    model.entry(ASKED, decisions=[decision(refusal, STATEMENT, kind="rejected")])
    history = distil(box)
    found = reminders(history.library, history.decisions, "Could we move the job queue into Redis?", "new", [])
    assert f": {refusal}\n  - Distilled by Parrot: {STATEMENT}\n" in reminder_text(found)


def test_topics_find_a_session_and_the_hit_is_still_a_quote(box, model):
    session = queue_session(box, model)
    box.session("Count the stock", "Done.")
    assert box.search("errands") == []
    searcher = distil(box).searcher
    (hit,) = searcher.search(parse_query("errands"), 10)
    assert (hit.passage.session.id, hit.passage.text in (ASKED, REPLY)) == (session.session, True)
    assert box.search('"durable queue"') == [session.session]


@pytest.mark.needs_model
def test_topics_find_a_session_by_meaning_and_do_not_bury_one_that_has_none(box, model):
    meant = box.session("Fix the fsync in wal.rs", "Added the barrier after each append.")
    box.session("Rename the colours of the theme", "Renamed.")
    model.entry("fsync", topics=["Saved work was lost when the power went out."])
    distil(box)
    other = box.session("The invoice total is rounded wrongly", "Prices are now integer cents.")
    assert box.search("data gone after an electricity cut", vectors=True)[0] == meant.session
    assert box.search("bill amounts are off by a penny", vectors=True)[0] == other.session


@pytest.fixture
def _every_reply_is_scored(monkeypatch):
    def decisions_in(session, root, turns, number):
        turn = turns[number]
        return [] if turn.is_prompt or turn.call else [quoted_decision(session, turn, 0, len(turn.text))]

    monkeypatch.setattr(findings, "decisions_in", decisions_in)


def listed(history, **options):
    (session,) = history.library.sessions(history.scope)
    return [(each.quote, bool(each.distilled)) for each in history.decisions.of_session(session, **options)]


@pytest.mark.usefixtures("_every_reply_is_scored")
def test_distilled_decisions_replace_scored_ones_only_in_what_was_read(box, model):
    session = queue_session(box, model)
    session.user("Anything else?")
    session.say("Colours come from the theme.")
    assert listed(box.index()) == [(REPLY, False), ("Colours come from the theme.", False)]
    assert listed(distil(box)) == [(QUOTE, True)]
    session.user("And prices?")
    session.say("Prices are integer cents.")
    assert listed(box.index()) == [(QUOTE, True), ("Prices are integer cents.", False)]


@pytest.mark.usefixtures("_every_reply_is_scored")
def test_an_answer_whose_decisions_are_all_invented_costs_no_scored_one(box, model):
    box.session(ASKED, REPLY)
    model.entry(ASKED, decisions=[decision("We moved to the moon.")])
    assert listed(distil(box)) == [(REPLY, False)]


def test_a_minor_decision_is_listed_on_request_and_a_rewound_one_never(box, model):
    session = box.session(ASKED, REPLY)
    kept = session.parent
    session.user("Prices are integer cents.")
    session.say("Fine.")
    model.entry(ASKED, decisions=[decision(QUOTE, grade="minor"), decision("Prices are integer cents.")])
    assert listed(distil(box)) == [("Prices are integer cents.", True)]
    session.parent = kept
    session.user("Thanks")
    assert listed(box.index(), minor=True) == [(QUOTE, True)]


@pytest.mark.parametrize("mark", [Mark.CONFIRMED, Mark.DISMISSED])
def test_a_mark_covers_the_distilled_decision_that_overlaps_it(box, model, mark):
    session = queue_session(box, model)
    library = box.index().library
    save_mark(library, quoted_decision(library.session(session.session), box.turns(session)[1], 0, len(REPLY)), mark)
    assert listed(distil(box)) == [(REPLY, True)] * (mark is Mark.CONFIRMED)


def test_a_decision_has_the_files_of_its_work_and_is_found_by_its_paraphrase(box, model):
    session = box.session(ASKED)
    session.write("queue.py", "x = 1\n")
    session.say(REPLY)
    model.entry(ASKED, decisions=[decision(QUOTE, STATEMENT)])
    distil(box)
    assert [row["files"] for row in box.json("decisions", "embedded database", "--no-vectors")] == [["queue.py"]]


def changes(box):
    return {row["quote"]: (row["possiblyChangedBy"] or {}).get("quote") for row in box.json("decisions")}


def test_a_judged_reversal_is_a_guess_that_the_user_can_settle(box, model):
    queue_session(box, model)
    with_a_reversal(box, model)
    (compared,) = (prompt for prompt in model.prompts() if "[p1]" in prompt)
    assert ("[p2]" in compared, compared.index(EIGHT) < compared.index(EIGHTY)) == (False, True)
    assert changes(box) == {QUOTE: None, EIGHT: EIGHTY, EIGHTY: None}
    rows = {row["quote"]: row for row in box.json("decisions")}
    assert not rows[EIGHT]["superseded"]
    box.run("decisions", "--mark", rows[EIGHTY]["quoteHash"], "dismissed")
    assert changes(box) == {QUOTE: None, EIGHT: None}


def test_a_reversal_goes_with_the_later_session(box, model):
    old, new = with_a_reversal(box, model)
    assert "Possibly changed" in printed(box, "show", old.session)
    box.run("forget", new.session, "--yes")
    assert "Possibly changed" not in printed(box, "show", old.session)


def test_the_models_no_outweighs_a_guess_from_the_wording(box, model):
    with_a_reversal(box, model, undoes=False)
    model.configure("infer_reversals = true")
    history = box.index()
    later, earlier = distilled_decisions(history)
    session = history.decisions.session_of(earlier)
    for first, second, shown in ((earlier, later, None), (later, earlier, earlier.id)):
        replace_links(history.library, session, [Link(first.id, second.id, Relation.REVERSES)])
        assert history.decisions.find(first.id).possibly_changed_by == shown


def test_pairs_are_sent_only_with_consent_and_must_all_be_judged(box, model):
    with_a_reversal(box, model, input="y\nn\n")
    assert len(model.prompts()) == 2
    model.says("[p1]", '{"pairs": []}')
    assert "no usable answer" in box.run("distil", "--yes", status=1).stderr
    assert changes(box) == {EIGHT: None, EIGHTY: None}
    assert box.json("status")["distilled"]["failed"] == 1
    model.fails("[p1]")
    box.run("distil", "--yes", status=1)
    assert box.json("status")["distilled"]["failed"] == 1
    model.forget_rules()
    box.run("distil", "--yes")
    assert box.json("status")["distilled"]["failed"] == 0


@pytest.mark.needs_model
def test_a_note_that_proposes_what_was_passed_over_gets_a_labelled_hint(box, model):
    found = decision(QUOTE, STATEMENT, passed_over="A RabbitMQ message broker for pending jobs")
    model.entry(ASKED, title="Durable queue", decisions=[found])
    box.session(ASKED, REPLY)
    distil(box)
    lines = [
        "Pending jobs get a priority column.",
        "A RabbitMQ message broker was once considered for pending jobs.",
        "Never hand pending jobs to a RabbitMQ message broker.",
        "Hand pending jobs to a RabbitMQ broker.",
    ]
    with Editor(box.project) as editor:
        note = editor.ready(vectors=True).open("note.md", "\n\n".join(lines), "markdown")
        (hint,) = eventually(lambda: diagnostics(editor, note))
    assert hint["range"]["start"]["line"] == 6
    assert QUOTE in hint["message"]
    assert "\nDistilled by Parrot: " in hint["message"]


@pytest.mark.parametrize(("first", "change"), [(False, None), (True, EIGHTY)])
def test_a_verdict_may_be_repeated_but_not_contradicted(box, model, first, change):
    with_a_reversal(box, model, input="y\nn\n")
    model.says("[p1]", json.dumps({"pairs": [{"pair": "p1", "undoes": undoes} for undoes in (first, True)]}))
    box.run("distil", "--yes", status=0 if change else 1)
    assert changes(box)[EIGHT] == change
