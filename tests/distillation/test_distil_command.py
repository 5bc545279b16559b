import re
import sys
import time

import pytest

from backstory.distillation import asking
from backstory.distillation.asking import Asker, GaveUpError
from backstory.distillation.distiller import Distiller
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase
from backstory.library import spending
from support.distilled import ASKED, distil, queue_session
from support.editor import Editor
from support.language_models import python_running
from support.sandbox import DAY, START, eventually
from support.secrets import made_up

WORDS = ("parcels", "invoices", "refunds")


def three_sessions(box):
    return [box.session(f"Count the {word}", "Done.") for word in WORDS]


def asked_about(model):
    return [word for prompt in model.prompts() for word in WORDS if word in prompt]


def test_without_a_model_it_says_how_to_set_one_up(box):
    box.session(ASKED)
    assert "distil --setup" in box.run("distil", "--yes", status=1).stderr


@pytest.mark.parametrize("typed", ["", "n\n"])
def test_it_shows_what_it_would_send_and_asks_first(box, model, typed):
    session = queue_session(box, model)
    shown = box.run("distil", input=typed, status=1).stderr
    assert re.search(rf"(?s){session.session[:8]}.*1 prompt of about 1,\d00 tokens.*scripted_command", shown)
    assert model.prompts() == []
    assert "Distilled 1 session, with 1 decision." in box.run("distil", input="y\n").stdout


def test_the_newest_go_first_and_a_run_resumes_the_last(box, model):
    oldest, _, _ = three_sessions(box)
    box.run("distil", "--yes", "--limit", 1)
    box.run("distil", "--yes", oldest.session[:8])
    box.run("distil", "--yes")
    assert box.run("distil").stdout == "There is nothing new to distil.\n"
    assert asked_about(model) == ["refunds", "parcels", "invoices"]


def test_a_prompt_that_fails_does_not_stop_the_others(box, model):
    three_sessions(box)
    model.fails("refunds")
    done = box.run("distil", "--yes", status=1)
    assert "Distilled 2 sessions" in done.stdout
    assert "1 prompt got no answer" in done.stderr
    assert "Not logged in" in done.stderr


@pytest.mark.parametrize("complaint", ["Wrong key", "Prompt is too long for"])
def test_the_cause_of_a_failure_is_redacted(box, model, complaint):
    box.session("Count the parcels")
    program = box.root / "failing.py"
    program.write_text(f"raise SystemExit('{complaint} {made_up('ghp_‹a36›')}')", encoding="utf-8")
    model.configure(command=[sys.executable, str(program)])
    assert f"{complaint} [redacted]" in box.run("distil", "--yes", status=1).stderr


def test_a_model_that_stays_out_of_reach_ends_the_run(box, model, monkeypatch):
    monkeypatch.setattr(asking, "PATIENCE_SECONDS", 0)
    three_sessions(box)
    model.fails("Count")
    with pytest.raises(GaveUpError, match="Not logged in"):
        distil(box)
    assert asked_about(model) == ["refunds"]


def test_an_excluded_project_is_never_sent(box, model):
    client = box.root / "work" / "client"
    hidden = box.session("Count the refunds", directory=client)
    box.session("Count the parcels")
    box.index(everything=True)
    model.configure(f"exclude = ['{client}']")
    box.run("distil", "--yes", hidden.session, status=1)
    box.run("distil", "--yes", "--all")
    assert asked_about(model) == ["parcels"]


@pytest.mark.parametrize(
    ("settings", "cause"), [("redact = ['parcels']", "has not cleaned"), ("redact = ['(']", "until that is mended")]
)
def test_nothing_is_sent_while_a_pattern_does_not_hold(box, model, settings, cause):
    three_sessions(box)
    box.index()
    model.configure(settings)
    assert cause in box.run("distil", "--yes", status=1).stderr
    assert model.prompts() == []


def test_a_run_heeds_what_changes_while_it_lasts(box, model):
    three_sessions(box)
    history = box.index()
    distiller = Distiller(history.config, history.decisions, Asker(history.config, history.library))
    forgotten, excluded, _ = history.library.sessions(history.scope)
    box.run("forget", forgotten.id, "--yes")
    assert list(distiller.distil(forgotten)) == []
    model.configure(f"exclude = ['{box.project}']")
    with pytest.raises(GaveUpError, match="has changed"):
        list(distiller.distil(excluded))
    assert model.prompts() == []


def in_background(box):
    Pipeline(box.index()).run(Phase.DISTILLING)


def test_nothing_is_sent_unasked(box, model):
    three_sessions(box)
    in_background(box)
    box.run("index", "--no-vectors")
    assert model.prompts() == []


def test_the_background_keeps_to_the_daily_budget(box, model, monkeypatch):
    three_sessions(box)
    model.configure(background=True, daily_tokens=4000)
    in_background(box)
    in_background(box)
    assert asked_about(model) == ["refunds", "invoices"]
    assert 2000 < box.json("status")["backgroundTokensToday"] <= 4000
    monkeypatch.setattr(spending, "day", lambda _: "tomorrow")
    in_background(box)
    assert asked_about(model) == ["refunds", "invoices", "parcels"]
    assert Pipeline(box.index()).pending(Phase.DISTILLING) == 0


@pytest.mark.parametrize(
    ("script", "seconds", "counts"), [("import time; time.sleep(600)", 0.2, True), ("1/0", 300, False)]
)
def test_a_prompt_that_timed_out_counts_against_the_budget_and_a_refused_one_does_not(
    box, model, script, seconds, counts
):
    box.session("Count the parcels")
    model.configure(background=True, command=python_running(script), timeout_seconds=seconds)
    with pytest.raises(GaveUpError, match="out of reach"):
        in_background(box)
    assert (spending.spent_today(box.index().library) > 0) == counts


def test_the_background_leaves_sessions_that_go_on_and_those_that_failed(box, model):
    box.session("Count the parcels")
    box.session("Count the refunds", day=(time.time() - START) / DAY)
    model.configure(background=True)
    model.says("parcels", "No.")
    in_background(box)
    in_background(box)
    assert asked_about(model) == ["parcels", "parcels"]


def test_a_server_distils_in_the_background_and_indexes_the_result(box, model):
    session = queue_session(box, model)
    model.configure('model = "off"', background=True)
    with Editor(box.project) as editor:
        hits = eventually(lambda: editor.request("backstory/search", query="errands vanished"))
    assert [(hit["session"], hit["title"]) for hit in hits] == [(session.session, "Durable queue")]


def test_a_server_says_why_the_background_has_paused(box, model):
    three_sessions(box)
    model.fails("Count")
    model.configure('model = "off"', background=True)
    with Editor(box.project) as editor:
        eventually(lambda: any("Not logged in" in each for each in editor.request("backstory/status")["problems"]))
        assert editor.search("refunds")
    assert asked_about(model) == ["refunds"]
