"""What a client needs in order to show a session itself, and to find its way among sessions."""

import pytest

from support.commits import REFUND, RETRY
from support.credits import by_hand
from support.decisions import EIGHT
from support.editor import Editor, RequestError, path_of, position
from support.sandbox import DAY, eventually


@pytest.fixture
def session(box):
    box.configure('model = "off"')
    session = box.session(
        "Back off between retries", "I will:\n\n1. Use **one** `delay`\n2. Cap it, at a minute", id="a"
    )
    session.write("src/retry.py", RETRY)
    session.edit("src/retry.py", "2**", "3**")
    session.tool("Bash", {"command": "pytest"}, "Exit code 1\nerror: no such fixture", error=True)
    return session


@pytest.fixture
def editor(box, session):
    with Editor(box.project).ready() as editor:
        yield editor


def reading(editor, **params):
    return editor.request("backstory/reading", session="a", **params)


def test_a_reading_has_diffs_and_errors_and_then_only_what_changed(editor, session):
    whole = reading(editor)
    prompt, _, created, edited, failed = whole["changed"]
    assert whole["order"] == [turn["turn"] for turn in whole["changed"]]
    assert (prompt["kind"], prompt["heading"]) == ("prompt", "Back off between retries")
    assert (created["diffs"][0]["action"], created["diffs"][0]["added"]) == ("create", 4)
    assert [line[0] for line in edited["diffs"][0]["lines"]] == [" ", "-", "+", " ", " "]
    assert (failed["label"], failed["error"]) == ("failed with status 1", "error: no such fixture")
    assert whole["files"] == [{"path": "src/retry.py", "turn": edited["turn"]}]
    session.say("Fixed.")
    assert [turn["text"] for turn in eventually(lambda: reading(editor, since=whole["stamp"])["changed"])] == ["Fixed."]
    editor.request("backstory/forget", session="a")
    assert reading(editor) is None


def test_a_subagents_turns_and_rewound_ones_are_marked(box):
    box.configure('model = "off"')
    session = box.session("Pick a colour", "Which?", id="a")
    fork = session.parent
    session.user("Take the red one")
    session.say("Red it is.")
    session.parent = fork
    session.user("Take the blue one")
    session.extra, session.parent = {"isSidechain": True, "agentId": "x"}, None
    session.user("Look up blues")
    with Editor(box.project).ready() as editor:
        turns = {turn["text"]: turn for turn in reading(editor)["changed"]}
    assert turns["Red it is."]["rewound"]
    assert turns["Look up blues"]["subagent"]


def test_an_edit_leads_to_where_its_code_is_now(box, editor):
    def code():
        return editor.request("backstory/code", session="a", turn=reading(editor)["order"][3])

    by_hand(box, "src/retry.py", REFUND + RETRY.replace("2**", "3**"))
    assert (path_of(code()["uri"]).name, code()["line"]) == ("retry.py", 5)
    by_hand(box, "src/retry.py", REFUND)
    assert code()["line"] is None
    (box.project / "src/retry.py").unlink()
    with pytest.raises(RequestError, match="is not in this checkout"):
        code()


def test_words_are_marked_as_they_were_rendered(editor):
    turn = reading(editor)["order"][1]
    marked = editor.request("backstory/markPassage", session="a", turn=turn, text="Use one delay\nCap it")
    assert marked["quote"] == "Use **one** `delay`\n2. Cap it"
    assert reading(editor)["decisions"][0]["mark"] == "confirmed"


def test_a_transcripts_line_tells_its_turn_and_the_file_stays_current(editor, session):
    for turn in reading(editor)["order"]:
        location = editor.request("backstory/location", session="a", turn=turn)
        line, document = location["range"]["start"]["line"], {"uri": location["uri"]}
        assert editor.request("backstory/place", textDocument=document, line=line) == {"session": "a", "turn": turn}
    file = path_of(location["uri"])
    editor.open(file)
    for number in range(500):
        session.user(f"Request {number}")
        session.say(f"Reply {number}")
    eventually(lambda: "Reply 499" in file.read_text(encoding="utf-8"))


