"""Which sessions led to a commit."""

import pytest

from backstory.commits.contributions import Tracer
from backstory.domain import Action, Hunk
from support.commits import LONG, REFUND, RETRY, WRAPPED
from support.credits import by_hand, record
from support.decisions import EIGHT
from support.sandbox import DAY, START


def behind(box, revision="HEAD"):
    history = box.index()
    tracer = Tracer(history.library, history.scope, history.scope.projects[0])
    (origins,) = tracer.of_commits([tracer.repository.required_commit(revision)])
    sessions = history.library.sessions_by_key(each.session_key for each in origins.contributions)
    return [(sessions[each.session_key].id, each.evidence.value) for each in origins.contributions]


def wrote(box, id, name, text, request="Make payments more robust"):
    session = box.session(request, id=id)
    session.write(name, text)
    return session


def test_a_commit_by_hand_is_told_with_its_request_and_decisions(box, commit):
    session = box.session("Explain how refunds work", "Through the gateway.", id="a")
    session.write("notes.txt", "Refunds go through the payment gateway.\n")
    commit("Take notes", session)
    session.time += 7200
    session.user(EIGHT)
    session.write("retry.py", RETRY)
    hash = commit("Back off\n\nThe gateway restarts.\n\nSigned-off-by: Someone", session)
    (row,) = box.json("why", "--commit", hash[:8])
    assert (row["session"], row["commit"], row["files"], row["request"]) == ("a", hash, ["retry.py"], EIGHT)
    assert [each["text"] for each in row["decisions"]] == [EIGHT]
    printed = box.run("why", "HEAD").stdout
    assert "The gateway restarts." in printed
    assert "wrote nearly all of it" in printed
    assert "Signed-off-by" not in printed


def test_who_wrote_most_comes_first_and_a_reader_not_at_all(box, commit):
    wrote(box, "much", "pay.py", RETRY + REFUND)
    box.session("Wait less", id="little").edit("pay.py", "2**attempt", "1.5**attempt")
    reader = box.session("How do we wait?", id="reader")
    reader.read("pay.py")
    commit("Pay", reader)
    assert behind(box) == [("much", "edits"), ("little", "edits")]


def test_it_holds_when_amended_rebased_squashed_and_merged(box, commit):
    box.git("switch", "-c", "work")
    commit("Back off", wrote(box, "a", "retry.py", RETRY))
    second = wrote(box, "b", "refund.py", REFUND + "REFUNDS_ARE_FINAL = True\n")
    commit("Back off, and refund", second, "--amend")
    both = [("b", "edits"), ("a", "edits")]
    assert behind(box) == both
    box.git("switch", "main")
    commit("Something else", second.time + DAY)
    box.git("rebase", "main", "work")
    assert behind(box, "work") == both
    box.git("switch", "-c", "merged", "main")
    box.git("merge", "--no-ff", "--no-edit", "work")
    assert behind(box) == both
    box.git("switch", "main")
    box.git("merge", "--squash", "work")
    commit("Payments (#12)", second.time + 9 * DAY)
    assert behind(box) == both


def test_a_persons_commit_gets_no_session_though_one_wrote_such_lines(box, commit):
    session = wrote(box, "a", "retry.py", RETRY)
    commit("Back off", session)
    by_hand(box, "retry.py", RETRY + "    record_waiting_time(attempt, delay_in_seconds)\n")
    commit("Record it twice", session.time + 5 * DAY)
    assert behind(box) == []


def test_a_later_session_did_not_lead_to_it(box, commit):
    by_hand(box, "retry.py", RETRY)
    hash = commit("Back off", START)
    (box.project / "retry.py").unlink()
    wrote(box, "a", "retry.py", RETRY)
    assert behind(box, hash) == []


@pytest.mark.parametrize("name", ["Größe der Läden.py", "-rf.py", "deep/er/:odd[1].py"])
def test_odd_names_line_endings_and_formatters(box, commit, name):
    session = wrote(box, "a", name, RETRY + "NOTE = 'as it was'\n")
    (box.project / name).write_bytes(RETRY.replace("    ", "\t").replace("\n", "\r\n").encode("utf-8-sig"))
    commit("Back off", session)
    assert behind(box) == [("a", "edits")]


def test_one_short_line_a_removal_and_part_of_a_line_count(box, commit):
    by_hand(box, ".gitignore", "dist\n")
    by_hand(box, "pay.py", RETRY + REFUND)
    commit("Begin", START)
    short = box.session("Ignore temporary files", id="short")
    short.edit(".gitignore", "dist\n", "dist\n.tmp\n")
    commit("Ignore", short)
    assert behind(box) == [("short", "edits")]
    removal = box.session("Refunds moved to another service", id="removal")
    removal.edit("pay.py", REFUND, "")
    commit("Drop refunds", removal)
    assert behind(box) == [("removal", "edits")]
    record(box, "part", 5, "pay.py", Action.EDIT, [Hunk("-+", "random_jitter()\nbounded_jitter(attempt)", ragged=True)])
    by_hand(box, "pay.py", RETRY.replace("random_jitter()", "bounded_jitter(attempt)"))
    commit("Bound it", START + 6 * DAY)
    assert behind(box) == [("part", "edits")]


