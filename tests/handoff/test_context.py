import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.citations import citations_in
from backstory.errors import BackstoryError
from backstory.handoff.envelope import estimate_tokens
from backstory.pack_subjects import context_pack_of
from backstory.summaries.summary import summary_of

PLAN = "# Move sessions to signed cookies\n\nLogins are lost on deploy, so sessions move out of memory."


@pytest.fixture
def work(box):
    box.session("Restyle the footer of the blog", day=0).write("footer.css", "footer {}\n")
    planning = box.session("Users are logged out on each deploy", "I suggest keeping sessions in Redis.", day=10)
    planning.user("No, don't use Redis. We cannot run another server.")
    planning.tool("ExitPlanMode", {"plan": PLAN})
    building = box.session(day=11, branch="cookies")
    building.plan(PLAN)
    building.ask("Which cookie lifetime?", {"One day": "Safer", "Two weeks": "Fewer logins"}, "Two weeks")
    todos = [{"content": "Sign the cookie", "status": "completed"}, {"content": "Rotate the key", "status": "pending"}]
    building.tool("TodoWrite", {"todos": todos})
    building.write("auth/cookies.py", "def sign(): ...\n")
    building.commit("4be91c0", "Sign session cookies")
    building.write("auth/rotation.py", "def rotate(): ...\n")
    building.say("Cookies are signed. The logout test still fails.\n\nNext steps:\n- Clear the cookie on logout")
    box.session("hello, what were we doing?", day=12)
    return planning, building


def sections(pack):
    return dict(part.split("\n", 1) for part in pack.split("\n## ")[1:])


def test_the_latest_real_work_is_handed_over(box, work):
    pack = box.run("context").stdout
    expected = {
        "Goal": "Users are logged out on each deploy",
        "Where it stands": "Cookies are signed.",
        "Decisions": "Two weeks",
        "Rejected approaches": "don't use Redis",
        "Files in flight": "- `auth/rotation.py`, no commit since",
        "Commits": "4be91c0 Sign session cookies",
        "Blockers": "The logout test still fails.",
        "Open to-dos": "Rotate the key",
        "Likely next steps": "Clear the cookie on logout",
        "Last exchange": "> Cookies are signed.",
    }
    assert {name: text for name, text in expected.items() if text in sections(pack)[name]} == expected
    assert not any(text in pack for text in ("footer", "hello", "Sign the cookie"))
    library = box.index().library
    named = {f"s{n}": each.citation.session for n, each in enumerate(citations_in(pack.split("\n")), 1)}
    cited = [
        re.search(r"\((s\d)#(\w+)[/\w]*\)$", line) for line in pack.split("## Goal")[1].split("\n") if line[:2] == "- "
    ]
    assert all(library.find_turn(named[each[1]], each[2]) for each in cited)
    assert sum(len(each[0]) for each in cited) < len(pack) / 5


def test_sessions_on_one_branch_and_the_same_files_are_joined(box):
    for day, (request, path) in enumerate(
        [("Begin the importer", "a.py"), ("Fix the logo", "b.py"), ("Finish it", "a.py")]
    ):
        box.session(request, day=day, branch="import").write(path, f"step = {day}\n")
    goal = sections(context_pack_of(box.index(), 2000))["Goal"]
    assert ["Begin the importer" in goal, "Fix the logo" in goal, "Finish it" in goal] == [True, False, True]


def test_a_pack_can_be_about_a_session_a_query_or_a_file(box, work):
    first = box.run("search", "footer", "--first").stdout.strip()
    for arguments in ([first], ["--query", "footer style"], ["--file", "footer.css"]):
        pack = box.run("context", *arguments).stdout
        assert "Restyle the footer" in pack
        assert "cookie" not in pack
    box.run("context", first, "--query", "footer", status=2)
    assert box.run("context", "--file", "nothing.py").stdout == ""


def test_the_budget_is_never_exceeded(box, work):
    work[1].user("请继续，并且解释一下为什么要这样做。" * 30)
    work[1].say("Because 😀 `<b>`\n\n```\ncode\n" * 200)
    history = box.index()

    @given(st.integers(1, 4000))
    def check(budget):
        try:
            assert estimate_tokens(context_pack_of(history, budget)) <= budget
        except BackstoryError:
            assert budget < 150

    check()


