"""What is saved of a command: all of it, its status, and of its output only what tells of a failure."""

import pytest

from backstory.redaction.cleaning import COMMAND_CHARACTERS
from backstory.text.error_lines import EXCERPT_CHARACTERS, excerpt, headline
from support.failures import TYPE_ERROR, fail, mended_build
from support.traces import files_holding

NOISE = "".join(f"compiling module {name}\n" for name in "abcdefghij")
PRIVATE_KEY = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2 + "\n-----END PRIVATE KEY-----"


def runs(box, session):
    return [turn.run for turn in box.turns(session) if turn.run]


def test_a_failure_is_saved_and_shown_with_its_command_and_status(box):
    session = mended_build(box)
    failed, passed = runs(box, session)
    assert (failed.command, failed.status, failed.error) == ("cd web\nnpm run build", 2, TYPE_ERROR)
    assert passed.error == ""
    shown = box.run("show", session.session).stdout
    assert "`cd web ⏎ npm run build` · *failed with status 2*" in shown
    assert f"> {TYPE_ERROR}" in shown
    assert files_holding(box.data, "compiling") == []


@pytest.mark.parametrize(
    "telling",
    [
        "error[E0308]: mismatched types\n  --> src/cart.rs:4:9",
        "--- FAIL: TestTotal (0.00s)\n    cart_test.go:12: got 3, want 4",
        "internal/cart.go:8:2: undefined: discount",
        "Traceback (most recent call last):\n  File \"cart.py\", line 3, in <module>\nKeyError: 'total'",
        "E   assert 3 == 4\nFAILED tests/test_cart.py::test_total - assert 3 == 4",
        "Cart.cs(5,7): error CS0246: Der Typ wurde nicht gefunden",
        "shop:test: error: expect(received).toBe(expected)\nshop:test: Expected: 4\nshop:test: Received: 3",
        "npm error code ERESOLVE",
        "thread 'main' panicked at src/main.rs:2:5:\nindex out of bounds",
        "sh: line 1: zeppelin: command not found",
        "sh: 1: zeppelin: not found",
        "bash: line 1: ./run: Permission denied",
        "bash: line 1:  2713 Segmentation fault      ./run",
        "terminate called after throwing an instance of 'std::out_of_range'\n  what():  vector::at",
        "CMake Error at CMakeLists.txt:3 (find_package):\n  Nothing provides Zeppelin",
        "Makefile:2: *** missing separator.  Stop.",
        "cart.py:1:8: F401 [*] `os` imported but unused",
    ],
)
@pytest.mark.parametrize("is_piped", [False, True])
def test_the_telling_lines_are_kept_even_where_a_pipe_hid_the_status(box, telling, is_piped):
    session, output = box.session("Check it"), f"{NOISE}\x1b[31m{telling}\x1b[0m\r\n{NOISE.upper()}"
    session.bash("make check 2>&1 | tail -40", output) if is_piped else fail(session, "make check", output)
    assert [run.error for run in runs(box, session)] == [telling]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("make check", "error: this is only a test's expected output"),
        ("make check | tail", "12 passed, 0 failed\ntest handles_error ... ok\nwarning: unused error variable"),
        ("cd web && make check", "error: this is only a test's expected output"),
        ("pytest | tail", "ERROR    root:test_db.py:3 lost the database\n=== 2 passed in 1.03s ==="),
        ("node --test | tail", "# Subtest: Error: is thrown for junk\nok 1 - Error: is thrown for junk"),
        ("git commit -am 'Mend 2 failures'; git status", "[main 7fdb29f] Mend 2 failures"),
        ("npm run lint | tail", "✖ 4 problems (0 errors, 4 warnings)"),
        ("cat build.log | tail", "error: from yesterday"),
        ("git log -p | head -50; grep -rn error src", "error: in a commit message"),
    ],
)
def test_the_output_of_a_command_that_did_not_fail_stays_out(box, command, output):
    session = box.session("Check it")
    session.bash(command, output)
    assert [run.error for run in runs(box, session)] == [""]


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest | tail", "FAILED test_cart.py::test_total\n1 failed, 2 passed in 1s"),
        ("npx playwright test | tail", "Error: no button\n  1 failed\n  2 passed (3s)"),
        ("mypy | tail; pytest | tail", "cart.py:2: error: Bad type\n2 passed in 1s"),
        ("./job | tail", 'Traceback (most recent call last):\n  File "job", line 1\nOverPlan: too many seats'),
    ],
)
def test_what_else_passed_does_not_hide_a_failure(box, command, output):
    session = box.session("Check it")
    session.bash(command, output)
    assert output.split("\n")[0] in runs(box, session)[0].error


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ('Traceback (most recent call last):\n  File "a.py", line 2\n    f()\n    ^^^\n{}\nbye', "OverPlan: 9 seats"),
        ("{}\n --> a.py:1:8\n  |\n1 | import errors\n2 | go()\n3 | end()\nFound 1 error.", "F401 `os` is unused"),
        ("{}\ncollect2: error: ld returned 1 exit status", "a.c:(.text+0x5): undefined reference to `tax'"),
        ("{}\nExecution of a.pl aborted due to compilation errors.", 'Global symbol "$tax" requires a package'),
    ],
)
def test_the_cause_is_kept_and_names_the_failure(output, cause):
    assert headline(excerpt(output.format(cause)).split("\n")) == cause