def test_without_an_edit_the_command_or_the_naming_of_files_tells(box, commit):
    committer = box.session("Regenerate the client", id="committer")
    committer.bash("make client && git commit --quiet -a -F message.txt")
    by_hand(box, "client.py", RETRY)
    commit("New client", committer.time - 5)
    assert behind(box) == [("committer", "command")]

    namer = box.session("Rename the delay", id="namer")
    namer.bash("sed -i s/delay/pause/ client.py")
    namer.say("Renamed.")
    by_hand(box, "client.py", RETRY.replace("delay", "pause"))
    commit("Rename", namer.time + 60)
    assert behind(box) == [("namer", "names")]
    by_hand(box, "client.py", REFUND)
    commit("An hour later, by hand", namer)
    assert behind(box) == []


@pytest.mark.parametrize(
    ("command", "fails"),
    [
        ('grep -rn "git commit" client.py', False),
        ('git commit -m "By a person"', True),
        ('git commit -qm "Other"', False),
    ],
)
def test_a_command_that_did_not_make_the_commit_does_not_count(box, commit, command, fails):
    session = box.session("What is in the docs?")
    session.tool("Bash", {"command": command}, "Exit code 1" if fails else "ok", error=fails)
    by_hand(box, "retry.py", RETRY)
    commit("By a person", session.time)
    assert behind(box) == []


def test_a_question_about_a_file_did_not_change_it(box, commit):
    session = box.session("What does README.md say about the licence?")
    session.bash("ls")
    by_hand(box, "README.md", "A shop, under the MIT licence.\n")
    commit("Name the licence", session.time + 60)
    assert behind(box) == []


def test_lines_that_a_formatter_wrapped_still_count(box, commit):
    session = wrote(box, "a", "pay.py", LONG)
    by_hand(box, "pay.py", WRAPPED)
    commit("Pay", session)
    assert behind(box) == [("a", "edits")]


def test_a_shallow_clones_first_commit_is_nobodys(box, commit):
    commit("Later, by hand", commit("Back off", session := wrote(box, "a", "retry.py", RETRY)) and session.time + DAY)
    assert behind(box, "HEAD~") == [("a", "edits")]
    (box.project / ".git" / "shallow").write_text(f"{commit.head()}\n")
    assert behind(box) == []


def test_a_hash_in_a_search_finds_its_sessions(box, commit):
    box.session("Tell me about refunds", id="talker")
    hash = commit("Back off", wrote(box, "a", "retry.py", RETRY))
    assert [row["session"] for row in box.json("search", hash)] == ["a"]
    assert box.json("search", f"what was {hash[:20].upper()} for")[0]["session"] == "a"
    assert box.json("search", hash, "agent:codex") == []


def test_a_file_wins_over_a_revision_and_what_is_neither_is_an_error(box, commit):
    commit("Back off", wrote(box, "a", "src/retry.py", RETRY))
    wrote(box, "b", "main", REFUND)
    assert [row["session"] for row in box.json("why", "main")] == ["b"]
    assert [row["session"] for row in box.json("why", "--commit", "main")] == ["a"]
    assert [row["session"] for row in box.json("why", "src/")] == ["a"]
    assert [row["session"] for row in box.json("why", ".")] == ["b", "a"]
    assert "nowhere is no file, folder or commit" in box.run("why", "nowhere", status=1).stderr
    for wrong in ("nowhere", "--output=x", "HEAD:README.md", "HEAD~9"):
        assert "has no commit" in box.run("why", f"--commit={wrong}", status=2).stderr


def test_without_a_repository_a_commit_is_an_error_and_files_work(box):
    wrote(box, "a", "retry.py", RETRY)
    assert "is not a git repository" in box.run("why", "--commit", "HEAD", status=2).stderr
    assert [row["session"] for row in box.json("why", "retry.py:1-3")] == ["a"]


def test_nothing_is_written_to_the_repository_and_none_of_its_programs_runs(box, commit):
    commit("Back off", wrote(box, "a", "retry.py", RETRY))
    wrote(box, "b", "retry.py", RETRY + REFUND)
    (box.project / "README.md").touch()
    by_hand(box, ".git/info/attributes", "* diff=loud filter=loud\n")
    for name in ("filter.loud.clean", "diff.external", "diff.loud.textconv", "core.fsmonitor", "core.pager"):
        box.git("config", name, "touch .git/ran; cat")

    def state():
        return {file: file.stat().st_mtime_ns for file in (box.project / ".git").rglob("*")}

    before = state()
    for arguments in (["why", "HEAD"], ["why", "retry.py:2"], ["review"], ["context"], ["digest", "--since", "2026"]):
        assert box.run(*arguments).stdout
    assert state() == before
