import pytest

from backstory.summaries.summary import summary_of


def title(box, session):
    return box.index().library.session(session.session).title


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("can you please add a retry to the uploader?", "Add a retry to the uploader"),
        ("Hey, I'd like you to rename getUser everywhere", "Rename getUser everywhere"),
        ("================\nAdd a retry to the uploader", "Add a retry to the uploader"),
        ("I merged the uploader yesterday. Can we add tests for its retries?", "Add tests for its retries"),
        ("@notes/2026-01-05-cache-eviction-design.md", "Cache eviction design"),
        ("Now that the cache works, bound its size", "Now that the cache works, bound its size"),
    ],
)
def test_courtesies_and_banners_are_left_out(box, prompt, expected):
    assert title(box, box.session(prompt, "On it.")) == expected


@pytest.mark.parametrize(
    "prompt",
    [
        "do both please",
        "https://example.invalid/shop/issues/12",
        "You are a senior engineer with twenty years of experience.",
        "Create a PR",
        "fix CI",
        "Tackle ticket 512",
        "@notes/plan.md",
    ],
)
def test_a_request_that_says_nothing_gives_way_to_what_was_done(box, prompt):
    session = box.session(prompt, branch="me/shop-41-retry-failed-uploads")
    assert title(box, session) == "Retry failed uploads"
    session.commit("abc1234", "Retry uploads three times")
    assert title(box, session) == "Retry uploads three times"


@pytest.mark.parametrize(
    ("given", "expected"),
    [("issue-57", "issue-57: Bound the cache"), ("fix-cache-size", "fix-cache-size"), ("Cache", "Cache")],
)
def test_an_agents_label_gains_what_the_work_was(box, given, expected):
    session = box.session("Bound the cache")
    session.record("custom-title", customTitle=given)
    assert title(box, session) == expected


@pytest.mark.parametrize("cheer", ["Done. ", "All done! Here's a summary:\n\n", "**Done** — ", "Perfect! ", ""])
def test_a_summary_opens_with_what_was_done(box, cheer):
    session = box.session("Bound the cache", f"{cheer}The cache holds 100 entries.")
    library = box.index().library
    assert summary_of(library, library.session(session.session)).ended == "The cache holds 100 entries."


@pytest.mark.parametrize("carrier", ["export", "backup"])
def test_a_renaming_travels_and_can_be_taken_back(box, tmp_path, carrier):
    session = box.session("Bound the cache", id="a")
    session.record("custom-title", customTitle="issue-57")
    box.run("index", "--no-vectors")
    box.run("rename", "a", "cache-v2")
    box.run(carrier, str(tmp_path / "carried"))
    session.file.unlink()
    for file in box.data.glob("library.sqlite*"):
        file.unlink()
    box.run("import", str(tmp_path / "carried"))
    assert title(box, session) == "cache-v2"
    box.run("rename", "a", "")
    box.run("import", str(tmp_path / "carried"))
    assert title(box, session) == "issue-57: Bound the cache"


def test_a_session_whose_source_is_gone_is_named_by_todays_rules(box):
    session = box.session("can you please bound the cache?")
    database = box.index().library.database
    session.file.unlink()
    with database.writing():
        database.execute("UPDATE sessions SET title = 'can you please bound the cache?'")
        database.execute("DELETE FROM meta WHERE name = 'titles'")
    assert title(box, session) == "Bound the cache"


def test_a_question_gives_way_to_the_files_and_then_to_the_main_commit(box):
    session = box.session("why is the upload so slow?")
    session.write("README.md", "Uploads\n")
    assert title(box, session) == "why is the upload so slow? (README.md)"
    session.commit("abc1234", "Mention uploads in the manual")
    session.write("upload.py", "PARTS = 4\n")
    session.write("parts.py", "SIZE = 8\n")
    session.commit("abc5678", "Upload in four parts")
    assert title(box, session) == "Upload in four parts"


def test_a_title_passes_over_a_lone_command_and_a_greeting(box):
    session = box.session("/review:pull-request")
    session.user("hi there")
    session.user("add tests")
    assert title(box, session) == "add tests"
