"""A pasted error finds the sessions that met it, and what became of it."""

import time

import pytest

from backstory.fixes.fix import fix_of_passage
from backstory.search.query.parsing import parse_query
from backstory_server.mcp import answers
from support.editor import Editor, path_of, position
from support.failures import DIAGNOSIS, TYPE_ERROR, fail, mended_build

TRACE = """Traceback (most recent call last):
  File "{folder}/jobs/run.py", line {line}, in <module>
    main(-retries)
{error}"""


def hits(box, query):
    return box.index().searcher.listing(parse_query(query), 10).hits


def told(box, query):
    return list(fix_of_passage(box.index().library, hits(box, query)[0].passage).labelled())


@pytest.mark.parametrize(
    ("met", "pasted"),
    [
        (TYPE_ERROR, "lib/basket.ts(9,120): error TS2304: Cannot find name 'discountFor'."),
        (TYPE_ERROR, r"C:\work\shop\basket.ts:9:1 - error TS2304: Cannot find name 'discountFor'."),
        (TYPE_ERROR, "Cannot find name 'discountFor'"),
        (f"web:build: {TYPE_ERROR}", f"admin:check: {TYPE_ERROR}"),
        ("bash: line 1: zeppelin: command not found", "bash: zeppelin: command not found"),
        ("ledger is out of balance at sum.pl line 1.", "ledger is out of balance at add.pl line 18."),
        ("error: no jar at file:/srv/a.jar", "error: no jar at file:/opt/b.jar"),
        ("error: the before:build hook broke", "error: the before:build hook broke"),
        ("FAIL: test_total (Cart)", "FAIL: test_total (Cart)\nAssertionError: 3 != 4\nFAILED (failures=1)"),
        ("error: could not apply 8ab16f3... Add vouchers", "error: could not apply 0c9e77d21... Add vouchers"),
        ('2026-01-04T10:11:12Z ERROR lost "db" after 31ms', '2027-05-06T01:02:03Z ERROR lost "db" after 7ms'),
        (
            TRACE.format(folder="/srv", line=3, error="KeyError: 'voucher'"),
            TRACE.format(folder="/home/ana", line=77, error="KeyError: 'voucher'"),
        ),
        (
            TRACE.format(folder="/srv", line=3, error="KeyError: 'voucher'"),
            TRACE.format(folder="/home/ana", line=77, error="KeyError: 'voucher'").replace("\n", " "),
        ),
    ],
)
def test_the_session_that_met_it_comes_before_one_that_talks_of_it(box, met, pasted):
    session = box.session("Tidy up")
    fail(session, "make", met)
    box.session(f"What would this mean? {pasted}", f"It means: {pasted}")
    fail(box.session("Other work"), "make", TRACE.format(folder="/home/ana", line=77, error="KeyError: 'parcel'"))
    fail(box.session("More work"), "make", "lib/basket.ts(9,120): error TS2304: Cannot find name 'taxFor'.")
    first, *others = hits(box, pasted)
    assert (first.passage.session.id, first.quotes_error) == (session.session, True)
    assert first.passage.text == met.split("\n")[-1]
    assert not any(hit.quotes_error for hit in others)


@pytest.mark.parametrize(
    ("met", "pasted"),
    [
        ("Error: Cannot find module 'left-pad'", "Error: Cannot find module './fee'"),
        ("ImportError: No module named 'yaml'", "ImportError: No module named 'yaml.core'"),
        ("cat: a.txt: No such file or directory", "a.c:1:10: fatal error: png.h: No such file or directory"),
        ("thread 'main' panicked at a.rs:2:5:\nindex out of bounds", "thread 'main' panicked at a.rs:2:5:\nno config"),
    ],
)
def test_another_error_in_the_same_frame_is_not_said_to_be_it(box, met, pasted):
    fail(box.session("Tidy up"), "make", met)
    assert hits(box, met)[0].quotes_error
    assert not any(hit.quotes_error for hit in hits(box, pasted))


def test_a_long_word_in_pasted_output_is_quick(box):
    fail(box.session("Tidy up"), "make", "error: bad token")
    searcher, start = box.index().searcher, time.process_time()
    for word in ("a.", "1.", "af"):
        assert searcher.failures(parse_query(f"error: bad token {word * 4900}"))
    assert time.process_time() - start < 3


def test_of_two_that_met_it_the_one_with_the_same_path_is_first(box):
    sessions = [box.session("Commit it"), box.session("Commit it")]
    for session, file in zip(sessions, ("docs/a.md", "src/b.rs"), strict=True):
        fail(session, "git add", f"fatal: pathspec '{file}' did not match any files")
    assert box.search("fatal: pathspec 'docs/a.md' did not match any files") == [each.session for each in sessions]


def test_ordinary_words_that_an_error_happens_to_hold_are_an_ordinary_query(box):
    fail(box.session("Tidy up"), "make", "error: price cache not found")
    about = box.session("Design the price cache", "The price cache lives in memory.")
    assert box.search("price cache")[0] == about.session
    assert about.session not in box.search("price cache in:errors")


def test_every_front_tells_the_fix(box):
    session = mended_build(box)
    assert told(box, TYPE_ERROR) == [
        ("Failed", "cd web ⏎ npm run build"),
        ("Agent said", DIAGNOSIS),
        ("Edited", "src/cart.ts  + import { discountFor } from './pricing'"),
        ("Then passed", "cd web && npm run build 2>&1 | tail -5"),
    ]
    (row,) = box.json("search", "-", "in:errors", input=f"compiling\n{TYPE_ERROR}\n" + "cleaning up\n" * 1000)
    assert (row["fix"]["edited"], row["fix"]["exitStatus"], row["fix"]["diagnosis"]) == (["src/cart.ts"], 2, DIAGNOSIS)
    assert "Then passed: cd web && npm run build" in box.run("search", TYPE_ERROR).stdout
    assert "Then passed: cd web && npm run build" in answers.search(box.index(), TYPE_ERROR, 5)
    shown = box.run("show", session.session[:8], "--turn", row["fix"]["turn"]).stdout
    assert DIAGNOSIS in shown
    assert TYPE_ERROR not in shown