def test_a_renaming_outlasts_the_agents_titles_and_reaches_citations(box, editor, session):
    editor.request("backstory/rename", session="a", title="  Gateway\nback-off ")
    session.record("custom-title", customTitle="The agent's own")
    session.say("Fixed.")
    eventually(lambda: len(reading(editor)["order"]) == 6)
    link = editor.request("backstory/citation", session="a", turn=reading(editor)["order"][0])["text"]
    assert link.startswith("[Gateway back-off, Claude Code, 2026-03-03](backstory:a#")
    assert "The agent's own" in box.run("rename", "a", "").stdout


def test_an_open_transcript_keeps_its_file_when_the_title_changes(editor):
    file = path_of(editor.request("backstory/location", session="a")["uri"])
    editor.request("backstory/rename", session="a", title="Gateway")
    assert file.read_text(encoding="utf-8").startswith("# Gateway\n")


def test_a_line_tells_its_place_in_the_turn_unless_the_buffer_has_other_turns(editor):
    location = editor.request("backstory/location", session="a", turn=reading(editor)["order"][1], start=9)
    file, line = path_of(location["uri"]), location["range"]["start"]["line"]
    assert editor.request("backstory/place", textDocument={"uri": location["uri"]}, line=line)["start"] == 9
    stale = editor.open(file, file.read_text(encoding="utf-8").replace("## You", "You"))
    assert editor.request("backstory/place", textDocument=stale, line=line) == {"session": "a"}


@pytest.mark.parametrize(
    ("written", "selected", "quote"),
    [
        ("**Pigeons** it is.", "", "**Pigeons** it is."),
        ("`--no-verify` is banned here.", "--no-verify is banned", "`--no-verify` is banned"),
        (
            "We follow [the guide](https://example.invalid/a) now.",
            "follow the guide",
            "follow [the guide](https://example.invalid/a)",
        ),
    ],
)
def test_a_mark_never_cuts_markup_in_two(editor, session, written, selected, quote):
    session.say(written)
    turn = eventually(lambda: reading(editor)["order"][5:])[0]
    assert editor.request("backstory/markPassage", session="a", turn=turn, text=selected)["quote"] == quote


def test_sessions_have_their_days_and_are_filtered(box, editor, session):
    session.time += 2 * DAY
    session.user("And log it")
    box.session("Translate the invoices", id="b", branch="feature/welsh")
    eventually(lambda: editor.search("invoices") and editor.search('"log it"'))

    def days(query):
        return [
            (row["session"], [time[:10] for time in row["active"]])
            for row in editor.request("backstory/sessions", query=query)
        ]

    assert days("") == [("a", ["2026-03-05", "2026-03-03"]), ("b", ["2026-03-04"])]
    assert days("before:2026-03-04") == [("a", ["2026-03-03"])]
    assert days("invoices") == [("b", ["2026-03-04"])]
    completed = {"x bra": ["branch:"], "branch:wel": ["branch:feature/welsh"], "file:ret": ["file:src/retry.py"]}
    for typed, expected in (completed | {"agent:": ["agent:claude-code"], "by:me": [], "in": []}).items():
        assert editor.request("backstory/filters", query=typed) == expected


def test_a_client_of_plain_text_gets_no_markdown(box, session):
    box.session(EIGHT)
    formats = {
        "hover": {"contentFormat": ["plaintext"]},
        "completion": {"completionItem": {"documentationFormat": ["plaintext"]}},
    }
    with Editor(box.project, capabilities={"textDocument": formats}).ready() as editor:
        card = editor.request("textDocument/hover", textDocument=editor.open("src/retry.py"), position=position(2, 5))
        note = editor.open("note.md", "[[why give up zq", "markdown")
        items = editor.request("textDocument/completion", textDocument=note, position=position(0, 16))["items"]
    for shown, words in ((card["contents"], "Asked: Back off"), (items[0]["documentation"], "give up after 8")):
        assert shown["kind"] == "plaintext"
        assert words in shown["value"]
        assert not {"*", "["} & set(shown["value"])
