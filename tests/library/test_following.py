"""What is derived from the library follows every input that it declares, and no other."""

import shutil
from pathlib import Path

import pytest

from backstory.domain.decisions import Mark
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase, Task
from backstory.library.changes import Derived, Input
from backstory.library.erasure.forgetting import forget
from backstory.library.following import Follower
from backstory.search.index import vector_writer
from support.chatter import chatter
from support.decisions import EIGHT, EIGHTY, GUESSING, reject_redis, settled
from support.editor import Editor, path_of
from support.libraries import mark


def caught_up(follower):
    follower.accept(news := follower.news())
    return set(news.changed), news.gone


def test_a_follower_hears_of_its_own_inputs_alone(box):
    first, second = reject_redis(box), box.session("Count the stock")
    history = settled(box)
    library = history.library
    one, other = (library.session(each.session).key for each in (first, second))
    of_turns, of_marks = (
        Follower(library, history.scope, Derived("test", 1, each)) for each in (Input.TURNS, Input.MARKS)
    )
    assert caught_up(of_turns) == caught_up(of_marks) == ({one, other}, set())

    history.decisions.mark(history.decisions.all()[0].id, Mark.CONFIRMED)
    second.user("And the parcels")
    box.index()
    assert (caught_up(of_turns), caught_up(of_marks)) == (({other}, set()), ({one}, set()))

    forget(library, [library.session(first.session)])
    assert caught_up(of_turns) == caught_up(of_marks) == (set(), {one})
    assert not of_turns.news()


def test_a_dismissed_decision_leaves_the_transcript_file(box):
    session = reject_redis(box)
    with Editor(box.project) as editor:
        (row,) = editor.ready().request("backstory/decisions")
        file = path_of(editor.request("backstory/location", session=session.session)["uri"])
        assert "**Rejected:**" in file.read_text(encoding="utf-8")
        editor.reply(mark(editor, row, "dismissed"))
        assert "**Rejected:**" not in file.read_text(encoding="utf-8")


def test_a_transcript_follows_the_links_of_its_decisions_and_the_setting_for_them(box):
    old = box.session(EIGHT)
    box.configure(GUESSING)

    def is_in_doubt():
        box.run("index")
        text = Path(box.run("show", old.session, "--path").stdout.strip()).read_text(encoding="utf-8")
        assert f"**Decided:** {EIGHT}" in text
        assert EIGHTY not in text
        return f"*Possibly changed later*, on [2026-03-04](backstory:{later}#" in text

    later = "longer-retries"
    assert not is_in_doubt()
    box.session(EIGHTY, id=later)
    assert is_in_doubt()
    box.configure("")
    assert not is_in_doubt()
    box.configure(GUESSING)
    box.run("forget", later, "--yes")
    assert not is_in_doubt()


def test_a_transcript_drops_a_dismissed_reversal_and_a_superseded_decision(box):
    box.configure(GUESSING)
    old, _ = box.session(EIGHT), box.session(EIGHTY)
    history = settled(box)
    later, earlier = history.decisions.all()
    file = history.transcripts.locate(history.library.session(old.session)).path
    assert "Possibly changed" in file.read_text(encoding="utf-8")
    history.mark(later.id, Mark.DISMISSED)
    assert "Possibly changed" not in file.read_text(encoding="utf-8")
    history.mark(earlier.id, Mark.SUPERSEDED)
    assert "**Decided:**" not in file.read_text(encoding="utf-8")


@pytest.mark.parametrize("erasure", ["redact", "forget"])
def test_an_erasure_during_the_writing_of_transcripts_leaves_no_title_behind(box, erasure):
    secret = box.session("Please look at the deployment pipeline for hunter2zzz today")
    box.session("Count the stock")
    writing = Pipeline(box.index()).work(Phase.TRANSCRIPTS)
    next(writing)
    box.configure('redact = ["hunter2zzz"]' * (erasure == "redact"))
    box.run(*(["index", "--no-vectors"] if erasure == "redact" else ["forget", secret.session]), "--yes")
    list(writing)
    files = list(box.data.rglob("*.backstory.md"))
    assert files
    assert not any(b"hunter2zzz" in file.read_bytes() for file in files)


@pytest.mark.needs_model
def test_links_are_made_again_for_another_model(box):
    box.session(EIGHT)
    assert Pipeline(settled(box, vectors=True)).pending(Phase.DECISIONS | Phase.MEANING) == 0
    folder = shutil.copytree(next(box.models.glob("models--*/snapshots/*")), box.root / "model")
    for setting in ("off", folder):
        box.configure(f"model = '{setting}'")
        assert Pipeline(box.index()).pending(Phase.DECISIONS) == 1


@pytest.mark.needs_model
def test_an_appended_turn_is_embedded_without_a_look_at_the_rest(box, monkeypatch):
    session, *_ = chatter(box, 12, 8)
    pipeline = Pipeline(box.index(vectors=True))
    assert pipeline.pending(Phase.MEANING) == 0
    looked_at, text_hash = [], vector_writer.text_hash
    monkeypatch.setattr(vector_writer, "text_hash", lambda text: looked_at.append(text) or text_hash(text))
    session.user("Feed the walrus")
    pipeline.run(Phase.KEYWORDS | Phase.MEANING, Task(changed=[str(session.file)]))
    assert set(looked_at) == {"Feed the walrus", "feed", "walrus"}
