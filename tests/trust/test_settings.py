"""A setting that is half typed, mistyped or unreadable neither destroys history nor exposes it."""

import json
import os
from contextlib import nullcontext

import pytest
from filelock import FileLock
from mcp import Client, StdioServerParameters

from support.chatter import chatter
from support.editor import Editor
from support.libraries import another_writer
from support.sandbox import COMMAND, eventually
from support.traces import files_holding

TALK = "Ask ACME-123456 About the zanzibar merger"


def shown(box, session):
    return box.run("show", session.session).stdout


def problems(box):
    return " ".join(box.json("status")["problems"])


def questions(editor):
    return [params["message"] for params in editor.sent("window/showMessageRequest")]


@pytest.mark.parametrize("pattern", ["A", "ACME-1"])
def test_an_editor_erases_nothing_without_consent(box, pattern):
    session = box.session(TALK)
    with Editor(box.project) as editor:
        editor.ready()
        session.file.unlink()
        box.configure(f"redact = ['{pattern}']")
        (question,) = eventually(lambda: questions(editor), seconds=30)
        assert f"«{pattern}»" in question
        assert "pattern 1 in config.toml matches" in editor.request("backstory/status")["problems"][-1]
    box.configure("")
    assert TALK in shown(box, session)


def test_an_editor_erases_once_the_user_has_agreed(box):
    session = box.session(TALK)
    with Editor(box.project) as editor:
        editor.choice = "Erase for Good"
        editor.ready()
        box.configure("redact = ['ACME-[0-9]+']")
        eventually(lambda: questions(editor), seconds=30)
        eventually(lambda: not files_holding(box.data, "123456"))
    assert "Ask [redacted] About" in shown(box, session)


def test_what_comes_in_meanwhile_meets_a_narrow_pattern_but_not_a_wide_one(box):
    box.session(TALK)
    box.index()
    box.configure("redact = ['A', 'ACME-[0-9]+']")
    assert [turn.text for turn in box.turns(box.session("And ACME-654321?"))] == ["And [redacted]?"]


async def test_an_agent_is_not_shown_what_awaits_consent(box):
    session = box.session(TALK)
    box.index()
    box.configure("redact = ['zanzibar']")
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp"], cwd=box.project, env=dict(os.environ)
    )
    async with Client(server) as client:
        answer = (await client.call_tool("read_session", {"session": session.session})).content[0].text
    assert ("merger" in answer, "zanzibar" in answer) == (True, False)
    box.configure("")
    assert TALK in shown(box, session)


@pytest.mark.parametrize("pattern", ["A", r"\w+", "the", "parcel", "voic"])
def test_index_asks_before_a_wide_pattern_cleans(box, pattern):
    session = box.session(TALK)
    chatter(box, 3, 4)
    box.run("list")
    box.configure(f"redact = ['{pattern}']")
    refused = box.run("index", "--no-vectors").stderr
    assert ("matches ordinary text" in refused, "«" in refused) == (True, True)
    assert "once you agree" in box.run("show", session.session).stderr
    assert "has not cleaned the library yet" in box.run("export", box.root / "out", status=1).stderr
    assert files_holding(box.data, "[redacted]") == []
    box.run("index", "--no-vectors", input="y\n")
    assert files_holding(box.data, "[redacted]")
    assert "pattern" not in problems(box)


@pytest.mark.parametrize("is_busy", [False, True])
def test_other_commands_hide_what_a_new_pattern_matches_and_erase_nothing(box, is_busy):
    session = box.session(TALK, "Noted.", "Let's use escrow for zanzibar instead of cash, because it is safer.")
    box.run("index", "--no-vectors")
    box.configure("redact = ['zanzibar']")
    commands = (["list"], ["search", "merger", "--json"], ["decisions", "--markdown"], ["show", session.session])
    with another_writer(box) if is_busy else nullcontext():
        outputs = [box.run(*command).stdout for command in commands]
        box.run("export", box.root / "out", status=1)
    assert [("redacted" in output, "zanzibar" in output) for output in outputs] == [(True, False)] * 4
    box.configure("")
    assert TALK in shown(box, session)


def test_index_cleans_with_a_narrow_pattern_unasked(box):
    box.session(TALK)
    box.run("list")
    box.configure("redact = ['ACME-[0-9]{6}']")
    assert "matches 1 place in 1 saved session" in box.run("index", "--no-vectors").stderr
    assert files_holding(box.data, "123456") == []


