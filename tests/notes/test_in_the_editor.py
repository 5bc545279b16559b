"""Decisions and citations through the real server."""

import json

import pytest

from backstory.citations import Citation
from backstory_server.demo.sample import create_sample
from support.decisions import EIGHT, EIGHTY, GUESSING, MUNDANE, NO_REDIS, SQLITE, id_of, reject_redis
from support.editor import Editor, RequestError, applied, diagnostics, path_of, position
from support.sandbox import eventually

HINT, WARNING, DEPRECATED = 4, 2, 2


def key(row):
    return {name: row[name] for name in ("session", "turn", "quoteHash")}


def inserted(editor, name, text, row, line=0, language="markdown", form="quote"):
    place = {"textDocument": editor.open(name, text, language), "position": position(line)}
    return applied(text, editor.request("backstory/decisionInsertion", **place, **key(row), form=form))


def line_at(location):
    return path_of(location["uri"]).read_text(encoding="utf-8").split("\n")[location["range"]["start"]["line"]]


@pytest.fixture
def keywords_only(box):
    box.configure('model = "off"\n')


@pytest.mark.needs_model
def test_an_approach_rejected_three_days_ago_is_remembered_when_proposed_in_other_words(box):
    box.session(
        "The payment tests are slow.",
        "I suggest mocking the database in the payment tests.",
        "No, don't mock the database. We shipped a broken migration because the mocks passed.",
        day=0,
    )
    box.session("Rename the checkout button.", "Done.", day=3)
    text = "# Faster CI\n\nWe should stub out the DB layer to speed up tests.\n\nWe should run the tests in parallel.\n"
    with Editor(box.project) as editor:
        note = editor.ready(vectors=True).open("ideas.md", text, "markdown")
        (hint,) = eventually(lambda: diagnostics(editor, note))
        assert (hint["severity"], hint["range"]["start"]["line"]) == (HINT, 2)
        assert "on 2026-03-02: “No, don't mock the database. We shipped a broken migration" in hint["message"]
        assert "don't mock the database" in path_of(hint["relatedInformation"][0]["location"]["uri"]).read_text("utf-8")
        assert hint["codeDescription"]["href"].startswith("file:")
        quote, lift = editor.actions(note, 2, diagnostics=[hint], only=["quickfix"])
        editor.change(note, applied(text, quote["edit"]))
        eventually(lambda: diagnostics(editor, note) == [])
        editor.change(note, text)
        eventually(lambda: diagnostics(editor, note))
        editor.request("workspace/executeCommand", **lift["command"])
        eventually(lambda: diagnostics(editor, note) == [])


@pytest.mark.needs_model
def test_the_samples_notes_get_decisions_first_then_passages_and_nothing_off_topic(box):
    sample = create_sample(box.root / "sample")
    with Editor(sample.project, env={"BACKSTORY_HOME": str(sample.data)}) as editor:
        editor.ready(vectors=True)

        def offered(text, line, name="n.md", language="markdown", **request):
            return editor.actions(editor.open(name, text, language), line, **request)

        text = "## Where is the delivery queue stored?\r\n\r\n"
        decision, *others, record = offered(text, 2)
        assert any(other["title"].startswith("Insert quote from") for other in others)
        assert record["title"].startswith("Insert decision record")
        assert [len(edits) for edits in decision["edit"]["changes"].values()] == [1]
        result = applied(text, decision["edit"])
        assert result.startswith(text + "> I'll keep the queue in SQLite instead of Redis")
        assert "\n" not in result.replace("\r\n", "")
        assert decision["title"] not in [action["title"] for action in offered(result + "\r\n", 6)]

        assert "full jitter" in json.dumps(offered("## Why do retries wait a random time?\n\n", 2)[0]["edit"])
        old, new = (
            next(row for row in editor.request("backstory/decisions") if f"after {count} attempts" in row["quote"])
            for count in (8, 80)
        )
        editor.request("backstory/markDecision", **key(old), mark="superseded", successor=key(new))
        edits = [json.dumps(action["edit"]) for action in offered("## Why give up after 8 attempts?\n\n", 2)]
        assert new["quote"] in edits[0]
        assert not any(old["quote"] in edit for edit in edits)
        assert "HMAC" in offered("Which signature scheme do we use?\n", 0, "n.txt", "plaintext")[0]["title"]
        mixed = "Lunch is at noon on Fridays, in the canteen. signature scheme"
        assert "HMAC" in offered(mixed, 0, character=45, end=(0, 61))[0]["title"]
        assert "overflow" in json.dumps(offered("## Long URLs in the attempts table\n\n", 2)[0]["edit"])
        assert offered("## How to bake sourdough bread\n\n", 2) == []

        idea = editor.open("idea.md", "Let's store the pending queue in Redis.\n", "markdown")
        assert "don't use Redis" in eventually(lambda: diagnostics(editor, idea))[0]["message"]

        code = "MAX_ATTEMPTS = 80\n"
        assert offered(code, 0, "courier/retry.py", "python", triggerKind=2) == []
        comment = next(each for each in offered(code, 0, "courier/retry.py", "python") if "edit" in each)
        assert applied(code, comment["edit"]).startswith(f"# > {new['quote'][:60]}")


