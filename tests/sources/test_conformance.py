"""What holds for every reader, in every format."""

import json
import re
import sys
import unicodedata
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from msgspec.structs import replace

from backstory.library.ledger import Ledger
from backstory.sources import readers
from backstory.system import WINDOWS, canonical_path
from support.agents import FORMATS, ClaudeCode
from support.agents.writer import OTHER, Saved, changes, encoded, touches_read, write

every_format = pytest.mark.parametrize("format", FORMATS)
json_formats = pytest.mark.parametrize("format", [format for format in FORMATS if format.layout != "markdown"])
formats_in_homes = pytest.mark.parametrize("format", [f for f in FORMATS if not readers()[f.agent].is_in_projects])
line_formats = pytest.mark.parametrize("format", [format for format in FORMATS if format.layout == "lines"])

SAID = [
    "user: Raise the cart’s TTL\u2028to 一分钟",
    "assistant: Looking.",
    "assistant: It is 60 now.",
    "user: Go on",
    "assistant: Done.",
    "user: Go on",
    "assistant: Done.",
]


def story(writer):
    writer.talk("Raise the cart’s TTL\u2028to 一分钟", "Looking.")
    writer.read("cart.py")
    writer.edit("gone.py", "a = 1", "a = 2", "failed")
    writer.edit("tax.py", "VAT = 0", "VAT = 9", "rejected")
    writer.edit("cart.py", "TTL = 5", "TTL = 60")
    writer.shell("git commit -am 'Raise the TTL'", "[main 1a2b3c4] Raise the TTL")
    writer.say("It is 60 now.")
    return writer.talk("Go on", "Done.", "Go on", "Done.")


def test_every_reader_has_a_format_here():
    assert {format.agent for format in FORMATS} == set(readers())


@every_format
def test_a_session_is_read_without_injected_text_or_doubles(box, format):
    writer = story(format(box)).save()
    saved = Saved(box.project)
    assert saved.said() == SAID
    assert (saved.session.id, saved.session.agent) == (writer.saved_id, format.agent)
    assert saved.session.title == "Raise the cart’s TTL to 一分钟"
    assert saved.problems == []


@every_format
def test_files_outcomes_and_commits(box, format):
    writer = story(format(box)).save()
    calls = Saved(box.project).calls
    expected = [("cart.py", "read", "applied"), ("gone.py", "edit", "failed"), ("tax.py", "edit", "rejected")]
    expected += [("cart.py", "edit", "applied")]
    assert [(touch.path, touch.action, call.outcome) for call in calls for touch in call.touches] == [
        (canonical_path(writer.path(name)), action, outcome if format.has_outcomes else "unknown")
        for name, action, outcome in expected
    ]
    assert [commit.hash for call in calls for commit in call.commits] == ["1a2b3c4"] * format.has_outcomes
    assert set(changes(touches_read(writer)[-1])) == {"-TTL = 5", "+TTL = 60"}


@pytest.mark.parametrize("format", [f for f in FORMATS if f.has_outcomes and f.agent != "aider"])
def test_a_commands_output_is_handed_over_even_if_its_status_hides_the_failure(box, format):
    writer = format(box).talk("Test it")
    writer.shell("pytest | tail", "ValueError: bad cart")
    assert [call.run.error for call in Saved(writer.save().directory).calls] == ["ValueError: bad cart"]


@every_format
def test_lines_are_credited_only_while_their_text_is_there(box, format):
    line = "CART_TTL_SECONDS = minutes(1) + clock_skew"
    writer = format(box).talk("Raise the TTL")
    writer.edit("cart.py", "CART_TTL_SECONDS = 5", line)
    writer.save()
    provenance = box.index().provenance
    file = provenance.file(canonical_path(writer.path("cart.py")))
    assert [len(provenance.lines(file, text)) for text in (f"{line}\n", "CART_TTL_SECONDS = 5\n")] == [1, 0]


def each_line(change):
    return lambda content: b"".join(change(line) + b"\n" for line in content.split(b"\n")[:-1])