def test_a_rebuild_brings_back_what_a_removed_pattern_took(box):
    session, other = box.session(TALK, branch="ASAP"), box.session(TALK, directory=box.root / "work" / "other")
    session.title("About ACME")
    session.write("deal.py", "NAME = 'ACME and partners'\n")
    before = [box.run("show", each.session, "--all").stdout for each in (session, other)]
    box.configure("redact = ['A']")
    box.run("index", "--no-vectors", "--yes")
    assert "ACME" not in shown(box, session)
    box.configure("")
    box.run("index", "--no-vectors", "--rebuild")
    assert [shown(box, each) for each in (session, other)] == before
    assert box.json("why", "deal.py:1")


@pytest.mark.parametrize(
    "config",
    [
        "exclude = ['{client}']\nsave_all_projects = tru",
        "save_all_projects = [\nexclude = [\n  '{client}',\n]\n",
        "exclude = ['{client}']\n[aliases\n'/a' = '/b'",
        "exclude = ['{client}'",
        "exclude = ['{client}', 'relative']",
        "exlcude = ['{client}']",
        "exclude = ['{work}/client-*']",
        "exclude = ['{work}/*-x/']",
        "exclude = ['{root}/**/client-?']",
        "exclude = ['{client}/*']",
    ],
)
def test_an_excluded_project_stays_hidden(box, config):
    client = box.root / "work" / "client-x"
    client.mkdir()
    box.session(TALK, "The zanzibar merger closes on Friday.", directory=client).write("deal.py", "x = 1\n")
    assert "zanzibar" in box.run("context", cwd=client).stdout
    box.configure(config.format(client=client.as_posix(), work=client.parent.as_posix(), root=box.root.as_posix()))
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "new", "cwd": str(client)}
    answers = [
        box.run("hook", input=json.dumps(prompt | {"prompt": "When does the zanzibar merger close?"})),
        *(box.run(*command, cwd=client) for command in (["context"], ["list", "--all"], ["search", "merger"])),
    ]
    assert [done.stdout for done in answers] == [""] * 4


def test_a_newly_excluded_session_is_not_found_while_the_index_still_holds_it(box):
    session = box.session(TALK)
    history = box.index()
    turn = history.library.turns(history.library.session(session.session))[0]
    box.configure(f"exclude = ['{box.project}']")
    with FileLock(box.data / "locks" / f"{history.scope.name}.keywords"), Editor(box.project) as editor:
        assert box.json("search", "merger", "--no-vectors") == editor.search("merger") == []
        note = editor.open("notes.md", f"[why](backstory:{session.session}#{turn.id})", "markdown")
        assert "zanzibar" not in editor.hover(note, 0, 10)


def test_a_syntax_error_costs_only_its_line(box):
    box.configure(f"redact = ['zanzibar']\nsave_all_projects = tru\nexclude = ['{box.home}']")
    assert [turn.text for turn in box.turns(box.session("The zanzibar merger"))] == ["The [redacted] merger"]
    assert "is ignored: Invalid value" in problems(box)


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ('redact = ["\\bACME"]', "single quotes"),
        ('exclude = ["C:\\temp\\new"]', "single quotes"),
        ("exclude = ['~/code/cleint-*']", "matches no folder and no session"),
        ("exclude = ['~/code/cleint']", "matches no folder and no session"),
    ],
)
def test_a_setting_that_would_do_nothing_is_named(box, config, named):
    box.configure(config)
    assert named in problems(box)


@pytest.mark.needs_posix("Windows lets few users make links")
def test_settings_behind_a_broken_link_are_named_and_fail_closed(box):
    box.session(TALK)
    box.run("list")
    (box.data / "config.toml").unlink(missing_ok=True)
    (box.data / "config.toml").symlink_to(box.root / "dotfiles" / "config.toml")
    assert "which is missing" in problems(box)
    assert box.json("list") == []


def test_forgetting_a_project_spares_and_names_a_session_that_only_stepped_into_it(box):
    old = box.root / "work" / "old"
    old.mkdir()
    visitor, leaver = box.session("Count the stock"), box.session("Close the old shop", directory=old)
    visitor.directory, leaver.directory = old, box.project
    visitor.user("Look at how the old shop did it")
    leaver.user("Carry one idea over")
    done = box.run("forget", "--project", old, "--yes")
    assert f"backstory forget {visitor.session}" in done.stderr
    assert "“Close the old shop” also worked in" in done.stderr
    assert box.listed() == [visitor.session]


def test_the_hooks_settings_stay_out_of_git(box):
    box.git("init")
    (box.project / "a [b]").mkdir()
    for folder in (box.project, box.project / "a [b]", box.project):
        box.run("hook", "install", cwd=folder)
    box.git("add", "-A")
    assert box.git("ls-files") == ""
    assert (box.project / ".git" / "info" / "exclude").read_text().count("settings.local.json") == 2
    box.git("add", "--force", ".claude/settings.local.json")
    assert "git rm --cached" in box.run("hook", "install").stderr
