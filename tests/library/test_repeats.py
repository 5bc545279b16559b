"""Hand-made and scripted transcripts reuse ids, or have none."""


def test_sessions_that_only_open_alike_keep_their_own_turns(box):
    sessions = [box.session(day=1), box.session(day=1)]
    for session, reply in zip(sessions, ["All green.", "Two fail."], strict=True):
        session.record("user", uuid="u0", message={"content": "Run the tests"})
        session.record("assistant", uuid="u1", message={"content": reply})
    assert [box.turns(session)[-1].text for session in sessions] == ["All green.", "Two fail."]


def test_a_repeated_message_without_id_or_time_is_kept(box):
    session, said = box.session(), ["yes", "Done.", "yes", "Done."]
    for number, text in enumerate(said):
        session.record("assistant" if number % 2 else "user", uuid=None, timestamp=None, message={"content": text})
        assert [turn.text for turn in box.turns(session)] == said[: number + 1]


def test_ids_that_are_no_uuids_are_listed_whole(box):
    box.session("Count the stock", id="session-001")
    assert box.run("list").stdout.startswith("session-001 ")