LAYOUTS = {
    "byte order mark": lambda content: b"\xef\xbb\xbf" + content,
    "CRLF": each_line(lambda line: line + b"\r"),
    "blank lines": each_line(lambda line: b"\n  \n" + line),
    "no final newline": lambda content: content[:-1],
    "two records on a line": lambda content: re.sub(rb"\n(.*\n)", rb"\1", content),
    "NUL padding": lambda content: each_line(lambda line: b"\0" * 9 + line)(content) + b"\0" * 4096,
    "a record still being written": lambda content: content + b'{"type": "us',
}


@line_formats
def test_a_file_as_it_really_is_reads_like_a_clean_one(box, format):
    writer = story(format(box)).save()
    content, clean = writer.file.read_bytes(), Saved(box.project)
    for name, change in LAYOUTS.items():
        write(writer.file, change(content))
        saved = Saved(box.project, data=box.root / name)
        assert (saved.turns, saved.problems) == (clean.turns, []), name


def respelled_times(spell):
    def encode(record):
        moment = rb'"(2026-[\d-]+T[\d:]+Z)"'
        return re.sub(moment, lambda found: encoded(spell(datetime.fromisoformat(found[1].decode()))), encoded(record))

    return encode


def with_fields(value, extra):
    if isinstance(value, list):
        return [with_fields(item, extra) for item in value]
    if not isinstance(value, dict):
        return value
    is_record = bool(value.keys() & {"type", "role", "kind", "sessionId", "requestId"})
    return (extra if is_record else {}) | {key: with_fields(item, extra) for key, item in value.items()}


OPTIONAL = "agentId source git gitBranch isSidechain toolRequests toolCalls displayContent customTitle status summary"
ENCODINGS = {
    "ASCII escapes": lambda record: json.dumps(record, separators=(",", ":"), sort_keys=True).encode(),
    "a byte order mark": lambda record: b"\xef\xbb\xbf" + encoded(record),
    "null fields": lambda record: encoded(with_fields(record, dict.fromkeys(OPTIONAL.split()))),
    "new fields": lambda record: encoded(with_fields(record, {"novelty": {"list": [1, float("nan")]}})),
    "a time zone": respelled_times(lambda time: time.astimezone(timezone(timedelta(hours=5.5))).isoformat()),
    "no time zone": respelled_times(lambda time: f"{time:%Y-%m-%d %H:%M:%S}.000000000"),
    "seconds": respelled_times(lambda time: time.timestamp()),
    "milliseconds as text": respelled_times(lambda time: str(int(time.timestamp()) * 1000)),
}


@json_formats
def test_other_spellings_of_a_record_read_alike(box, format):
    writer = story(format(box)).save()
    clean = Saved(box.project)
    for name, encode in ENCODINGS.items():
        writer.save(encode)
        saved = Saved(box.project, data=box.root / name)
        assert (saved.turns, saved.problems) == (clean.turns, []), name


@json_formats
@pytest.mark.parametrize("bad", [b"\xff", rb"\ud83d"])
def test_a_broken_character_costs_only_itself(box, format, bad):
    format(box).talk("Fix the X glyph", "Fixed.").save(lambda record: encoded(record).replace(b" X ", b" %b " % bad))
    saved = Saved(box.project)
    assert (saved.said(), saved.problems) == (["user: Fix the \ufffd glyph", "assistant: Fixed."], [])


@line_formats
def test_a_torn_record_costs_only_itself_and_is_reported(box, format):
    writer = story(format(box)).save()
    *before, last = writer.file.read_bytes().split(b"\n")[:-1]
    write(writer.file, b"\n".join([*before, b'{"type": "cut off in mid-wo' + last, b""]))
    saved = Saved(box.project)
    assert saved.said() == SAID
    assert saved.agents[format.agent].skipped == {"damaged": 1}
    assert "1 record skipped (1 damaged)" in saved.problems[0]


@line_formats
def test_a_new_kind_of_record_is_reported(box, format):
    writer = story(format(box))
    writer.records.append({"type": "hologram", "payload": {"text": "Look at this"}})
    saved = Saved(writer.save().directory)
    assert saved.said() == SAID
    assert saved.agents[format.agent].skipped.keys() & {"unknown record type 'hologram'", "unknown event 'hologram'"}
    assert len(saved.problems) == 1


