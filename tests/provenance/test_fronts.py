"""Hovers, the lens and the selection's action over stdio, and `backstory why`."""

import re

import pytest
from markdown_it import MarkdownIt

from support.credits import by_hand
from support.editor import Editor, path_of
from support.sandbox import eventually

RETRY = "import time\n\ndef retry_delay(attempt):\n    return min(2**attempt, MAX_BACKOFF_SECONDS)\n"


@pytest.fixture(autouse=True)
def sessions(box):
    box.configure('model = "off"')
    box.session("Back off between retries", id="first").write("src/retry.py", RETRY)
    second = box.session("The gateway needs longer to restart", "Tripling outlasts a restart.", id="second")
    second.edit("src/retry.py", "2**", "3**")
    second.commit("abc1234", "Wait longer")
    box.session("Where do we wait?", id="reader").read("src/retry.py")
    box.session("Is MAX_BACKOFF_SECONDS too low for the night batch?", "No.", id="talker")
    box.session("Retry in another shop", id="foreign", directory=box.root / "work" / "other").write(
        "src/retry.py", RETRY
    )
    box.session("Retry in the tools", id="namesake").write("tools/retry.py", "ATTEMPTS_FOR_TOOLS = 1\n")


def without_links(card):
    return re.sub(r"\(file:[^)]*\)", "", re.sub(r"\d+ \w+ ago|just now", "AGE", card))


def linked_sessions(card):
    return re.findall(r"\.(\w+)\.backstory\.md#L", card)


def test_the_card_follows_the_buffer_and_the_history(box):
    with Editor(box.project).ready() as editor:
        document = editor.open("src/retry.py")
        card = editor.hover(document, 3, 20)
        assert without_links(card).split("  \n") == [
            "**[Wait longer]** · Claude Code · AGE · `abc1234`",
            "*Asked:* The gateway needs longer to restart",
            "*Agent:* Tripling outlasts a restart.",
            "*Commit:* Wait longer",
            "*Earlier:* [Back off between retries]",
        ]
        uri, line = re.search(r"\((file:[^#]*)#L(\d+)\)", card).groups()
        assert "Edit `src/retry.py`" in path_of(uri).read_text(encoding="utf-8").split("\n")[int(line) - 1]

        editor.change(document, RETRY.replace("2**", "3**").replace("\n\n", "\nimport os\n\n"))
        assert editor.hover(document, 1) is None
        spans = editor.request("backstory/lines", textDocument=document)
        assert [(span["startLine"], span["endLine"], span["session"]) for span in spans] == [
            (0, 0, "first"),
            (3, 3, "first"),
            (4, 4, "second"),
        ]

        box.session("Read limits from the environment", id="later").edit("src/retry.py", "time\n", "time\nimport os\n")
        assert linked_sessions(eventually(lambda: editor.hover(document, 1))) == ["later"]


def test_settings_choose_where_the_card_appears(box):
    with Editor(box.project, options={"lineHover": "start", "codeLens": False}).ready() as editor:
        document = editor.open("src/retry.py")
        assert [bool(editor.hover(document, 3, column)) for column in (0, 4, 5)] == [True, True, False]
        assert editor.request("textDocument/codeLens", textDocument=document) == []
        editor.notify("workspace/didChangeConfiguration", settings={"lineHover": "off", "fileHover": False})
        eventually(lambda: editor.hover(document, 3, 4) is None)
        assert editor.hover(document, 0) is None


def test_transcript_text_stays_text_in_the_card(box):
    attack = "See <img src=x> ![a](http://example.invalid/a b) [run](command:backstory.openTurn?() `[" + "x " * 99
    box.session(attack, attack, id="hostile").write("note.py", "NOTHING_TO_SEE = 'here at all'\n")
    with Editor(box.project).ready() as editor:
        html = MarkdownIt().render(editor.hover(editor.open("note.py"), 0))
    assert "&lt;img" in html
    assert not re.search(r'<img|href="(?!file:)', html)


def test_hover_on_the_first_line_and_on_paths(box):
    note = "See `src/retry.py:4`, ../tools/retry.py, retry.py and src/missing.py.\n"
    with Editor(box.project).ready() as editor:
        _, listing = editor.hover(editor.open("src/retry.py"), 0).split("\n\n---\n\n")
        assert listing.startswith("**3 sessions** touched `src/retry.py`")
        assert linked_sessions(listing) == ["second", "first", "reader"]
        assert re.findall(r"(\w+ [\d-]+) · Claude Code", listing)[::2] == ["edited 2026-03-04", "read 2026-03-05"]
        document = editor.open("docs/note.md", note, "markdown")
        assert editor.hover(document, 0, note.index("src/retry")) == listing
        assert linked_sessions(editor.hover(document, 0, note.index("tools"))) == ["namesake"]
        assert editor.hover(document, 0, note.index(" retry.py") + 2) is None
        assert editor.hover(document, 0, note.index("missing")) is None