@pytest.mark.usefixtures("keywords_only")
def test_a_citation_is_live_after_its_source_is_deleted_and_calm_on_a_teammates_machine(box):
    session = reject_redis(box)
    with Editor(box.project) as editor:
        (row,) = editor.ready().request("backstory/decisions")
        session.file.unlink()
        text = inserted(editor, "n.md", "", row) + "\n😀 [Theirs](backstory:0000#abc/def)\n"
        note = editor.open("n.md", text, "markdown")
        card = editor.hover(note, 2, 6)
        assert card.index("I suggest putting the job queue") < card.index(NO_REDIS) < card.index("Understood.")
        target = editor.request("textDocument/definition", textDocument=note, position=position(2, 6))
        assert line_at(target).startswith("## You")
        assert (
            NO_REDIS
            in path_of(target["uri"]).read_text(encoding="utf-8").split("\n")[target["range"]["start"]["line"] + 2]
        )
        (link,) = editor.request("textDocument/documentLink", textDocument=note)
        assert link["target"] == f"{target['uri']}#L{target['range']['start']['line'] + 1}"
        assert "teammate" in editor.hover(note, 4, 5)
        assert editor.request("textDocument/definition", textDocument=note, position=position(4, 5)) is None
        outdated_hash = editor.open("o.md", text.replace(row["quoteHash"], "0"), "markdown")
        assert NO_REDIS in editor.hover(outdated_hash, 2, 6)


def test_a_guessed_reversal_is_a_plain_hint_and_only_a_confirmed_one_has_a_quick_fix(box):
    box.configure(f'model = "off"\n{GUESSING}')
    box.session(EIGHT)
    with Editor(box.project) as editor:
        (old,) = editor.ready().request("backstory/decisions")
        text = inserted(editor, "n.md", "- Retries\r\n", old) + "\r\n[Theirs](backstory:0000#abc/def)"
        note = editor.open("n.md", text, "markdown")
        box.session(EIGHTY)
        (hint,) = eventually(lambda: diagnostics(editor, note))
        assert (hint["severity"], hint["code"], hint.get("tags")) == (HINT, "possibly-changed", None)
        assert hint["message"] == f"“{EIGHT}” was possibly changed later, on 2026-03-04: “{EIGHTY}”"
        assert all(said in editor.hover(note, 4, 8) for said in ("**Possibly changed later**", EIGHT, EIGHTY))
        new, guessed = editor.request("backstory/decisions")
        assert (guessed["superseded"], guessed["possiblyChangedBy"]["quote"]) == (False, EIGHTY)

        supersedes, stands, *others = editor.actions(note, 4, 8, only=["quickfix"])
        assert not any("edit" in action or action["title"] == stands["title"] for action in (supersedes, *others))
        editor.request("workspace/executeCommand", **stands["command"])
        eventually(lambda: diagnostics(editor, note) == [])
        editor.request("workspace/executeCommand", **supersedes["command"])
        (warning,) = eventually(lambda: diagnostics(editor, note))
        assert (warning["severity"], warning["code"], warning["tags"]) == (WARNING, "superseded", [DEPRECATED])
        (row,) = editor.request("backstory/decisions", offset=1)
        assert (row["superseded"], key(row["supersededBy"]), row["possiblyChangedBy"]) == (True, key(new), None)
        fix = editor.actions(note, 4, 8, only=["quickfix"])[0]
        assert applied(text, fix["edit"]).startswith(inserted(editor, "m.md", "- Retries\r\n", new))


