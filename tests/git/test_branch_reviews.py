"""`backstory review`, `digest`, and `list` with filters."""

import re

import pytest
from markdown_it import MarkdownIt

from backstory.citations import citations_in
from backstory.errors import BadRequestError
from backstory.projects.branches import span_of
from backstory.projects.repository import Repository
from support.commits import REFUND, RETRY
from support.credits import by_hand
from support.decisions import EIGHT, NO_REDIS, reject_redis
from support.editor import Editor
from support.sandbox import DAY, START
from support.tools import ask, connected


@pytest.fixture
def branch(box, commit):
    """Two commits of sessions, one by hand, and a session's uncommitted file."""
    earlier = box.session("Translate the invoices into Welsh", id="earlier")
    earlier.write("welsh.py", "GREETING_ON_EVERY_INVOICE = 'Croeso'\n")
    commit("Welsh", earlier)
    box.git("switch", "-c", "payments")
    first = box.session(
        "Checkout fails when the gateway restarts", "I suggest retrying.", EIGHT, id="a", branch="payments"
    )
    first.write("retry.py", RETRY)
    by_hand(box, "lock.json", '{"generated": "by a package manager"}\n')
    commit("Retry payments", first)
    second = reject_redis(box, id="b", branch="payments")
    second.write("queue.py", "JOBS_TABLE = create_table('jobs', durable=True)\n")
    commit("Keep jobs", second)
    by_hand(box, "logo.txt", "A picture that a person drew.\n")
    commit("Add a logo", second.time + 7200)
    last = box.session("Let customers ask for refunds", id="c", branch="payments")
    last.write("refund.py", REFUND)
    last.tool("TodoWrite", {"todos": [{"content": "Email the receipt", "status": "pending"}]})
    last.say("Refunds work. Want me to commit?")


def sections(review):
    plain = re.sub(r" \(\[s\d+\]\(backstory:[^)]*\)\)| [0-9a-f]{7}\b|\(backstory:[^)]*\)", "", review)
    return {part.split("\n")[0]: part.strip().split("\n")[2:] for part in plain.split("## ")}


def test_a_review_tells_the_branch_and_nothing_else(box, branch):
    review = box.run("review").stdout
    assert review.startswith("`payments` has 3 commits since `main` and uncommitted changes, in 5 files.")
    told = sections(review)
    changes = told["What changed, and why"]
    assert [line for line in changes if line.startswith("-")] == [
        "- **Retry payments**",
        "- **Keep jobs**",
        "- **Not yet committed**",
    ]
    assert {f"  - Asked: {EIGHT}", "  - Asked: Let customers ask for refunds"} <= set(changes)
    assert told["Rejected, or left out"][0].endswith(NO_REDIS)
    assert "  - Asked: The job queue loses work on restart." in changes
    assert told["Still open"] == ["- Email the receipt"]
    assert told["No session accounts for"] == ["- **Add a logo**", "- Changes with no recorded edit: `lock.json`"]
    files = [line.rpartition(": ")[2] for line in told["Sessions, and the files that they changed"]]
    assert files == ["`retry.py`", "`queue.py`", "`refund.py`"]
    assert "Welsh" not in review
    library = box.index().library
    cited = [each.citation for each in citations_in(review.split("\n"))]
    assert len(cited) > 6
    assert all(library.find_turn(each.session, each.turn) for each in cited)


def test_ranges_as_people_type_them(box, branch, commit):
    def subjects(typed):
        span = span_of(Repository(str(box.project)), typed)
        return [each.subject for each in span.commits], span.with_uncommitted

    whole = ["Retry payments", "Keep jobs", "Add a logo"]
    assert subjects("") == (whole, True)
    for typed in ("main..HEAD", "main...payments", "main..", " main ", "payments", "HEAD", "HEAD~3"):
        assert subjects(typed) == (whole, False), typed
    box.git("stash", "--include-untracked")
    box.git("switch", "main")
    commit("Meanwhile", START + 20 * DAY)
    assert subjects("payments") == (whole, False)
    assert "nothing to review" in box.run("review", status=2).stderr
    box.git("update-ref", "refs/remotes/origin/main", "HEAD~")
    assert subjects("") == (["Meanwhile"], True)
    with pytest.raises(BadRequestError, match="no commit “mian”"):
        subjects("mian..HEAD")