def test_our_client_gets_rows_to_pick_from(box):
    with Editor(box.project, options={"client": "vscode"}).ready() as editor:
        document = editor.open("src/retry.py")
        (lens,) = editor.request("textDocument/codeLens", textDocument=document)
        assert without_links(lens["command"]["title"]) == "3 sessions · last AGE"
        rows = editor.request("backstory/fileHistory", textDocument=document)
        assert (lens["command"]["command"], lens["command"]["arguments"][0]["rows"]) == ("backstory.pickSession", rows)
        assert [(row["session"], row["action"], row["request"]) for row in rows] == [
            ("second", "edited", "The gateway needs longer to restart"),
            ("first", "edited", "Back off between retries"),
            ("reader", "read", "Where do we wait?"),
        ]
        (action,) = editor.actions(document, 3, end=(4, 0))
        assert [(row["session"], row["action"]) for row in action["command"]["arguments"][0]["rows"]] == [
            ("second", "wrote"),
            ("first", "wrote"),
            ("talker", "discussed"),
        ]
        assert editor.actions(document, 3) == []
        assert editor.request("textDocument/codeLens", textDocument=editor.open("new.py", "x = 1\n")) == []


class ChoosingEditor(Editor):
    """Its user picks the second choice of any question."""

    def _send(self, message):
        if "result" in message and self.received[-1][0] == "window/showMessageRequest":
            message = message | {"result": self.received[-1][1]["actions"][1]}
        super()._send(message)


def test_other_editors_get_standard_commands(box):
    with ChoosingEditor(box.project, capabilities={"window": {"showDocument": {"support": True}}}).ready() as editor:
        document = editor.open("src/retry.py")
        (lens,) = editor.request("textDocument/codeLens", textDocument=document)
        actions = editor.actions(document, 3, end=(4, 0))
        assert actions[0]["title"] == "Open “Wait longer”, which wrote this"
        for command in (lens["command"], actions[0]["command"]):
            editor.request("workspace/executeCommand", command=command["command"], arguments=command["arguments"])
        shown = [request["uri"] for request in editor.sent("window/showDocument")]
        assert linked_sessions("#L".join(shown) + "#L") == ["first", "second"]


def test_why_a_file(box):
    box.index(everything=True)
    assert [row["session"] for row in box.json("why", "src/retry.py")] == ["second", "first", "reader"]
    from_within = box.json("why", "retry.py", cwd=box.project / "tools")
    assert [row["session"] for row in from_within] == ["namesake"]
    (box.project / "src/retry.py").unlink()
    assert "Back off between retries" in box.run("why", "src/retry.py").stdout
    assert "not part of this workspace" in box.run("why", "../other/src/retry.py").stderr


def test_why_a_line(box):
    (row,) = box.json("why", "src/retry.py:4")
    assert (row["session"], row["commit"], row["confidence"]) == ("second", "abc1234", 1)
    assert [earlier["session"] for earlier in row["earlier"]] == ["first"]
    assert "Agent: Tripling outlasts a restart." in box.run("why", "src/retry.py:4:12").stdout


def test_why_every_line(box):
    by_hand(box, "src/retry.py", RETRY.replace("2**", "3**") + "print('\x1b[2Jmine')\n")
    assert box.run("why", "src/retry.py", "--lines").stdout.split("\n")[2:5] == [
        "first 2026-03-03  3  def retry_delay(attempt):",
        "second 2026-03-04 4      return min(3**attempt, MAX_BACKOFF_SECONDS)",
        "                  5  print('mine')",
    ]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["src/retry.py:9"], 1, "has only 4 lines"),
        (["src/retry.py:0"], 2, "count from 1"),
        (["src/retry.py:1", "--lines"], 2, "not both"),
        (["src/gone.py:1"], 1, "no file src/gone.py"),
        (["src", "--lines"], 2, "a whole file"),
        (["logo.png", "--lines"], 0, "it is binary"),
    ],
)
def test_why_names_the_cause(box, arguments, status, message):
    (box.project / "logo.png").write_bytes(b"\x89PNG\0\0")
    assert message in box.run("why", *arguments, status=status).stderr
