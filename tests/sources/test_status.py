"""Format drift is never silent, and every archive is watched."""

import os
import queue
import sys
from contextlib import closing
from pathlib import Path

import pytest

from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.live.watcher import Watcher
from support.agents import FORMATS, ClaudeCode, Codex, CursorEditor, Gemini, GeminiJson
from support.agents.writer import OTHER, Saved, write


def test_the_status_shows_each_agent(box):
    writer = Codex(box).talk("Start")
    writer.event("hologram", message="Look at this")
    writer.event("odometer", tokens=7)
    writer.save()
    Codex(box, box.root / "elsewhere", OTHER).talk("Start").save()
    box.configure('model = "off"\n[archives]\ncursor = []\ngemini-cli = "~/nowhere"\nkodex = []')
    shown = box.run("status").stdout
    assert "Codex         1 session, 2 in all projects, 1 record skipped, 1 bookkeeping record ignored\n" in shown
    assert str(box.home / ".codex" / "sessions") in shown
    assert "1 unknown event 'hologram'" in shown
    assert "Cursor        turned off" in shown
    assert "Copilot CLI   no archive" in shown
    assert "nowhere, named in config.toml, does not exist" in shown
    assert "`archives.kodex` is ignored" in shown


@pytest.mark.parametrize("format", [format for format in FORMATS if format.layout not in ("database", "markdown")])
def test_files_of_a_new_kind_are_a_warning(box, format):
    file = format(box).file
    write(file.with_name(file.name.partition(".")[0] + ".cbor"), "…")
    (problem,) = Saved(box.project).problems
    assert problem.endswith("Its format may have changed.")


def test_files_of_a_new_shape_are_a_warning(box):
    write(GeminiJson(box).file, '{"sessionId": "1", "history": []}')
    assert Saved(box.project).problems[-1].endswith("Its format may have changed.")


def test_an_agent_that_was_turned_off_is_not_read_for_another_workspace(box):
    Codex(box).talk("Start").save()
    Saved(box.root / "elsewhere")
    box.configure("archives.codex = []")
    assert Saved(box.project).sessions == {}


def test_a_session_id_cannot_pass_for_an_option_or_a_path(box):
    writer = Gemini(box).talk("Start")
    writer.records[0]["sessionId"] = "--yolo ../x"
    assert Saved(writer.save().directory).session.id == "_-yolo_.._x"


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such names.")
def test_a_file_name_that_is_not_utf8_stops_nothing(box):
    writer = ClaudeCode(box).talk("Start").save()
    write(writer.file.with_name(os.fsdecode(b"\xff.jsonl")), "{}")
    saved = Saved()
    assert saved.said() == ["user: Start"]
    assert "not UTF-8" in saved.problems[0]


def test_a_path_that_cannot_be_saved_stops_nothing(box):
    odd = ClaudeCode(box, session=OTHER).talk("Read it")
    odd.read("é/" * 1500)
    odd.save()
    ClaudeCode(box).talk("Start").save()
    assert "Start" in [session.title for session in Saved().sessions.values()]


def test_every_archive_is_watched_and_reading_raises_no_event(box):
    writers = [format(box).talk("Start").save() for format in FORMATS]
    events = queue.SimpleQueue()

    def changes_until(file):
        seen = set()
        while file not in map(Path, seen):
            seen |= events.get(timeout=120) or set()
        return seen

    with (
        closing(CursorEditor(box).connect()),
        closing(Watcher(load_config(Folders.from_environment()), [box.project], events.put, print)),
    ):
        changes_until(CursorEditor(box).file)
        # Wine watches a subfolder only once it has been opened, as the first indexing does.
        list(os.walk(box.home))
        for writer in writers:
            writer.talk("Go on").save()
            changes_until(writer.file)
        changes_until(writers[0].save().file)
        Saved()
        assert changes_until(writers[0].save().file) == {str(writers[0].file)}