def test_what_was_said_stays_text_in_a_review(box, commit):
    hostile = "Add <script>x</script> and ![a](http://example.invalid/a.png) or [b](backstory:x#y) to the page"
    box.git("switch", "-c", "a`b")
    session = box.session(hostile)
    session.write("<b>.py", RETRY)
    commit(f"{hostile}\n\n# Heading\n{hostile}", session)
    page = MarkdownIt().render(box.run("review").stdout)
    assert not re.search(r"<script|<img|<b>|<h1|backstory:x#y\"", page)
    assert "&lt;script&gt;" in page


def test_a_review_and_a_digest_hide_what_is_to_be_redacted(box, commit):
    box.git("switch", "-c", "globex-import")
    session = box.session("Import the orders of Initech*Ltd every night", branch="globex-import")
    session.write("globex.py", RETRY)
    commit("Import from globex", session)
    box.index()
    box.configure('model = "off"\nredact = ["globex", "Initech.Ltd"]')
    for printed in (box.run("review").stdout, box.run("digest", "--since", "2026").stdout):
        assert "every night" in printed
        assert not re.search("globex|Initech", printed)


def test_during_a_merge_the_other_branchs_work_is_not_reviewed(box, commit):
    box.git("branch", "work")
    session = box.session("Translate the invoices into Welsh")
    session.write("welsh.py", REFUND)
    commit("Welsh", session)
    box.git("switch", "work")
    commit("Begin", session)
    box.git("merge", "--no-commit", "main")
    assert "Welsh" not in box.run("review").stdout


async def test_editors_and_agents_get_the_same(box, branch):
    review = box.run("review", "main..HEAD").stdout
    with Editor(box.project).ready() as editor:
        assert editor.request("backstory/review", range="main..HEAD", folder=box.project.as_uri()) == {"text": review}
        assert editor.request("backstory/commit", revision="HEAD~") == box.json("why", "HEAD~")
    async with connected(box.project) as client:
        assert review.strip() in await ask(client, "review", range="main..HEAD")
        assert "backstory:a#" in await ask(client, "why", commit="HEAD~2")
        assert "inferred from that commit" in await ask(client, "why", file="lock.json", line=1, last_line=5)
        assert "backstory:c#" in await ask(client, "why", file=".")
        assert (await client.call_tool("why", {})).is_error
        box.git("switch", "main")
        assert "its code is not in this checkout" in await ask(client, "search", query="gateway restarts")
        assert "(its code is not in this checkout)" in await ask(client, "decisions", query="give up after attempts")


def test_a_digest_goes_by_day_and_branch(box, branch):
    rows = box.json("digest", "--since", "2026-03-04")
    assert [(row["day"], row["session"], [each["subject"] for each in row["commits"]]) for row in rows] == [
        ("2026-03-06", "c", []),
        ("2026-03-05", "b", ["Keep jobs"]),
        ("2026-03-04", "a", ["Retry payments"]),
    ]
    assert [each["text"] for each in rows[0]["unfinished"]] == ["Email the receipt"]
    assert [each["text"] for each in rows[2]["decisions"]] == [EIGHT]
    printed = box.run("digest", "--since", "2026-03").stdout
    assert printed.startswith("## 2026-03-06\n\n### `payments`\n\n- [Let customers ask for refunds](backstory:c#")
    assert "### `main`" in printed
    assert "The last was on 2026-03-06" in box.run("digest").stderr
    assert "--since soon is not a date" in box.run("digest", "--since", "soon", status=2).stderr


def test_a_digest_without_git_gives_the_commits_that_were_printed(box):
    session = box.session("Back off between retries")
    session.commit("abc1234", "Back off")
    session.time += DAY
    session.user("And log each of them")
    later, earlier = box.json("digest", "--since", "2026-01-01")
    assert (later["request"], later["commits"]) == ("And log each of them", [])
    assert earlier["commits"] == [{"hash": "abc1234", "subject": "Back off"}]


def test_list_takes_the_filters_of_search(box, branch):
    def listed(*filters):
        return [row["session"] for row in box.json("list", *filters)]

    assert listed("branch:payments", "-redis") == ["c", "a"]
    assert listed("file:retry.py") == listed('"gateway restarts"') == ["a"]
    assert listed("before:2026-03-04") == ["earlier"]
    assert "Nothing matches in sessions of Codex" in box.run("list", "agent:codex").stderr
    assert "`backstory search` takes words" in box.run("list", "gateway", status=2).stderr