@pytest.mark.usefixtures("keywords_only")
def test_a_warning_is_not_sent_again_when_something_else_changes(box):
    for said in (EIGHT, SQLITE):
        box.session(said)
    with Editor(box.project) as editor:
        one, other = editor.ready().request("backstory/decisions")
        texts = {f"{row['quoteHash']}.md": inserted(editor, "empty.md", "", row) for row in (one, other)}
        note, other_note = (editor.open(name, text, "markdown") for name, text in texts.items())
        editor.request("backstory/markDecision", **key(one), mark="superseded")
        eventually(lambda: diagnostics(editor, note))
        editor.request("backstory/markDecision", **key(other), mark="superseded")
        eventually(lambda: diagnostics(editor, other_note))
        editor.request("backstory/markDecision", **key(other), mark="none")
        eventually(lambda: diagnostics(editor, other_note) == [])
        assert [each["uri"] for each in editor.sent("textDocument/publishDiagnostics")].count(note["uri"]) == 1


@pytest.mark.usefixtures("keywords_only")
def test_without_a_successor_the_fixes_search_for_one_or_note_the_change(box):
    for said in (EIGHT, EIGHTY, SQLITE):
        box.session(said)
    with Editor(box.project) as editor:
        old = editor.ready().request("backstory/decisions")[-1]
        editor.request("backstory/markDecision", **key(old), mark="superseded")
        text = inserted(editor, "n.md", "", old)
        note = editor.open("n.md", text, "markdown")
        eventually(lambda: diagnostics(editor, note))
        search, note_it = editor.actions(note, 2, 8, only=["quickfix"], triggerKind=2)
        assert applied(text, note_it["edit"]) == text.replace(")\n", "), since superseded\n")
        editor.change(note, applied(text, note_it["edit"]))
        eventually(lambda: diagnostics(editor, note) == [])

        editor.change(note, text)
        assert [row["quote"] for row in editor.request("backstory/successors", **key(old))] == [EIGHTY, SQLITE]
        assert [row["quote"] for row in editor.request("backstory/successors", **key(old), query="redis")] == [SQLITE]
        editor.request("workspace/executeCommand", **search["command"])
        editor.choice = editor.sent("window/showMessageRequest")[-1]["actions"][0]["title"]
        editor.request("workspace/executeCommand", **search["command"])
        assert EIGHTY in applied(text, editor.actions(note, 2, 8, only=["quickfix"])[0]["edit"])


@pytest.mark.usefixtures("keywords_only")
def test_a_cited_quote_that_is_not_extracted_is_dismissed_listed_and_restored(box):
    session = box.session("Where are we?", f"Let me see. {MUNDANE} The lift is slow.")
    cited = id_of(box.index(), session, MUNDANE)
    with Editor(box.project) as editor:
        note = editor.ready().open("n.md", f"[Office]({Citation(session.session, cited.turn, cited.quote_hash).uri})")

        def run(title):
            (action,) = (each for each in editor.actions(note, 0, 3, only=["quickfix"]) if title in each["title"])
            editor.request("workspace/executeCommand", **action["command"])

        assert "Chosen by" not in editor.hover(note, 0, 3)
        run("Dismiss")
        (row,) = editor.request("backstory/decisions", dismissed=True)
        assert (row["quote"], editor.request("backstory/decisions")) == (MUNDANE, [])
        run("Restore")
        assert [(row["quote"], row["mark"]) for row in editor.request("backstory/decisions")] == [
            (MUNDANE, "confirmed")
        ]
        with pytest.raises(RequestError, match="not dismissed"):
            editor.request("backstory/restoreDecision", **key(row))