@line_formats
def test_new_bookkeeping_is_counted_and_no_warning(box, format):
    writer = story(format(box))
    writer.records.append({"type": "odometer", "payload": {"tokens": 7, "state": "warmed up", "messageId": "m-1"}})
    saved = Saved(writer.save().directory)
    assert (saved.said(), saved.problems) == (SAID, [])
    assert (saved.agents[format.agent].skipped, saved.agents[format.agent].ignored) == ({}, 1)


@json_formats
def test_a_renamed_field_is_reported(box, format):
    def encode(record):
        renamed = rb'"(content|message|text)":'
        return re.sub(renamed, rb'"new_\1":', encoded(record)) if b"Go on" in encoded(record) else encoded(record)

    story(format(box)).save(encode)
    assert "not understood" in Saved(box.project).problems[0]


@every_format
@pytest.mark.parametrize("name", ["my shop 100%", "cafe\u0301", "caf\u00e9", "商店"])
def test_odd_directory_names(box, format, name):
    directory = box.root / name
    directory.mkdir()
    story(format(box, directory)).save()
    saved = Saved(directory)
    assert (
        saved.calls[0].touches[0].path
        == f"{canonical_path(str(box.root))}/{unicodedata.normalize('NFC', name)}/cart.py"
    )


@every_format
@pytest.mark.needs_posix("links need a privilege on Windows, and Wine 8 makes none")
def test_a_workspace_opened_through_a_link(box, format):
    link = box.root / "link"
    link.symlink_to(box.project)
    linked = story(format(box, link)).save()
    direct = format(box, session=OTHER).talk("Sort the aisles").save()
    assert set(Saved(link).sessions) == {linked.saved_id, direct.saved_id}


@formats_in_homes
@pytest.mark.parametrize("recorded", [r"C:\Work\shop", r"c:\Work\shop", "/mnt/c/Work/shop"])
def test_windows_paths(box, format, recorded):
    story(format(box, recorded)).save()
    box.configure(f"[aliases]\n'C:\\Work\\shop' = '{box.project}'")
    assert Saved(box.project).calls[0].touches[0].path == canonical_path("c:/Work/shop/cart.py")


@every_format
def test_another_projects_session_is_read_once_and_not_saved(box, format):
    elsewhere = box.root / "work" / "shop2"
    elsewhere.mkdir()
    story(format(box, elsewhere)).save()
    assert Saved(box.project).sessions == {}
    assert Saved(box.project).sources_read == 0
    assert Saved(elsewhere).said() == SAID
    assert Saved(box.project).sources_read == 0


@every_format
def test_a_shrunken_or_deleted_source_erases_nothing(box, format):
    writer = story(format(box)).save()
    whole = Saved(box.project).turns
    format(box).talk("Raise the cart’s TTL\u2028to 一分钟").save()
    assert [replace(turn, rewound=False) for turn in Saved(box.project).turns] == whole
    write(writer.file, b"")
    assert len(Saved(box.project).turns) == len(whole)
    writer.save()
    assert Saved(box.project).turns == whole
    writer.file.unlink()
    assert Saved(box.project).turns == whole


@formats_in_homes
def test_a_rewritten_source_adds_to_what_is_saved(box, format):
    format(box).talk("First thought", "Noted.").save()
    Saved(box.project)
    writer = format(box)
    writer.count = 100
    writer.talk("Second thought, which is longer", "Also noted.").save()
    assert [turn.text for turn in Saved(box.project).turns] == [
        "First thought",
        "Noted.",
        "Second thought, which is longer",
        "Also noted.",
    ]


def home_of(writer):
    return next(home for home in readers()[writer.agent].default_folders() if home in writer.file.parents)


@formats_in_homes
def test_an_archive_can_be_moved_by_a_setting_or_turned_off(box, format):
    writer = story(format(box)).save()
    whole = Saved(box.project).turns
    moved = home_of(writer).rename(box.root / ("odd #% name" if WINDOWS else "odd ?#% name"))
    box.configure(f"archives.{format.agent} = '{moved}'")
    assert Saved(box.project).turns == whole
    assert Saved(box.project).agents[format.agent].sessions_in_all_projects == 1
    moved.rename(home_of(writer))
    write(box.root / "off" / "config.toml", f"archives.{format.agent} = []")
    assert Saved(box.project, data=box.root / "off").sessions == {}


