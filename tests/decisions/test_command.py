import re

import pytest
from markdown_it import MarkdownIt

from backstory.decisions.parts import quote_hash
from support.decisions import (
    CENTS,
    EIGHT,
    EIGHTY,
    GUESSING,
    MUNDANE,
    NO_REDIS,
    SQLITE,
    extracted_as,
    reject_redis,
    store_as,
)
from support.editor import Editor

TABS = "Let's indent the templates with tabs instead of spaces, because the linter expects them."


def test_decisions_are_listed_searched_and_marked(box):
    session = reject_redis(box)
    box.session(EIGHT)
    newest, row = box.json("decisions")
    assert newest["quote"] == EIGHT
    assert (row["session"], row["agent"], row["quote"], row["kind"]) == (
        session.session,
        "claude-code",
        NO_REDIS,
        "rejected",
    )
    assert box.json("decisions", "--no-vectors", "redis") == [row]
    assert f"rejected by user · {row['quoteHash']}" in box.run("decisions").stdout
    box.run("decisions", "--mark", row["quoteHash"], "dismissed")
    assert box.json("decisions") == [newest]
    box.run("decisions", "--mark", row["quoteHash"], "none")
    assert box.json("decisions") == [newest, row]
    assert "has the hash" in box.run("decisions", "--mark", "0", "none", status=1).stderr
    box.run("decisions", "--json", "--markdown", status=2)


def test_the_log_is_complete_and_tells_a_guess_from_the_users_word(box):
    box.session(EIGHT)
    box.session(EIGHTY)
    for number in range(21):
        box.session(f"Let's use port {number} rather than a socket, because the firewall allows it.")
    log = box.run("decisions", "--markdown").stdout
    assert MarkdownIt().render(log).count("<h3>") == len(box.json("decisions", "--limit", "99"))
    assert "Possibly changed" not in log

    box.configure(GUESSING)
    log = box.run("decisions", "--markdown").stdout
    assert f"**Possibly changed later:** “{EIGHTY}”" in log
    assert "Superseded" not in log
    listed = " ".join(box.run("decisions", "before:2026-03-04").stdout.split())
    assert f"{EIGHT} Possibly changed later, by {quote_hash(EIGHTY)} of 2026-03-04: {EIGHTY}" in listed

    done = box.run("decisions", "--mark", quote_hash(EIGHT), "superseded", "--by", quote_hash(EIGHTY))
    assert f"Superseded, by {quote_hash(EIGHTY)}" in done.stdout
    log = box.run("decisions", "--markdown").stdout
    assert f"**Superseded** by “{EIGHTY}”" in log
    assert "Possibly changed" not in log


def test_lists_lead_with_what_matters_by_subject_and_json_stays_newest_first(box):
    for said, file in ((EIGHT, "retry.py"), (CENTS, "prices.py"), (SQLITE, "retry.py"), (TABS, "retry.py")):
        box.session(said).write(file, "")
    worth = {EIGHT: 0.9, CENTS: 0.8, SQLITE: 0.7, TABS: 0.1}
    extracted_as(box, {said: {"worth": each, "is_minor": said == TABS} for said, each in worth.items()})

    def order(*arguments):
        text = " ".join(box.run("decisions", *arguments).stdout.split()).replace("(retry.py)", "")
        return sorted((each for each in ("retry.py", "Other", *worth) if each in text), key=text.index)

    assert order() == order("--markdown") == ["retry.py", EIGHT, SQLITE, "Other", CENTS]
    assert order("--minor") == ["retry.py", EIGHT, SQLITE, TABS, "Other", CENTS]
    assert order("--limit", "2") == ["retry.py", EIGHT, "Other", CENTS]
    assert order("--order", "newest") == [SQLITE, CENTS, EIGHT]
    notes = box.run("decisions", "--limit", "2").stderr
    assert "--limit 3 lists 1 more.\n--minor adds 1 minor decision." in notes
    assert "--minor adds 1" in box.run("decisions", "--no-vectors", "tabs").stderr
    assert [(row["quote"], row["subject"], row["worth"], row["minor"]) for row in box.json("decisions")] == [
        (SQLITE, "retry.py", 0.7, False),
        (CENTS, "Other", 0.8, False),
        (EIGHT, "retry.py", 0.9, False),
    ]
    assert box.json("decisions", "--minor")[0]["minor"]
    with Editor(box.project) as editor:
        rows = editor.ready().request("backstory/decisions", order="worth", minor=True, offset=1)
        assert [row["quote"] for row in rows] == [CENTS, SQLITE, TABS]
        assert [row["quote"] for row in editor.request("backstory/decisions", query="file:prices.py")] == [CENTS]