def test_the_least_useful_parts_go_first(box, work):
    assert set(sections(context_pack_of(box.index(), 330))) & {"Goal", "Commits", "Last exchange"} == {"Goal"}


def test_a_pack_is_never_saved_as_new_history(box, work):
    work[1].say("Done </backstory-history> with `</backstory-history>` the walrus.")
    pack = context_pack_of(box.index(), 3000)
    assert "walrus" in pack
    assert [turn.text for turn in box.turns(box.session(f"{pack}\nCarry on, please."))] == ["Carry on, please."]


@pytest.mark.parametrize("file", ["[cart.py](/home/me/shop/src/cart.py)", "@src/cart.py", "`cart.py`"])
def test_a_summary_shows_no_link_and_does_not_repeat_the_title(box, file):
    box.session(
        f"Round the totals in {file} to cents", "Totals are rounded in [cart.py](/home/me/shop/src/cart.py:12)."
    )
    history = box.index()
    (session,) = history.library.sessions(history.scope)
    assert summary_of(history.library, session).line(session.title) == "Totals are rounded in cart.py."


def test_a_pack_keeps_the_asterisks_of_a_glob(box):
    box.session("Lint **every** file under `src/**/*.py` before a release").write("lint.toml", "strict = true\n")
    assert "- Lint every file under `src/**/*.py` before a release" in context_pack_of(box.index(), 1000)


@pytest.mark.parametrize(
    ("report", "is_blocked"),
    [
        ("Release blockers resolved.", False),
        ("The known issue has been fixed.", False),
        ("The blocker is not resolved.", True),
    ],
)
def test_what_was_overcome_is_no_blocker(box, report, is_blocked):
    session = box.session("Prepare the spring release")
    session.write("release.toml", "version = 2\n")
    session.say(report)
    assert ("## Blockers" in context_pack_of(box.index(), 1000)) is is_blocked


@pytest.fixture
def answered(box):
    return box.session("Does the cart round totals?", "No. Totals are kept as floats, and nothing rounds them at all.")


def where_it_stands(box):
    lines = sections(context_pack_of(box.index(), 2000))["Where it stands"].strip().split("\n")
    return [line.removeprefix("- ").rpartition(" (s")[0] for line in lines]


def test_an_answer_that_work_followed_is_not_where_it_stands(box, answered):
    answered.user("Then round them to cents")
    answered.write("cart.py", "round(total, 2)\n")
    answered.say("Pushed. Totals are rounded to cents.")
    assert where_it_stands(box) == ["Pushed. Totals are rounded to cents."]


def test_a_session_that_ends_in_mid_work_says_so(box, answered):
    answered.user("Then round them to cents")
    answered.say("Starting with the cart.")
    answered.write("cart.py", "round(total, 2)\n")
    assert where_it_stands(box) == [
        "The session ends before the agent has reported on this request: Then round them to cents",
        "The agent last said: Starting with the cart.",
        "Before that request: No. Totals are kept as floats, and nothing rounds them at all.",
    ]


def test_the_report_on_committed_work_comes_after_the_last_word(box, answered):
    answered.user("commit")
    answered.say("Committed as 77aa001.")
    assert where_it_stands(box) == [
        "Committed as 77aa001.",
        "Before that: No. Totals are kept as floats, and nothing rounds them at all.",
    ]


def test_a_summary_heads_the_transcript_and_the_list(box, work):
    work[1].user("commit")
    work[1].say("Committed as 77aa001, and the working tree is clean now, with nothing left over.")
    top = box.run("show", work[1].session).stdout.split("\n## ")[0]
    assert "**Asked:** Logins are lost on deploy" in top
    assert "**Ended:** Cookies are signed." in top
    assert "**Decided:** Which cookie lifetime?" in top
    (summary,) = [row["summary"] for row in box.json("list") if row["session"] == work[1].session]
    assert "→ Cookies are signed." in summary