@pytest.mark.parametrize(
    ("agent", "variable", "below"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ""),
        ("codex", "CODEX_HOME", ""),
        ("copilot-cli", "COPILOT_HOME", ""),
        ("cursor", "CURSOR_CONFIG_DIR", ""),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini"),
        ("qwen-code", "QWEN_HOME", ""),
        ("qwen-code", "QWEN_RUNTIME_DIR", ""),
        ("opencode", "XDG_DATA_HOME", "opencode"),
        ("pi", "PI_CODING_AGENT_DIR", "sessions"),
        ("pi", "PI_CODING_AGENT_SESSION_DIR", ""),
        ("vscode-chat", "VSCODE_PORTABLE", "user-data/User"),
    ],
)
def test_an_agents_own_variable_moves_its_archive(box, monkeypatch, agent, variable, below):
    writer = story(next(format for format in FORMATS if format.agent == agent)(box)).save()
    target = box.root / "elsewhere" / below
    target.parent.mkdir(parents=True, exist_ok=True)
    home_of(writer).rename(target)
    monkeypatch.setenv(variable, str(box.root / "elsewhere"))
    assert Saved(box.project).said() == SAID


@every_format
def test_a_better_reader_reads_again_and_citations_hold(box, format, monkeypatch):
    session = story(format(box)).save().saved_id
    before, reader = Saved(box.project).turns, readers()[format.agent]

    def read_less(source, checkpoint):
        reading = reader.read(source, checkpoint)
        return replace(reading, turns=tuple(turn for turn in reading.turns if turn.text != "Looking."))

    monkeypatch.setitem(readers(), format.agent, replace(reader, version=reader.version + 1, read=read_less))
    assert Saved(box.project).turns == [turn for turn in before if turn.text != "Looking."]
    library = box.index().library
    assert [library.find_turn(session, turn.id)[1].text for turn in before] == [turn.text for turn in before]


@every_format
def test_reading_leaves_the_archive_as_it_was_and_keeps_no_text_in_the_ledger(box, format):
    def archive():
        files = (file for folder in (box.home, box.project) for file in folder.rglob("*") if file.is_file())
        return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in files}

    session = story(format(box)).save().saved_id
    before = archive()
    (entry,) = Ledger(box.index().library).of_session(session)
    assert archive() == before
    assert not re.search("TTL|Go on|Done", repr(entry))


@every_format
def test_a_broken_source_does_not_stop_the_others(box, format):
    write(format(box).save().file, b"\x89PNG\r\n" + bytes(range(256)) * 20 + b"\n")
    story(FORMATS[format.agent == "claude-code"](box, session=OTHER)).save()
    saved = Saved(box.project)
    assert saved.said() == SAID
    assert saved.problems


def test_discovery_imports_nothing_heavy(box):
    for format in FORMATS:
        story(format(box)).save()
    script = """
import pathlib, sys
from backstory.sources import readers
here = [pathlib.Path.cwd()]
assert all([s for home in r.default_folders() or here for s in r.discover(home, [])] for r in readers().values())
print(*sys.modules)"""
    modules = box.run(program=[sys.executable, "-c", script]).stdout.split()
    assert not {"zstandard", "rapidfuzz", "numpy"} & set(modules)


def test_an_agent_that_is_not_in_use_is_known_without_its_parser(box):
    ClaudeCode(box).talk("Start").save()
    script = """
import sys
from backstory_server.cli.main import run_command
try:
    run_command()
finally:
    print(*sys.modules, file=sys.stderr)"""
    done = box.run("status", program=[sys.executable, "-c", script])
    assert all(reader.name in done.stdout for reader in readers().values())
    inner = [name.split(".")[3] for name in done.stderr.split() if re.match(r"backstory\.sources\.agents\.\w+\.", name)]
    assert set(inner) == {"claude_code"}


def test_the_docs_name_every_agent():
    page = (Path(__file__).parents[2] / "docs" / "agents.md").read_text(encoding="utf-8")
    assert [agent for agent in readers() if f"`{agent}`" not in page] == []