@pytest.mark.parametrize(
    ("failed", "later", "passes"),
    [
        ("cargo test cart", "cargo test", True),
        ("go test ./cart", "go test ./cart ./tax", True),
        ("pnpm test", "bun run test", True),
        ("git push", "git push -u origin vouchers", True),
        ("pytest tests", "python -m pytest tests", True),
        ("python load.py", "python jobs/load.py", True),
        ("python load.py", "python lint.py", False),
        ("pytest", "pytest --collect-only", False),
        ("pytest", "pytest > log &", False),
        ("go test ./...", "go test ./... -run TestCart", False),
        ("git rebase main", "git rebase --continue", True),
        ("cargo test", "cargo test cart", False),
        ("bun test a.test.ts", "bun test b.test.ts", False),
        ("cargo build && cargo test", "cargo build", False),
        ("cargo check", "cargo check | grep cart.rs", False),
        ("mypy src", "mypy --version", False),
        ("git push", "git pull", False),
        ("make check", "make check > log 2>&1; echo done", False),
    ],
)
def test_only_a_command_that_covers_the_failed_one_is_said_to_pass(box, failed, later, passes):
    session = box.session("Go")
    fail(session, failed, "error: the zeppelin has no mast")
    session.bash(later)
    expected = ("Then passed", later) if passes else ("Outcome", "never seen to pass")
    assert told(box, "error: the zeppelin has no mast")[-1] == expected


def test_a_pipe_hides_whether_a_failure_in_no_known_wording_went(box):
    session = box.session("Go")
    fail(session, "./balance", "the ledger is out of balance")
    session.bash("./balance 2>&1 | tail", "the ledger is out of balance")
    assert told(box, "the ledger is out of balance")[-1] == ("Outcome", "never seen to pass")


def test_the_fix_is_the_last_attempt_before_the_error_went(box):
    session = box.session("Go")
    for attempt in ("wrong", "right"):
        fail(session, "make", "error: the zeppelin has no mast")
        session.say(f"The mast is missing, because of the {attempt} reason.")
        session.write(f"{attempt}.txt", "mast\n")
    fail(session, "make", "error: the anchor is too light")
    session.write("anchor.txt", "heavy\n")
    session.bash("make")
    assert told(box, "error: the zeppelin has no mast")[1:] == [
        ("Agent said", "The mast is missing, because of the right reason."),
        ("Edited", "right.txt  + mast"),
        ("Got past it, to another error", "make"),
        ("Then passed", "make"),
    ]


def test_other_work_after_a_failure_is_not_offered_as_its_fix(box):
    session = box.session("Go")
    fail(session, "git rebase --continue", "fatal: no rebase in progress")
    for name in "abc":
        session.read(name)
    session.say("The totals are wrong because the tax is missing.")
    session.write("tax.py", "RATE = 2\n")
    assert [label for label, _ in told(box, "fatal: no rebase in progress")] == ["Failed", "Outcome"]


def test_how_something_was_run_is_answered_with_what_succeeded_most(box):
    first, second = box.session("Add a column"), box.session("Write about the migration", "A migration adds a column.")
    first.bash("npm run db:migrate")
    second.bash("cd web && npm run db:migrate 2>&1 | tail")
    second.tool("Bash", {"command": "alembic upgrade head", "description": "Run the migrations"})
    for _ in range(3):
        fail(first, "make migrate", "error: no rule")
        first.bash("./migrate --help")
        first.bash("grep -rn migration src && git add migrations/ && git commit -m 'Run the migration'")
    rows = box.json("search", "how did we run the migration?")
    assert [row.get("invocation") for row in rows[:3]] == [
        {"command": "npm run db:migrate", "uses": 2},
        {"command": "alembic upgrade head", "uses": 1},
        None,
    ]
    assert len(box.json("search", "what was the command for the migration in:commands")) == 2
    assert box.search("column in:commands") == []
    assert "npm run db:migrate (succeeded 2 times)" in answers.search(box.index(), "how to run migrations", 5)


def test_a_diagnostic_offers_the_fix_only_if_the_error_came_up(box):
    fail(mended_build(box), "make", "src/a.ts(1,1): error TS2307: Cannot find module './tax' or its types.")

    def actions(message, source="ts"):
        diagnostic = {"range": {"start": position(0), "end": position(0, 1)}, "message": message, "source": source}
        return [a for a in editor.actions(document, 0, diagnostics=[diagnostic]) if "came up" in a["title"]]

    with Editor(box.project) as editor:
        document = editor.ready().open("src/cart.ts")
        (action,) = actions("Cannot find name 'discountFor'.\n  Did you forget an import?")
        assert action["title"].startswith("This error came up before: Add vouchers to the checkout")
        command = action["command"]
        opened = editor.request("workspace/executeCommand", command=command["command"], arguments=command["arguments"])
        assert "never seen to pass" in actions("Cannot find module './tax' or its types.")[0]["title"]
        for other in (
            "Cannot find name 'taxFor'.",
            "Cannot find module './fee'",
            "Cannot find module './ta'",
            "error",
            "",
            "find name",
        ):
            assert actions(other) == []
        assert actions("Cannot find name 'discountFor'.", source="Backstory") == []
    lines = path_of(opened["uri"]).read_text(encoding="utf-8").split("\n")
    assert DIAGNOSIS in lines[opened["range"]["start"]["line"] + 2]
