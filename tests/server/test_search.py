import pytest

from support.editor import Editor, RequestError, applied, path_of, position
from support.sandbox import eventually


@pytest.fixture
def sessions(box):
    first = box.session("Hello there, a question about the shop", "Go on.", "Why is the cart total off by a cent?")
    return first.session, box.session("Rename the cart icon").session


def line_at(location):
    return path_of(location["uri"]).read_text(encoding="utf-8").split("\n")[location["range"]["start"]["line"]]


def test_symbols_lead_to_the_turn_in_a_read_only_file(box, sessions):
    with Editor(box.project) as editor:
        symbols = editor.ready().request("workspace/symbol", query="cart total cent")
    file = path_of(symbols[0]["location"]["uri"])
    assert symbols[0]["name"] == "Hello there, a question about the shop"
    assert sessions[0] in file.name
    assert not file.stat().st_mode & 0o222
    line = symbols[0]["location"]["range"]["start"]["line"]
    assert file.read_text(encoding="utf-8").split("\n")[line + 2] == "> Why is the cart total off by a cent?"


def test_vs_code_gets_an_echo_only_for_a_query_meant_for_us(box, sessions):
    with Editor(box.project, options={"client": "vscode"}) as editor:
        editor.ready()

        def names(query):
            return [symbol["name"] for symbol in editor.request("workspace/symbol", query=query)]

        assert names("rename-cart-icon")[0] == "rename-cart-icon 01 Rename the cart icon"
        assert names("icon?") == ["icon? 01 Rename the cart icon"]
        assert names("cart_icon")[0] == "Rename the cart icon"
        assert names("") == []


def test_search_rows_equal_the_command_lines(box, sessions):
    box.run("index")
    with Editor(box.project) as editor:
        assert editor.ready(vectors=True).request("backstory/search", query="cart") == box.json("search", "cart")
        assert editor.search("cart", limit=1) == editor.search("cart")[:1]


def test_other_projects_appear_only_when_asked_for(box, sessions):
    other = box.session("The cart of another client", directory=box.root / "work" / "shop-two").session
    with Editor(box.project) as editor:
        assert other not in editor.ready().search("cart")
        eventually(lambda: editor.request("backstory/status", all=True)["keywords"] == "ready")
        rows = editor.request("backstory/search", query="cart", all=True)
        assert {row["session"]: row["project"] for row in rows} == dict.fromkeys(sessions, "shop") | {other: "shop-two"}
        assert other not in editor.search("cart")


def test_a_mistyped_date_is_named(box, sessions):
    with Editor(box.project) as editor:
        with pytest.raises(RequestError, match="since:marhc is not a date"):
            editor.search("cart since:marhc")
        assert editor.request("workspace/symbol", query="cart since:marhc") == []


def test_a_hit_can_be_opened_and_inserted(box, sessions):
    with Editor(box.project, capabilities={"window": {"showDocument": {"support": True}}}) as editor:
        (row,) = editor.ready().request("backstory/search", query="cent")
        hit = {name: row[name] for name in ("session", "turn", "start")}
        editor.request("workspace/executeCommand", command="backstory.openTurn", arguments=[hit])
        (shown,) = editor.sent("window/showDocument")
        place = {"textDocument": {"uri": shown["uri"]}, "line": shown["selection"]["start"]["line"]}
        assert editor.request("backstory/place", **place)["turn"] == row["turn"]
        note = editor.open("notes.md", "", "markdown")
        edit = editor.request("backstory/insertion", textDocument=note, position=position(0), end=row["end"], **hit)
    assert applied("", edit).startswith("> Why is the cart total off by a cent?\n")
    assert f"(backstory:{sessions[0]}#{row['turn']})" in applied("", edit)


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", 17), ("utf-16", 14), ("utf-32", 13)])
def test_positions_follow_the_negotiated_encoding(box, encoding, end):
    box.session("Add the cart module").write("cart.py", "TOTAL = 0\n")
    with Editor(box.project, capabilities={"general": {"positionEncodings": [encoding]}}) as editor:
        assert editor.capabilities["positionEncoding"] == encoding
        note = editor.ready().open("notes.md", "a\u2028b\n😀é in cart.py\n", "markdown")
        hover = editor.request("textDocument/hover", textDocument=note, position=position(1, end - 1))
        assert hover["range"] == {"start": position(1, end - 7), "end": position(1, end)}
        assert editor.hover(note, 1, end - 8) is None


def test_a_transcript_has_an_outline_folds_and_links_to_files(box):
    session = box.session("Add the cart module", "## Not a prompt\nOn it.")
    session.write("src/cart.py", "TOTAL = 0\n")
    session.read("src/gone.py")
    session.user("Now *test* the totals")
    with Editor(box.project) as editor:
        file = path_of(editor.ready().request("backstory/location", session=session.session)["uri"])
        lines, document = file.read_text(encoding="utf-8").split("\n"), editor.open(file, language="markdown")
        outline = editor.request("textDocument/documentSymbol", textDocument=document)
        folds = editor.request("textDocument/foldingRange", textDocument=document)
        (link,) = editor.request("textDocument/documentLink", textDocument=document)
        assert editor.request("textDocument/documentSymbol", textDocument=editor.open("a.md", "## A")) is None
    assert [symbol["name"] for symbol in outline] == ["Add the cart module", "Now *test* the totals"]
    assert [lines[fold["startLine"]][:7] for fold in folds] == [
        "## You ",
        "## You ",
        "**Claud",
        "- Write",
        "## You ",
        "## You ",
    ]
    start, end = link["range"]["start"], link["range"]["end"]
    assert lines[start["line"]][start["character"] : end["character"]] == "src/cart.py"
    assert path_of(link["target"]) == box.project / "src/cart.py"


def test_a_cursor_that_selects_one_character_is_a_cursor(box, sessions):
    with Editor(box.project) as editor:
        note = editor.ready().open("notes.md", "## Why is the cart total off?\n\n", "markdown")
        for line, end in ((0, (0, 1)), (1, (2, 0))):
            assert editor.actions(note, line, end=end) == editor.actions(note, line) != []


def test_a_young_history_answers_a_heading_by_keywords_alone(box):
    box.configure("model = 'off'")
    box.session("Add a cart total with a bulk discount", "Orders of ten items now get a bulk discount.")
    with Editor(box.project) as editor:
        assert editor.actions(editor.ready().open("notes.md", "## Why do we give a bulk discount?\n\n", "markdown"), 1)