@pytest.mark.usefixtures("keywords_only")
@pytest.mark.parametrize(("setting", "remaining"), [("supersededHints", "rejected"), ("rejectionHints", "superseded")])
def test_each_hint_can_be_turned_off(box, setting, remaining):
    reject_redis(box)
    box.session(EIGHT)
    box.session(EIGHTY)
    with Editor(box.project) as editor:
        old = editor.ready().request("backstory/decisions")[1]
        editor.request("backstory/markDecision", **key(old), mark="superseded")
        note = editor.open("n.md", inserted(editor, "n.md", "We could keep the queue in Redis.\n", old), "markdown")
        eventually(lambda: len(diagnostics(editor, note) or ()) == 2)
        editor.notify("workspace/didChangeConfiguration", settings={"backstory": {setting: False}})
        eventually(lambda: [each["code"] for each in diagnostics(editor, note)] == [remaining])


@pytest.mark.usefixtures("keywords_only")
def test_completion_searches_as_one_types_and_inserts_plain_text(box):
    box.session("Let's use ${1:braces} instead of [a](command:x) in templates, because $0 breaks.")
    reject_redis(box)
    with Editor(box.project) as editor:
        editor.ready()

        def items(before, after="", name="COMMIT_EDITMSG", language="git-commit"):
            place = {"textDocument": editor.open(name, before + after, language), "position": position(0, len(before))}
            answer = editor.request("textDocument/completion", **place)
            return answer and answer["items"]

        assert len(items("[[why ")) == 2
        (item,) = items("See [[why templ", "]].")
        assert (item["filterText"], item["insertTextFormat"]) == ("[[why templ", 1)
        result = applied("See [[why templ]].", {"changes": {"": [item["textEdit"]]}})
        assert result.startswith("See “Let's use \\${1:braces} instead of \\[a\\](command:x)")
        assert result.endswith(")).")
        assert "](command:" not in item["documentation"]["value"].replace("\\]", "")
        assert items("why ") is None
        assert items("x = [[why ", name="a.py", language="python") is None


@pytest.mark.usefixtures("keywords_only")
def test_a_selection_in_a_transcript_becomes_a_verbatim_decision(box):
    said = "Amounts are `int` cents <always>,\nsee [this](x)."
    session = box.session("Explain the model.", f"Amounts are odd. {said} More follows.")
    with Editor(box.project) as editor:
        file = path_of(editor.ready().request("backstory/location", session=session.session)["uri"])
        lines = file.read_text(encoding="utf-8").split("\n")
        line = max(number for number, text in enumerate(lines) if "Amounts are odd" in text)
        transcript = editor.open(file, language="markdown")
        (action,) = editor.actions(transcript, line, 19, end=(line + 1, lines[line + 1].index(" More")))
        assert editor.request("workspace/executeCommand", **action["command"])["quote"] == said
        assert [(row["quote"], row["mark"]) for row in editor.request("backstory/decisions")] == [(said, "confirmed")]
        with pytest.raises(RequestError, match="Select text"):
            editor.request(
                "backstory/markSelection", textDocument=transcript, range={"start": position(0), "end": position(0, 5)}
            )


@pytest.mark.usefixtures("keywords_only")
def test_picked_decisions_and_passages_take_the_form_that_the_file_allows(box):
    session = reject_redis(box)
    box.session(EIGHT)
    with Editor(box.project) as editor:
        bare, row = editor.ready().request("backstory/decisions")
        record = inserted(editor, "n.md", "", row, form="record")
        assert record == row["preview"] + "\n"
        assert [line for line in record.split("\n") if line.endswith("**")] == [
            "**Context**",
            "**Decision**",
            "**Reason**",
            "**Passed over**",
        ]
        assert "Context" not in bare["preview"]
        assert inserted(editor, "a.sql", "SELECT 1", row, language="sql").startswith(f"-- > {NO_REDIS}\n-- — [")
        with pytest.raises(RequestError, match="no way to write a comment"):
            inserted(editor, "a.json", "{}", row, language="json")
        with pytest.raises(RequestError, match="no decision"):
            inserted(editor, "n.md", "", row | {"quoteHash": "0"})
        place = {"textDocument": editor.open("a.go", "", "go"), "position": position(0)}
        edit = editor.request("backstory/insertion", **place, session=session.session)
        assert applied("", edit).startswith("// > The job queue loses work on restart.\n")
