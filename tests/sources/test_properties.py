"""No bytes make a reader raise, and it does not matter in how many steps a session is read."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backstory.sources.toolkit import jsonl, patches
from backstory.system import remove
from support.agents import FORMATS
from support.agents.writer import Saved, encoded, write
from support.examples import examples

texts = st.sampled_from(["Go on", "Done.", "Use a queue, since a list is not safe across threads.", "好"])
steps = st.one_of(
    st.tuples(st.sampled_from(["user", "say"]), texts),
    st.tuples(st.just("read"), st.just("a.py")),
    st.tuples(st.just("shell"), st.just("git commit"), st.just("[main 1a2b3c4] Fix")),
)
junk = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.sampled_from(["{}", "/", "\0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "text", "id"]), inner),
    max_leaves=3,
)


@contextmanager
def scratch(box):
    """Hypothesis runs all its examples in one sandbox."""
    for child in box.home.iterdir():
        remove(child)
    with tempfile.TemporaryDirectory(dir=box.root) as folder:
        yield Path(folder)


def played(writer, script):
    writer.user("Start")
    for name, *arguments in script:
        getattr(writer, name)(*arguments)
    writer.edit("a.py", "x = 1", "x = 2")
    return writer.talk("Finish", "Finished.")


@pytest.mark.parametrize("format", [format for format in FORMATS if format.layout == "lines"])
@settings(max_examples=examples(12))
@given(script=st.lists(steps, max_size=8), cuts=st.lists(st.floats(0, 1), min_size=1, max_size=5))
def test_any_sequence_of_appends_equals_reading_at_once(box, format, script, cuts):
    with scratch(box) as folder:
        writer = played(format(box), script)
        content = writer.content(encoded)
        for cut in sorted([*cuts, 1]):
            write(writer.file, content[: int(cut * len(content))])
            stepwise = Saved(box.project, data=folder / "stepwise")
        at_once = Saved(box.project, data=folder / "at once")
        assert (stepwise.turns, stepwise.session.title, stepwise.problems) == (at_once.turns, at_once.session.title, [])


@pytest.mark.parametrize("format", FORMATS)
def test_saving_after_every_step_equals_reading_at_once(box, format):
    writer = format(box)
    for name, *arguments in [("user", "Go"), ("read", "a.py"), ("edit", "a.py", "x", "y"), ("say", "Done.")] * 2:
        getattr(writer, name)(*arguments)
        stepwise = Saved(writer.save().directory)
    assert stepwise.turns == Saved(box.project, data=box.root / "at once").turns


@pytest.mark.parametrize("format", [format for format in FORMATS if format.layout == "lines"])
def test_a_file_read_in_bounded_parts_equals_one_read_whole(box, format, monkeypatch):
    played(format(box), [("user", "Go on"), ("say", "Done.")] * 3).save()
    whole = Saved(box.project, data=box.root / "whole")
    monkeypatch.setattr(jsonl, "_BYTES_PER_READING", 1)
    assert Saved(box.project).turns == whole.turns


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=examples(20))
@given(data=st.data())
def test_no_value_in_any_field_makes_a_reader_raise(box, format, data):
    def spoiled(value):
        if data.draw(st.integers(0, 11)) == 11:
            return data.draw(junk)
        if isinstance(value, dict):
            return {key: spoiled(item) for key, item in value.items()}
        return [spoiled(item) for item in value] if isinstance(value, list) else value

    with scratch(box) as folder:
        played(format(box), [("read", "a.py")]).save(lambda record: encoded(spoiled(record)))
        assert [problem for problem in Saved(data=folder).problems if "cannot be" in problem] == []


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=examples(15))
@given(at=st.floats(0, 1), length=st.integers(0, 50), noise=st.binary(max_size=20))
def test_no_bytes_make_a_reader_raise(box, format, at, length, noise):
    def spoiled(content):
        start = int(at * len(content))
        return content[:start] + noise + content[start + length :]

    with scratch(box) as folder:
        writer = played(format(box), [])
        if format.layout == "database":
            writer.save(lambda record: spoiled(encoded(record)))
        else:
            write(writer.file, spoiled(writer.content(encoded)))
        assert [problem for problem in Saved(data=folder).problems if "cannot be" in problem] == []


fragments = ["*** Begin Patch", "*** Update File: a", "*** Add File: b", "*** Move to: ", "@@", "@@ -1,2 +1 @@", "\n"]


@given(st.lists(st.sampled_from([*fragments, *'+- \r\\"`', "\\ud83d"]) | st.text(max_size=3)).map("".join))
def test_every_hunk_of_any_patch_has_one_mark_per_line(text):
    touches = patches.patch_touches(text, "/w") + patches.patch_touches(patches.patches_in_javascript(text), "/w")
    for hunk in (*patches.unified_diff(text), *(hunk for touch in touches for hunk in touch.hunks)):
        assert len(hunk.marks) == len(hunk.text.split("\n"))