def test_a_failure_in_no_known_wording_keeps_its_last_lines():
    assert excerpt(f"{NOISE}Der Port ist belegt").split("\n")[-1] == "Der Port ist belegt"
    assert excerpt(NOISE).count("\n") == 2


def test_a_cause_names_a_failure_before_a_summary_or_a_passing_test_does():
    lines = ["(pass) throws an error for junk", "Traceback (most recent call last):", "KeyError: 'total'", "1 failed"]
    assert headline(lines) == "KeyError: 'total'"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat .env && make deploy", "zeppelin\nerror: no target"),
        ("make deploy ENV=config/prod.env", "error: bad line zeppelin"),
        ("grep -rn error . && make", "./.env:3:error_hook=zeppelin\n.env-4-zeppelin failed"),
        ("./deploy", "error: no target\n/srv/.env: line 2: zeppelin: command not found"),
        ("env; ./deploy", "ON_ERROR=zeppelin\nexport LAST=zeppelin"),
        ("cat notes.txt missing.txt", "the zeppelin cannot land\ncat: missing.txt: No such file or directory"),
        ("cat notes.yml missing.txt", "hint: the zeppelin cannot land"),
        ("./deploy", "error: cannot reach postgres://shop:zeppelin42x@db.internal/shop"),
        ("./deploy", PRIVATE_KEY.replace("MIIE", "zeppelin")),
        ("cd web\ncat > .env <<EOF\nCOLOUR=zeppelin\nEOF\nmake", "error: no target"),
        ("python - <<EOF\nword = 'zeppelin'\nopen('.env', 'w').write(word)\nEOF", "error: no target"),
        ("cd web\nexport DB_PASSWORD=zeppelin42xK9q\nmake", "error: no target"),
    ],
)
def test_secrets_stay_out(box, command, output):
    session = box.session("Deploy")
    fail(session, command, output)
    assert [run.status for run in runs(box, session)] == [1]
    box.close()
    assert files_holding(box.data, "zeppelin") == []


def test_commands_and_errors_are_capped(box):
    session = box.session("Build")
    fail(session, "make " + "target " * 1000, "".join(f"error: number {n} {'is bad ' * 99}\n" for n in range(5000)))
    (run,) = runs(box, session)
    assert COMMAND_CHARACTERS - 10 < len(run.command) <= COMMAND_CHARACTERS
    assert len(run.error) <= EXCERPT_CHARACTERS
    assert "number 0 " in run.error
    assert "number 4999 " in run.error


def test_a_setting_keeps_none_and_erases_those_that_were_saved(box):
    old = mended_build(box)
    box.run("index", "--no-vectors")
    old.file.unlink()
    assert files_holding(box.data, "TS2304")
    box.configure("keep_errors = false")
    new = box.session("Again")
    fail(new, "make", TYPE_ERROR)
    box.run("index", "--no-vectors")
    assert files_holding(box.data, "TS2304") == []
    assert [(run.status, run.error) for run in (runs(box, old)[0], *runs(box, new))] == [(2, ""), (1, "")]


@pytest.mark.parametrize("setting", ['keep_errors = "no"', "keep_error = false", "keep_errors = False"])
def test_nothing_is_saved_while_that_setting_cannot_be_read(box, setting):
    mended_build(box)
    box.configure(setting)
    assert box.json("list") == []