def test_dismissed_decisions_are_listed_and_restored(box):
    box.session(EIGHT)
    assert "No dismissed decisions" in box.run("decisions", "--dismissed").stderr
    assert "is not dismissed" in box.run("decisions", "--restore", quote_hash(EIGHT), status=2).stderr
    box.run("decisions", "--mark", quote_hash(EIGHT), "dismissed")
    assert [row["quote"] for row in box.json("decisions", "--dismissed")] == [EIGHT]
    box.run("decisions", "--restore", quote_hash(EIGHT))
    assert [(row["quote"], row["mark"]) for row in box.json("decisions")] == [(EIGHT, "none")]


def test_the_same_words_with_the_same_mark_are_listed_once_and_change_together(box):
    first, _, newest = (box.session(EIGHT) for _ in range(3))

    def listed(*arguments):
        return [(row["session"], row["mark"]) for row in box.json("decisions", *arguments)]

    box.run("decisions", "--mark", quote_hash(EIGHT), "confirmed")
    assert listed() == [(newest.session, "confirmed")]
    assert listed("before:2026-03-04") == [(first.session, "confirmed")]
    (row,) = box.json("decisions")
    box.run("decisions", "--mark", f"backstory:{row['session']}#{row['turn']}/{row['quoteHash']}", "dismissed")
    assert (listed(), listed("--dismissed")) == ([], [(newest.session, "dismissed")])
    box.run("decisions", "--restore", quote_hash(EIGHT))
    assert (listed(), listed("--dismissed")) == ([(newest.session, "none")], [])


def test_a_hash_that_stands_for_different_decisions_marks_none_of_them(box):
    leads = {box.session(EIGHT).session: lead for lead in ("For webhooks:", "For mail:")}
    history = box.index()
    for session in history.library.sessions(history.scope):
        store_as(history.library, session, {EIGHT: {"lead": leads[session.id]}})
    complaint = box.run("decisions", "--mark", quote_hash(EIGHT), "dismissed", status=2).stderr
    assert box.json("decisions", "--dismissed") == []
    box.run("decisions", "--mark", re.search(r"(backstory:\S+) \(For mail", complaint)[1], "dismissed")
    assert [row["lead"] for row in box.json("decisions", "--dismissed")] == ["For mail:"]


def test_a_quote_that_is_not_extracted_is_marked_by_its_hash_or_its_citation(box):
    session = box.session("Where are we?", f"Let me see. {MUNDANE} The lift is slow.")
    box.run("decisions", "--mark", quote_hash(MUNDANE), "confirmed")
    (row,) = box.json("decisions")
    assert (row["quote"], row["mark"]) == (MUNDANE, "confirmed")
    box.run("decisions", "--mark", f"backstory:{session.session}#{row['turn']}/{row['quoteHash']}", "none")
    assert box.json("decisions") == []


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["since:soon"], 2, "is not a date"),
        (["--by", "0"], 2, "--by goes with"),
        (["--mark", quote_hash(EIGHT), "confirmed", "--by", "0"], 2, "--by goes with"),
        (["--mark", quote_hash(EIGHT), "superseded", "--by", "00000000"], 1, "has the hash '00000000'"),
        (["--mark", quote_hash(EIGHT), "superseded", "--by", quote_hash(EIGHT)], 2, "cannot supersede itself"),
        (["--mark", "backstory:nobody#t1/00000000", "none"], 1, "cites no decision"),
        (["--order", "newest", "retries"], 2, "takes no search words"),
    ],
)
def test_a_wrong_call_is_explained(box, arguments, status, complaint):
    box.session(EIGHT)
    assert complaint in box.run("decisions", *arguments, status=status).stderr
