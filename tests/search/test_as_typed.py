"""Search says how it read a query, why it found nothing, and how much it left out."""

import os
import sys

import pytest

from backstory.search.query.parsing import parse_query
from backstory.search.results import results_of
from backstory_server.mcp import answers


def remarks(box, query, **options):
    return results_of(box.index(**options).searcher, parse_query(query), 5).remarks


def test_a_flag_is_a_word(box):
    session = box.session("git commit -m drops the trailer", "With -m the template is not read.")
    assert box.search("why does commit -m drop the trailer") == [session.session]
    assert remarks(box, "why does commit -m drop the trailer") == ["Read -m as a word."]


@pytest.mark.parametrize(
    ("query", "excluded"),
    [
        ("retry() fails -redis", ("redis",)),
        ("Cart::total missing -redis", ("redis",)),
        ("why did we get 2 failures -redis", ("redis",)),
        ("why does ld say: cannot find -lredis", ()),
        ("gcc -lredis -pthread", ()),
    ],
)
def test_only_output_and_commands_keep_their_dashes(query, excluded):
    assert parse_query(query).excluded == excluded


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("price cache", []),
        ("cache -redis after: 2026-03", ["Read without “redis”; since 2026-03-01."]),
        ("price cahce", ["Read “cahce” as “cache”."]),
        ("price cache by:ana", ["“by:ana” is no filter"]),
        ("price cache until:today", ["“until:today” is no filter"]),
        ("price cache -file:a.py", ["“-file:a.py” is no filter"]),
        ("price cache after:save", ["“after:save” is no filter"]),
        ("price cache after:", ["“after:” is no filter"]),
        (
            "cache by:me file:tax",
            ["Read", "Nothing matches in sessions that touched “tax”. Without that"],
        ),
        ("cache branch:x file:tax", ["Read", "Nothing passes those filters together. Without them, there would be 1"]),
        ("cache agent:kodex", ["Read", "No agent is called “kodex”", "Nothing matches in sessions of kodex"]),
        ("zeppelin file:tax", ["Read", "Nothing in this history seems to be about that."]),
        ("error: price cache in memory", ["Read as a program’s output.", "No saved command printed just that."]),
    ],
)
def test_remarks(box, query, expected):
    box.session("Cache the price list", "The price cache lives in memory.")
    said = remarks(box, query)
    assert len(said) == len(expected)
    assert all(map(str.startswith, said, expected)), said


def test_a_list_that_is_cut_says_so(box):
    for _ in range(3):
        box.session("Cache the price list")
    assert "2 of 3." in box.run("search", "price", "--limit", "2").stderr
    assert " of " not in box.run("search", "price").stderr
    assert answers.search(box.index(), "price", 1).endswith("That is 1 of 3.")


@pytest.mark.parametrize(
    ("said", "typed", "read_as"),
    [
        ("We keep reinjecting the tokens.", "reinventing tokens", ""),
        ("We keep reinjecting the tokens.", "reinjetcing tokens", "reinjecting"),
        ("The tokens are `nagxq` and others.", "tokens nag", ""),
        ("The tokens go to kubernetes.", "tokens kube", "kubernetes"),
        ("The tokens go to kubernetes.", "tokens kube ", ""),
    ],
)
def test_a_finished_word_is_not_made_into_another(box, said, typed, read_as):
    box.session("Look at this", said)
    box.session("Something else")
    words = box.index().searcher.listing(parse_query(typed), 5).words
    assert "".join(word.read_as for word in words) == read_as


def test_show_follows_a_hit_or_a_citation_to_its_turn(box):
    session = box.session("First question", "First answer", "Why a zeppelin?", "It floats.").session
    (row,) = box.json("search", "zeppelin")
    assert f"turn {row['turn']}" in box.run("search", "zeppelin").stdout
    uri = f"backstory:{session}#{row['turn']}"
    for arguments in ([session[:8], "--turn", row["turn"]], [uri], [f"[A title, 2026]({uri}/0a1b)"], [uri[10:]]):
        shown = box.run("show", *arguments).stdout
        assert ("Why a zeppelin?" in shown, "It floats." in shown, "First answer" in shown) == (True, True, False)
    path, _, line = box.run("show", uri, "--path").stdout.strip().rpartition(":")
    with open(path, encoding="utf-8") as file:
        assert file.readlines()[int(line) + 1] == "> Why a zeppelin?\n"
    assert "has no turn nope" in box.run("show", session, "--turn", "nope", status=2).stderr


@pytest.mark.needs_posix("Windows has no pseudo-terminal for a test to open.")
def test_show_pages_in_a_terminal(box):
    import pexpect

    session = box.session("First question").session
    pager = box.root / "pager"
    pager.write_text("#!/bin/sh\nsed 's/^/paged /'\n")
    pager.chmod(0o700)
    command, environment = f"{sys.executable} -m backstory_server show {session}", os.environ | {"PAGER": str(pager)}
    assert b"paged # First question" in pexpect.run(command, cwd=box.project, env=environment, timeout=300)
    assert b"paged" not in pexpect.run(f"{command} --no-pager", cwd=box.project, env=environment, timeout=300)
