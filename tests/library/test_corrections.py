"""A better reader changes what is shown. What people cited and marked before it still holds."""

import pytest
from msgspec.structs import replace

from backstory.citations import Citation
from backstory.domain import Role
from backstory.notes import cited_turns
from backstory.sources import readers
from backstory.sources.toolkit import jsonl
from backstory_server.mcp import answers
from support.traces import files_holding

NOTICE = "We decided to use Kafka instead of a cron job, because zeppelins need it."
CHOICE = "We decided to use SQLite instead of Redis, because one file is easier to back up."


@pytest.fixture
def session(box):
    return box.session("Where should jobs go?", CHOICE, NOTICE, "Noted.", "Go on", "Done.")


@pytest.fixture
def improve(monkeypatch):
    def install(correct):
        reader = readers()["claude-code"]

        def read(source, checkpoint):
            reading = original.read(source, checkpoint)
            return replace(reading, turns=tuple(filter(None, map(correct, reading.turns))), threads=("",))

        monkeypatch.setitem(readers(), "claude-code", replace(reader, version=reader.version + 1, read=read))

    original = readers()["claude-code"]
    return install


def without_the_notice(turn):
    return None if turn.text == NOTICE else turn


def decision(history, quote):
    (found,) = [each for each in history.decisions.all() if each.quote == quote]
    return found


def test_a_misread_turn_is_shown_nowhere_but_to_its_citation(box, session, improve):
    cited = Citation.of(decision(box.index(), NOTICE))
    improve(without_the_notice)
    history = box.index()

    assert NOTICE not in history.transcripts.markdown(history.library.session(session.session))
    assert box.search("zeppelins") == []
    assert [each.quote for each in history.decisions.all()] == [CHOICE]
    source = cited_turns.resolve(history.decisions, cited)
    assert source.decision.quote == NOTICE
    assert "Misread by an earlier version" in cited_turns.exchange(history.library, source)[1]
    assert history.transcripts.locate_text(source.session, source.turn, 0).line > 0
    assert "Noted." in answers.read_session(history, cited.session, 1, cited.turn)


def with_the_notice_reworded(turn):
    return replace(turn, text="Thanks.") if turn.text == NOTICE else turn


@pytest.mark.parametrize(
    "correct", [without_the_notice, with_the_notice_reworded, lambda turn: replace(turn, id=f"new{turn.id}")]
)
def test_marks_hold(box, session, improve, correct):
    history = box.index()
    old, new = decision(history, NOTICE), decision(history, CHOICE)
    history.mark(old.id, old.mark.SUPERSEDED, new.id)
    improve(correct)
    history = box.index()

    assert history.decisions.current(decision(history, NOTICE)).quote == CHOICE
    history.mark(old.id, old.mark.CONFIRMED)
    assert history.decisions.find(old.id).mark == decision(history, NOTICE).mark == "confirmed"


@pytest.mark.parametrize("role", list(Role))
def test_a_citation_of_words_that_left_a_turn_still_shows_them(box, session, improve, role):
    cited = Citation.of(decision(box.index(), NOTICE))
    improve(lambda turn: replace(turn, text="Thanks.", role=role) if turn.text == NOTICE else turn)
    history = box.index()
    assert box.search("zeppelins") == []
    source = cited_turns.resolve(history.decisions, cited)
    assert (source.decision.quote, source.turn.text, source.turn.is_retired) == (NOTICE, NOTICE, True)


def test_the_output_of_the_users_own_command_is_not_kept_for_citations(box, session, improve):
    box.index()
    improve(lambda turn: replace(turn, text="! make") if turn.text == NOTICE else turn)
    library = box.index().library
    assert not any(NOTICE in each.turn.text for each in library.turns_changed(library.session(session.session).key, 0))


def test_a_renamed_turn_is_shown_once_and_found_by_its_old_id(box, session, improve):
    before = box.turns(session)
    improve(lambda turn: replace(turn, id=f"new{turn.id}"))
    after, library = box.turns(session), box.index().library
    assert [turn.text for turn in after] == [turn.text for turn in before]
    assert [library.find_turn(session.session, turn.id)[1] for turn in before] == after


@pytest.mark.parametrize("change", [{"role": Role.ASSISTANT}, {"subagent": "teammate"}, {"text": "We decided"}])
def test_a_turn_takes_its_corrected_form(box, session, improve, change):
    before = box.turns(session)

    def correct(turn):
        return replace(turn, **change) if turn.text in (NOTICE, CHOICE) else turn

    improve(correct)
    assert set(box.turns(session)) == set(map(correct, before))


def test_a_source_that_grew_meanwhile_and_is_read_in_parts_is_corrected(box, session, improve, monkeypatch):
    box.index()
    session.user("One more thing")
    monkeypatch.setattr(jsonl, "_BYTES_PER_READING", 1)
    improve(without_the_notice)
    shown = [turn.text for turn in box.turns(session)]
    assert shown == ["Where should jobs go?", CHOICE, "Noted.", "Go on", "Done.", "One more thing"]


def test_a_source_that_shrank_meanwhile_loses_nothing(box, session, improve):
    before = box.turns(session)
    session.file.write_bytes(session.file.read_bytes().partition(b"\n")[0] + b"\n")
    improve(lambda turn: turn)
    assert box.turns(session) == before


def test_a_session_that_was_all_a_misreading_is_not_listed_and_can_come_back(box, session, improve):
    before = box.turns(session)
    improve(lambda _: None)
    assert box.listed() == []
    assert box.index().library.find_turn(session.session, before[1].id)[1].text == CHOICE
    improve(lambda turn: turn)
    assert box.turns(session) == before


def test_an_old_export_does_not_bring_a_misread_turn_back_and_forgetting_erases_it(box, session, improve):
    box.run("export", box.root / "out")
    improve(without_the_notice)
    box.index()
    box.run("import", box.root / "out")
    assert NOTICE not in [turn.text for turn in box.turns(session)]
    box.close()
    box.run("forget", session.session, "--yes")
    assert files_holding(box.data, "zeppelins") == []
